import pytest

from posterity.errors import ModelError
from posterity.notation import (
    Definition,
    Draw,
    fingerprint,
    parse,
    parse_expression,
    quote,
    written,
)


@pytest.mark.parametrize(
    ("text", "bracketed"),
    [
        ("a + b * c", "a + (b * c)"),
        ("a - b - c", "(a - b) - c"),
        ("-a ^ 2", "-(a ^ 2)"),
        ("a ^ b ** c", "a ^ (b ^ c)"),
        ("a ^ -b * c", "(a ^ (-b)) * c"),
        ("a + X @ b / 2", "a + ((X @ b) / 2)"),
        ("not a == b and c or d", "((not (a == b)) and c) or d"),
        ("b<-0.5", "b < (-0.5)"),
        ("a − b × c ≥ +1e-3", "(a - (b * c)) >= .001"),
        ("`use.rate` * σ", "use.rate * `σ`"),
        ("g == 'F'  # a comment", "g == “F”"),
    ],
)
def test_expressions_group_as_in_a_textbook(text, bracketed):
    assert fingerprint(parse_expression(text)) == fingerprint(parse_expression(bracketed))


def test_other_groupings_have_other_fingerprints():
    texts = ["a - b - c", "a - (b - c)", "f(a, b)", "f(a, c=b)", "f(a)[b]", "[a, b]", "-a - b"]
    assert len({fingerprint(parse_expression(text)) for text in texts}) == len(texts)


def test_statements():
    text = "\ufeff# Title\r\npredict a, b[g] ~ Normal(0,\r\n\r\n  sd=1,)\r\nlogit(p) <- a<-1\r\n"
    draw, definition = parse(text, "m.txt")
    assert isinstance(draw, Draw) and draw.forecast
    assert [written(target) for target in draw.targets] == ["a", "b[g]"]
    assert [(key.name, key.span.line) for key, _ in draw.distribution.keywords] == [("sd", 4)]
    assert isinstance(definition, Definition)
    assert (definition.name.name, definition.link, definition.value.operator) == ("p", "logit", "<")


def test_quote_gives_what_parses_back():
    for name in ["lambda", "use.rate", "Loose caps", "if", "2nd", "a-b"]:
        assert parse_expression(quote(name)).name == name
    assert quote("σ") == "σ"


def test_an_error_shows_the_line_a_caret_and_the_mend():
    with pytest.raises(ModelError) as caught:
        parse("y ~ Normal(0, s)\ns ~ Exponential(1\nb ~ Normal(0, 1)", "m.txt")
    assert str(caught.value) == (
        "m.txt:2:16: this `(` is never closed\n  s ~ Exponential(1\n                 ^\n  Add `)`."
    )


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("# nothing", "m: the model is empty"),
        ("y ~ f([1, 2)", "m:1:12: expected `,` or `]`, but found `)`"),
        ("y ~ f(1))", "m:1:9: expected the end of the line, but found `)`"),
        ("mu = a +\n b", "m:1:9: the line ends where a number or a name is expected"),
        ("mu = a\n + b", "m:2:2: a statement cannot start with `+`"),
        ("mu = 2 x", "m:1:8: expected the end of the line, but found `x`"),
        ("y", "m:1:2: the line ends where `~` or `=` is expected"),
        ("a, b = 1", "m:1:6: expected `~`, but found `=`"),
        ("y ~ a + b", "m:1:5: `~` must be followed by one distribution, with its arguments"),
        ("mu[i] = a", "m:1:1: `mu[i]` cannot be defined with `=`"),
        ("sqrt(v) = a", "m:1:1: `sqrt(v)` cannot be defined with `=`"),
        ("row = 1", "m:1:1: `row` cannot be defined"),
        ("z = 0 < p < 1", "m:1:11: comparisons cannot be chained"),
        ("z = if a", "m:1:5: `if` is a function"),
        ("y ~ f(a=1, a=2)", "m:1:12: `a` is given twice"),
        ("y ~ f(a=1, 2)", "m:1:12: an argument without a name follows one with a name"),
        ("z = 'a", "m:1:5: this quotation is never closed"),
        ("z = ``", "m:1:5: there is no name between these backticks"),
        ("z = 1e999", "m:1:5: this number is too large"),
        ("z = 1;", "m:1:6: `;` has no meaning here"),
        ("z = \x07", "m:1:5: `\\x07` has no meaning here"),
        ("z = " + "(" * 5000, "m:1:55: this is nested more than 50 deep"),
        ("z = a" + "[1]" * 5000, "m:1:151: this is nested more than 50 deep"),
        ("z = a" + "+a" * 5000, "m:1:2004: an expression may have at most 1,000 terms"),
        ("z = 1\n" * 2001, "m:2001:1: a model may have at most 2,000 statements"),
        ("#" * 200_001, "m: the text has 200,001 characters, and the limit is 200,000"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_mistakes(text, start):
    with pytest.raises(ModelError) as caught:
        parse(text, "m")
    assert str(caught.value).splitlines()[0] == start


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (" ", "the expression is empty"),
        ("a\nb", "only one expression"),
        ("p = 1", "`==` to compare"),
    ],
)
def test_mistaken_queries(text, words):
    with pytest.raises(ModelError, match=words):
        parse_expression(text)
