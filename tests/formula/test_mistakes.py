"""A mistaken formula gets one message, with carets under the mistake."""

import random

import numpy as np
import pytest

import posterity as po
from posterity.errors import Span

MISTAKES = [
    ("y x", None, "x", "`~` is expected here"),
    ("y ~ x +", None, "", "the line ends where a number or a name is expected"),
    ("y ~ x + (1 | g", None, "(", "this `(` is never closed"),
    ("y ~ x + 1 | g", None, "x + 1 | g", "a group term needs brackets of its own"),
    ("y ~ .", None, ".", "List the predictors"),
    ("y ~ x + yaer", None, "yaer", "the data have no column `yaer`"),
    ("y ~ x^2", None, "x^2", "inside `I()`, like `I(x^2)`"),
    ("y ~ x / 2", None, "2", "inside `I()`"),
    ("y ~ x - z", None, "z", "`z` is not one of those before it"),
    ("y ~ poly(x, 2)", None, "poly(x, 2)", "no orthogonal polynomials"),
    ("y ~ s(x)", None, "s(x)", "splines are written in the notation"),
    ("y ~ lgo(n)", None, "lgo", "there is no function `lgo`"),
    ("y ~ x:offset(n)", None, "offset(n)", "is a term by itself"),
    ("y ~ x * (1 | g)", None, "1 | g", "a group term can only be added"),
    ("y ~ (1 | g) + (x | g)", None, "x | g", "intercept varies by `g` twice"),
    ("y ~ (0 | g)", None, "0 | g", "nothing varies"),
    ("y ~ (1 | same)", None, "same", "fewer than two labels"),
    ("y ~ (1 | log(n))", None, "log(n)", "is not a column of labels"),
    ("y ~ factor(same)", None, "factor(same)", "`same` is always `1`"),
    ("y ~ factor(x):factor(z)", None, "factor(z)", "over 500 coefficients"),
    ("y ~ log(y)", None, "y", "`y` is the outcome"),
    ("y + z ~ x", None, "y + z", "a formula has one outcome"),
    ("same ~ x", None, "same", "the same on every row"),
    ("fate ~ x", None, "fate", "Use the family bernoulli or ordinal"),
    ("g ~ x", "bernoulli", "g", 'like `g == "a" ~ ...`'),
    ("s ~ x", "binomial", "s", "write `s | trials(n)`"),
    ("s | n ~ x", "binomial", "s | n", "not a count of successes in trials"),
    ("s | trials(n) ~ x", "poisson", "n", "trials belong to the family binomial"),
    ("grade ~ x", "ordinal", "grade", "the order of the labels of `grade` is not stated"),
    ("stars ~ 0 + x", "ordinal", "stars", "no intercept to remove"),
]


@pytest.mark.parametrize(("formula", "family", "marked", "words"), MISTAKES)
def test_mistakes(data, formula, family, marked, words):
    with pytest.raises(po.ModelError) as caught:
        po.Model.from_formula(formula, data, family)
    span = caught.value.place
    assert (span.file, span.text[span.column - 1 :][: span.length]) == ("<formula>", marked)
    assert words in str(caught.value)


def test_mistakes_in_the_call_and_the_data(data):
    typo = [*map(str, range(119)), "12o"]
    for formula, given, family, words in [
        ("y ~ x", data, "gamma", "`family` must be one of gaussian, student, bernoulli"),
        (3, data, None, "`formula` must be text"),
        ("~ x", data, None, "the formula has no outcome"),
        ("y ~ x", None, None, "a formula needs data"),
        ("y ~ x", data | {"x": typo}, None, r"row 120: `x` is `12o`(.|\n)*write `factor\(x\)`"),
        ("y ~ x", data | {"x": np.r_[np.nan, data["x"][1:]]}, None, "row 1: `x` is empty"),
        ("y ~ x", data | {"x": data["x"] * 1e200}, None, "too large or too small"),
        ("y ~ x", data | {"x": [1, 2]}, None, "not columns of one table"),
        ("y ~ log(stars)", data, None, r"row \d+: .*`stars`"),
        ("y ~ x", data, "poisson", "row 1: `y` is"),
        ('y ~ levels(g, ["a", "b"])', data, None, "`g` is `c`, which is not among"),
    ]:
        with pytest.raises((po.ModelError, po.DataError), match=words):
            po.Model.from_formula(formula, given, family)


def random_formula(rng):
    def term(depth):
        atoms = ["x", "z", "g", "h", "year", "factor(site)", "log(n)", "I(x^2)", "(z > 0)", "row"]
        if not depth or rng.random() < 0.4:
            return rng.choice([*atoms, "same", "lag(x)", "scale(z)", "G"])
        return f"({term(depth - 1)} {rng.choice('++*:/')} {term(depth - 1)})"

    left, family = rng.choice(
        [
            *[("y", "gaussian"), ("log(y)", "student"), ("I(y - n)", None), ("fate", "bernoulli")],
            *[("cbind(s, f)", None), ("count", "negative_binomial"), ("stars", "ordinal")],
        ]
    )
    group = f"({term(1)} {rng.choice(['|', '||'])} {rng.choice(['site', 'g/h', 'h:site'])})"
    extras = [each for each in ("0", group, "offset(log(n))") if rng.random() < 0.3]
    return f"{left} ~ {' + '.join([term(2), *extras])}", family


def test_random_formulas_are_written_and_damaged_ones_are_written_or_refused(data):
    rng = random.Random(1)
    pieces = [*'()|~+-*/:^,[]`"0 1.#\n', "I(", "factor(", "levels(", "y", "grade", "==", "not "]
    for _ in range(120):
        formula, family = random_formula(rng)
        if not (family == "ordinal" and "+ 0" in formula):
            assert po.Model.from_formula(formula, data, family).statements
        for _ in range(3):
            cut = rng.randrange(len(formula))
            damaged = formula[:cut] + rng.choice(pieces) + formula[cut + rng.randrange(3) :]
            try:
                po.Model.from_formula(damaged, data, family)
            except po.DataError:
                pass
            except po.ModelError as error:
                if isinstance(error.place, Span) and error.place.file != "<formula>":
                    assert "~" in error.place.text, (
                        error
                    )  # Only its outcome's line can be at fault.
