"""The commands that weigh models and priors."""

import json
import math
import shlex
from pathlib import Path

import pytest

from posterity.cli import run


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("coin.txt").write_text("y ~ Bernoulli(p)\np ~ Beta(1, 1)\n")
    Path("fair.txt").write_text("y ~ Bernoulli(0.5)\n")
    Path("data.csv").write_text("shop,y\n=a,1\n=a,1\nb,1\nb,0\n")

    def call(line, status=0):
        assert run(shlex.split(line)) == status
        out, err = capsys.readouterr()
        return (json.loads(out) if "--json" in line else out), err

    call("fit coin.txt data.csv --save coin.fit")
    return call


def test_compare(call):
    call("fit fair.txt data.csv --save fair.fit")
    models = call("compare coin.fit fair.fit --evidence --json")[0]["models"]
    assert models["fair.fit"]["elpd"] == pytest.approx(4 * math.log(0.5))
    assert models["coin.fit"]["elpd"] == pytest.approx(math.log(0.6**3 * 0.2))
    assert models["coin.fit"]["log_evidence"] == pytest.approx(math.log(1 / 20))
    assert "Bayes factor" in call("compare coin.fit fair.fit --evidence")[0]


def test_sensitivity(call):
    found = call("sensitivity coin.fit --prior 'p ~ Beta(1, 5)' --json")[0]
    assert found["ranges"]["p"] == pytest.approx([0.4, 2 / 3])
    assert "would be overwritten" in call("sensitivity coin.fit --out coin.fit", 2)[1]


def test_calibrate(call):
    found = call("calibrate coin.txt data.csv --replications 20 --seed 1 --json")[0]
    assert found["passed"]
    assert len(found["quantities"]["p"]["ranks"]) == 20
    Path("skew.txt").write_text("y ~ Normal(0, s)\ns ~ LogNormal(0, 2)\n")
    out, err = call("calibrate skew.txt --rows 1 --method quap --replications 40 --seed 1", 3)
    assert "Failed" in out
    assert err == "the calibration failed\n"


def test_fit_each_keeps_the_other_subsets(call):
    Path("data.csv").write_text("shop,y\n=a,1\n=a,1\nb,7\n")
    found, err = call("fit-each coin.txt data.csv --by shop --out out.csv --json", 3)
    assert found["subsets"][0]["quantities"]["p"]["mean"] == pytest.approx(0.75)
    assert "b: data.csv:4" in err
    assert Path("out.csv").read_text().splitlines()[1].startswith("'=a,p,0.75")


def test_elicit(call):
    assert call("elicit Normal --between -1.96 1.96 --mass 0.95")[0] == "Normal(0, 1)\n"
