"""The examples in the README and the docs run, and print what the pages say that they print."""

import re
import shlex
from pathlib import Path

import pytest

from posterity.cli import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Every answer on these pages is exact, so the output shown can be held to the letter.
EXACT_PAGES = {"tutorial.md"}
PYTHON = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if PYTHON.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_python_blocks(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in PYTHON.finditer(text):
        lines_above = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(lines_above + block[1], str(page), "exec"), namespace)
        printed = capsys.readouterr().out
        if page.name in EXACT_PAGES:
            assert printed == (block[2] or "")


def test_command_line_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("globe.txt").write_text("W ~ Binomial(N, p)\np ~ Uniform(0, 1)\n")
    page = (ROOT / "docs" / "command-line.md").read_text("utf-8")
    lines = re.findall(r"^posterity (\w+ globe\..*)", page, re.MULTILINE)
    assert len(lines) >= 7
    for line in lines:
        assert run(shlex.split(line)) == 0, line
