"""Derive the polynomials behind the vector functions, by Chebyshev interpolation.

python tools/fit_polynomials.py > src/posterity/native/functions/coefficients.py
"""

import mpmath as mp

mp.mp.dps = 100
MILLS_CENTRE = 4


def exp_remainder(r):
    return (mp.expm1(r) - r) / r**2


def log_remainder(z):
    s = mp.sqrt(z)
    return 2 * (mp.atanh(s) - s) / s**3


def stirling_remainder(w):
    x = 1 / mp.sqrt(w)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def digamma_remainder(w):
    x = 1 / mp.sqrt(w)
    return (mp.log(x) - 1 / (2 * x) - mp.digamma(x)) / w


def scaled_normal_tail(t):
    a = MILLS_CENTRE * (1 + t) / (1 - t)
    return (a + MILLS_CENTRE) * mp.exp(a**2 / 2) * mp.ncdf(-a)


# The name, what is approximated, the function, its range and the number of coefficients.
FITS = [
    ("EXP", "(exp(r) - 1 - r) / r²", exp_remainder, (-0.3466, 0.3466), 10),
    ("EXPM1", "The same, more closely", exp_remainder, (-0.34658, 0.34659), 11),
    ("LOG", "2 (atanh(s) - s) / s³, in s²", log_remainder, (0, 0.02944), 7),
    ("LOG_WIDE", "The same, further", log_remainder, (0, 0.11112), 10),
    ("LGAMMA", "lgamma(2 + t) / t", lambda t: mp.loggamma(2 + t) / t, (-0.5, 0.5), 18),
    ("STIRLING", "x times Stirling's error, in 1 / x²", stirling_remainder, (0, 0.01778), 6),
    ("DIGAMMA", "x² (log(x) - 1 / 2x - digamma(x)), in 1 / x²", digamma_remainder, (0, 1 / 64), 6),
    (
        "NORMAL_TAIL",
        "(a + c) exp(a² / 2) P(Z > a), in (a - c) / (a + c) with c = MILLS_CENTRE",
        scaled_normal_tail,
        (-1, 1),
        24,
    ),
]

print('"""Polynomials, lowest power first. Written by tools/fit_polynomials.py."""')
print(f"\nMILLS_CENTRE = {MILLS_CENTRE}")
for name, meaning, function, (low, high), count in FITS:
    nodes = [
        (low + high + (mp.mpf(high) - low) * mp.cospi(mp.mpf(2 * i + 1) / (2 * count))) / 2
        for i in range(count)
    ]
    powers = mp.matrix([[node**k for k in range(count)] for node in nodes])
    coefficients = mp.lu_solve(powers, [function(node) for node in nodes])
    print(f"\n# {meaning}, from {low} to {high}.\n{name} = (")
    print("".join(f"    {float(each)!r},\n" for each in coefficients) + ")")
