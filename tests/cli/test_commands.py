import csv
import io
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import posterity as po
from posterity.cli import posterity, run


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("POSTERITY_DEBUG", raising=False)
    Path("globe.txt").write_text("W ~ Binomial(N, p)\np ~ Uniform(0, 1)\n")
    Path("globe.csv").write_text("W,N\n6,9\n")
    Path("arms.txt").write_text("y ~ Binomial(10, p[arm])\np[arm] ~ Beta(1, 1)\n")
    Path("arms.csv").write_text("arm,y\n007,2\n=cmd(),5\n")
    po.Model.read("globe.txt").fit("globe.csv", seed=1).save("globe.fit")


@pytest.fixture
def command(capsys):
    def command(line):
        status = run(shlex.split(line))
        return status, *capsys.readouterr()

    return command


@pytest.fixture
def answer(command):
    def answer(line):
        status, out, err = command(f"{line} --json")
        assert (status, err) == (0, "")
        return json.loads(out, parse_constant=pytest.fail)

    return answer


def test_fit_prints_one_json_object(answer):
    found = answer("fit globe.txt --set W=6 --ask 'p < 0.5' --set N=9 --seed 5 --mass 0.5")
    assert (found["method"], found["seed"], found["findings"]) == ("conjugate", 5, [])
    p = found["parameters"]["p"]
    assert (p["mcse_mean"], p["ess_bulk"], p["rhat"]) == (0, None, None)
    assert p["interval"] == pytest.approx([0.542303, 0.739149], abs=1e-5)
    assert found["answers"]["p < 0.5"]["mean"] == pytest.approx(0.171875)
    assert set(found["effort"]) == {"cpu_s", "gradients", "divergences"}


def test_data_come_from_lists_standard_input_sheets_and_several_files(answer, monkeypatch):
    import xlsxwriter

    with xlsxwriter.Workbook("book.xlsx") as book:
        for name, water in ("old", 1), ("new", 6):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["W", "N"])
            sheet.write_row(1, 0, [water, 9])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"W;N\n6;9\n")))
    Path("two.txt").write_text("W ~ Binomial(N, p)\ny ~ Bernoulli(p)\np ~ Beta(1, 1)")
    Path("w.csv").write_text("W,N\n5,7\n")
    Path("y.csv").write_text("y\n1\n0\n")
    for rest in (
        "globe.txt --set 'W=[1, 2, 3]' --set N=3",
        "globe.txt -",
        "globe.txt book.xlsx --sheet new",
        "globe.txt book.xlsx --sheet 2",
        "two.txt w.csv y.csv",
    ):
        assert answer(f"fit {rest}")["parameters"]["p"]["mean"] == pytest.approx(7 / 11), rest


def test_a_fit_can_be_updated_in_place_and_shown(answer, command):
    updated = answer("update globe.fit globe.csv --save globe.fit")
    assert updated["parameters"]["p"]["mean"] == pytest.approx(13 / 20)
    assert answer("show globe.fit") == updated
    assert command("show globe.fit --model")[1] == Path("globe.txt").read_text()


def test_predictions_are_written_whole_and_inert(answer):
    answer("fit arms.txt arms.csv --save arms.fit")
    rows = answer("predict arms.fit --out new.csv")["rows"]
    assert [row["y"]["mean"] for row in rows] == pytest.approx([2.5, 5])
    with Path("new.csv").open(newline="") as file:
        assert [row["arm"] for row in csv.DictReader(file)] == ["007", "'=cmd()"]
    rows = answer("predict arms.fit --do arm=007")["rows"]
    assert [row["y"]["mean"] for row in rows] == pytest.approx([2.5, 2.5])


def test_decide_effect_odds_and_simulate(answer):
    decision = answer("decide globe.fit --action 'a: p' --action 'b: 0.5'")
    assert (decision["best"], decision["expected_loss"]["a"]) == ("b", pytest.approx(7 / 11))
    assert answer("decide globe.fit --estimate p")["estimates"]["p"] == pytest.approx(7 / 11)
    effect = answer("effect globe.fit N --start 1 --end 12")["effects"]["effect"]
    assert effect["mean"] == pytest.approx(7)
    odds = answer("show globe.fit --odds 'p > 0.5'")["odds"]["p > 0.5"]
    assert odds["bayes_factor"] == pytest.approx(53 / 11)
    assert answer("simulate globe.txt --set N=9 --truth p=1 --rows 2")["data"]["W"] == [9, 9]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit none.txt globe.csv", "none.txt: there is no such file"),
        ("fit globe.txt --set W", "--set: `W` is not NAME=VALUE"),
        ("fit globe.txt --set W=1 --set W=2", "`W` is given twice"),
        ("fit globe.txt globe.csv --seed x", "'x' is not a valid integer"),
        ("fit globe.txt globe.csv --chains 0", "`chains` must be"),
        ("fit globe.txt globe.csv --mass 95", "`--mass` must be a number between 0 and 1"),
        ("fit globe.txt globe.csv --sede 1", "--seed"),
        ("fit - -", "only once"),
        ("fit globe.txt globe.csv --save ./globe.csv", "also read by the command"),
        ("fit globe.txt globe.csv --save globe.txt", "also read by the command"),
        ("predict globe.fit --out globe.fit", "also read by the command"),
        ("fit globe.txt none.csv --save no/a.fit", "its folder does not exist"),
        ("update globe.fit", "Give the new data"),
        ("show globe.csv", "globe.csv: this is not a saved fit"),
        ("decide globe.fit --action p --action 'b: 1'", "`p` is not NAME: LOSS"),
        ("decide globe.fit", "Give either --action"),
        ("fits", "No such command"),
    ],
)
def test_mistakes_exit_with_2_and_change_no_file(command, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_mistyped_question_does_not_cost_a_fit(command, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(po.Model, "fit", lambda *_, **__: pytest.fail("fitted first"))
        assert "`q` is not defined" in command("fit globe.txt globe.csv --ask q")[2]
    assert command("update globe.fit globe.csv --ask q --save new.fit")[0] == 2
    assert command("show new.fit")[0] == 0


def test_no_trustworthy_answer_exits_with_3(command):
    Path("m.txt").write_text("y ~ Bernoulli(p)\np ~ Candidates([0, 1])")
    status, _, err = command("fit m.txt --set y=[0,1]")
    assert status == 3
    assert "impossible" in err


@pytest.mark.parametrize(
    ("trouble", "status", "message"),
    [(KeyboardInterrupt, 130, "Interrupted"), (MemoryError, 3, "memory"), (KeyError, 1, "its own")],
)
def test_nothing_ends_in_a_traceback(command, monkeypatch, trouble, status, message):
    def fail(*_, **__):
        raise trouble

    monkeypatch.setattr(po.Model, "fit", fail)
    found, _, err = command("fit globe.txt globe.csv")
    assert found == status
    assert message in err


@pytest.mark.parametrize("name", posterity.list_commands(None))
def test_every_command_has_an_example(command, name):
    status, out, _ = command(f"{name} --help")
    assert status == 0
    assert f"  posterity {name} " in out.partition("Example")[2]


def test_the_help_does_not_wait_for_numpy():
    line = [sys.executable, "-X", "importtime", "-m", "posterity", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "predict" in done.stdout
    assert "numpy" not in done.stderr
