import base64
import html
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pictured
import pytest
from pictured import fit, globe, line
from scipy import stats

import posterity as po
from posterity.belief.plotting import Request
from posterity.belief.sensitivity import quick_sensitivity
from posterity.cli import run
from posterity.notation import parse
from posterity.show.report.mathematics import equation
from posterity.show.table import Table

IMAGE = re.compile(r"data:image/svg\+xml;base64,([^\"]*)")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("globe.txt").write_text(pictured.GLOBE)
    Path("my tosses.csv").write_text("W,N\n6,9\n")


def written(belief, *args, **options):
    belief.report("first.html", *args, **options)
    return Path("first.html").read_text("utf-8")


def words(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def stated_command(page):
    return html.unescape(re.findall(r"<pre><code>(.*?)</code>", page, re.DOTALL)[-1])


def test_the_answers_come_first_in_plain_sentences():
    page = written(globe(), ["p > 0.5", "p"])
    order = ["answers", "model", "prior", "unknowns", "fit", "sensitivity", "findings", "again"]
    assert re.findall(r'<section id="(\w+)"', page) == order
    exact, text = stats.beta(8, 6), words(page)
    assert f"The probability that this holds is {exact.sf(0.5):.4g}." in text
    assert (
        "With probability 89%, the value is from {:.4g} to {:.4g}.".format(*exact.interval(0.89))
        in text
    )
    assert "conditional on the data (W on 1 row)" in text
    assert f"runs from {stats.beta(14, 15).sf(0.5):.4g} to" in text
    assert globe().posterior.joint.dataset.digest() in text


def test_a_finding_is_announced_beside_the_answers():
    belief = fit("y ~ Normal(mu, 1)\nmu ~ Normal(0, 1)", {"y": [9.5, 10.2]}, checks=True)
    answers, rest = words(written(belief, sensitivity=False)).split("Read ∼ as")
    assert "before you act" in answers
    assert belief.findings[0].message.replace("`", "") in rest


@pytest.mark.parametrize(
    "commands",
    [
        ["fit globe.txt 'my tosses.csv' --ask '-p < -0.5' --mass 0.5 --no-checks"],
        ["prior globe.txt --set N=9 --ask W"],
        [
            "fit globe.txt --set W=6 --set N=9 --save a.fit",
            "update a.fit 'my tosses.csv' --save a.fit --no-sensitivity",
        ],
    ],
)
def test_the_stated_command_gives_the_same_bytes(commands):
    *earlier, last = map(shlex.split, commands)
    for command in [*earlier, [*last, "--report", "first.html"]]:
        assert run(command) == 0
    page = Path("first.html").read_text("utf-8")
    assert run(shlex.split(stated_command(page))[1:]) == 0
    assert Path("report.html").read_text("utf-8") == page


def test_the_stated_script_gives_the_same_bytes_in_another_process():
    Table(pictured.people(40)).to_csv("people.csv")
    po.Model(pictured.LINE).fit("people.csv").save("people.fit")
    page = written(po.load("people.fit"), 'a["M"] - a["F"]', title="Heights")
    Path("matplotlibrc").write_text("axes.facecolor: black\nfont.size: 20\n")
    subprocess.run([sys.executable, "-c", stated_command(page)], check=True)
    assert Path("report.html").read_text("utf-8") == page


def test_the_script_for_an_update_takes_the_batches():
    batches = [{"W": 6, "N": 9}, {"W": 1, "N": 4}]
    page = written(globe().update(batches[1]), sensitivity=False)
    exec(stated_command(page), {"batches": batches})
    assert Path("report.html").read_text("utf-8") == page


def test_users_text_stays_text_and_nothing_is_fetched():
    page = written(pictured.hostile(), pictured.HOSTILE_QUESTION, title="<b>", sensitivity=False)
    drawings = "".join(base64.b64decode(each).decode() for each in IMAGE.findall(page))
    for markup in (page, drawings):
        assert "<script" not in markup
        assert "$x^$" in markup
    assert "<h1>&lt;b&gt;</h1>" in page
    assert "<img src=x" not in page
    assert all(x.startswith(("#", "data:")) for x in re.findall(r'(?:src|href)="([^"]*)', page))


def test_unknowns_that_follow_the_rows_are_not_listed():
    text = "y ~ Normal(f[x] + e[row], 1)\nf[x] ~ GP(ExpQuad(1, 2))\ne[row] ~ Normal(0, 1)"
    x = np.arange(12) + 0.123456
    shown = words(written(fit(text, {"x": x, "y": np.sin(x)}), sensitivity=False))
    assert "123456" not in shown
    assert "e[1]" not in shown


def test_the_report_s_curve_has_averages_in_place_of_rows():
    y = np.arange(13.0) ** 2
    text = "y ~ Normal(a[g], 30)\na[g] ~ Normal(0, 100)"
    belief = fit(text, {"y": y, "g": ["few"] * 4 + ["many"] * 9})
    (picture,) = Request(belief, [], 0.89).curve(hides_rows=True)
    assert picture.lines[0].points is None
    assert picture.lines[0].averages[1] == pytest.approx([y[4:].mean()])


def test_weighting_the_draws_agrees_with_fitting_again(monkeypatch):
    text = "y ~ Normal(mu, 1)\nmu ~ Normal(0, 1)"
    data = {"y": np.linspace(-0.5, 1.5, 10)}
    exact = fit(text, data).sensitivity(ask=["mu", "mu > 0.5"])
    belief = fit(text, data, method="nuts", draws=5_000)
    monkeypatch.delattr(po.Belief, "sensitivity")
    found = quick_sensitivity(belief, ["mu", "mu > 0.5"], 0.89)
    assert found.priors == exact.priors
    assert np.ptp(exact.mean, axis=0).min() > 0.1
    assert found.mean == pytest.approx(exact.mean, abs=0.015)
    assert found.interval[:, 0] == pytest.approx(exact.interval[:, 0], abs=0.03)


@pytest.mark.parametrize("prior", ["Normal(0, 0.3)", "Uniform(0, 2)"])
def test_a_prior_that_holds_the_posterior_back_is_fitted_again(prior):
    belief = fit(f"y ~ Normal(mu, 1)\nmu ~ {prior}", {"y": [3.0, 3.5, 4.0]}, method="nuts")
    assert np.array_equal(quick_sensitivity(belief, [], 0.89).mean, belief.sensitivity().mean)


@pytest.mark.parametrize(
    ("text", "typeset"),
    [
        ("mu = (a + b) * x - (c - d)", "(a+b)·x−(c−d)"),
        ("mu = a / (b * c) + -(x + 1)", "a/(b·c)+−(x+1)"),
        ("mu = (a ^ 2) ^ b", "(a2)b"),
        ("y ~ Truncated(Normal(mu, sigma), lower=0.5)", "Truncated(Normal(μ,σ),lower=0.5)"),
    ],
)
def test_typesetting_keeps_the_brackets_that_matter(text, typeset):
    (statement,) = parse(text, "<model>")
    assert words("".join(equation(statement, ()).right)) == typeset


def test_a_mistaken_question_leaves_no_page():
    with pytest.raises(po.ModelError, match="`bb` is not defined"):
        written(line(), "bb > 0")
    assert not Path("first.html").exists()
