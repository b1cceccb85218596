"""The algebra of terms, and the printer that writes expressions back."""

import random

import pytest

from posterity.notation import fingerprint, parse_expression
from posterity.notation.formula import parse_formula
from posterity.notation.printer import spelt


def shown(terms):
    return " ".join(":".join(map(spelt, term)) or "1" for term in terms)


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("1", "1"),
        ("a + b + a", "1 a b"),
        ("a * b", "1 a b a:b"),
        ("a:b + a", "1 a a:b"),
        ("a:b + b:a + a:a", "1 a a:b"),
        ("a * b * c - a:b:c", "1 a b c a:b a:c b:c"),
        ("(a + b + c)^2", "1 a b c a:b a:c b:c"),
        ("a * (b + c)", "1 a b c a:b a:c"),
        ("a * b:c", "1 a b:c a:b:c"),
        ("a / b / c", "1 a a:b a:b:c"),
        ("(a + b) / c", "1 a b a:b:c"),
        ("a / (b + c)", "1 a a:b a:c"),
        ("0 + a", "a"),
        ("a - 1", "a"),
        ("-1 + a", "a"),
        ("a + (0 + b)", "a b"),
        ("0 + a + 1", "1 a"),
        ("a + I(a^2) + I((a + b) / 2)", "1 a a^2 (a + b) / 2"),
        ("scale(a) +\n log10(b)", "1 standardize(a) log(b) / log(10)"),
        ("`a b` + (age > 60)", "1 `a b` age > 60"),
        ("a + offset(n) + (1 | g)", "1 a"),
    ],
)
def test_common_terms(right, terms):
    assert shown(parse_formula(f"y ~ {right}").terms) == terms


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("(1 | g)", [("1", "g", True)]),
        ("(x | g)", [("1 x", "g", True)]),
        ("(0 + x * z || g)", [("x z x:z", "g", False)]),
        ("(1 | g / h)", [("1", "g", True), ("1", "g:h", True)]),
        ("(1 | g) + (x - 1 | h)", [("1", "g", True), ("x", "h", True)]),
    ],
)
def test_group_terms(right, expected):
    varying = parse_formula(f"y ~ {right}").varying
    assert [(shown(x.terms), shown([x.group]), x.correlated) for x in varying] == expected


@pytest.mark.parametrize(
    ("left", "trials"), [("s | trials(n)", "n"), ("cbind(s, f)", "s + f"), ("cbind(s, n - s)", "n")]
)
def test_trials(left, trials):
    formula = parse_formula(f"{left} ~ 1")
    assert (spelt(formula.outcome), spelt(formula.trials)) == ("s", trials)


def test_printed_expressions_parse_to_the_same_tree():
    rng = random.Random(1)

    def expression(depth):
        if not depth:
            return rng.choice(["a", "`b c`", "2.5", "1e-20", "'say \"so\"'", "row", "`if`"])
        a, b = expression(depth - 1), expression(rng.randrange(depth))
        operator = rng.choice(["+", "-", "*", "/", "^", "<", "==", "and", "or", "@"])
        others = [f"(-{a})", f"(not {a})", f"f({a}, k={b})", f"{a}[{b}]", f"[{a}, {b}]"]
        return rng.choice([f"({a} {operator} {b})"] * 6 + others)

    for _ in range(300):
        tree = parse_expression(expression(4))
        assert fingerprint(parse_expression(spelt(tree))) == fingerprint(tree)
