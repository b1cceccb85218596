"""The cells of the Quarto example, and a few more, run in a real kernel."""

import base64
import re
from pathlib import Path

import nbclient
import nbformat
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "clinics.qmd"
LABELS = """
po.Model("y ~ Normal(a[g], 1)\\na[g] ~ Normal(0, 1)").fit({"y": [1, 2], "g": ["<script>", "$x^$"]})
"""


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    sources = re.findall(r"^```{python}\n(.*?)^```", EXAMPLE.read_text("utf-8"), re.S | re.M)
    notebook = nbformat.v4.new_notebook()
    notebook.cells = [nbformat.v4.new_code_cell(source) for source in [*sources, LABELS]]
    client = nbclient.NotebookClient(notebook, kernel_name="python3", timeout=300)
    return client.execute(cwd=tmp_path_factory.mktemp("notebook")).cells


def shown(cells, ending):
    """The one output of the cell that ends so."""
    (cell,) = (each for each in cells if each.source.strip().endswith(ending))
    (output,) = cell.outputs
    return output.data


def test_models_beliefs_and_tables_are_html(cells):
    assert "<pre>cured ~ Binomial" in shown(cells, "\nmodel")["text/html"]
    assert re.search(r"<td[^>]*>tau</td>.*█", shown(cells, "\npost")["text/html"])
    assert "<table>" in shown(cells, "post.predict(new)")["text/html"]


def test_each_plot_appears_once(cells):
    plots = [each for each in cells if ".plot(" in each.source]
    assert len(plots) >= 3
    for cell in plots:
        (output,) = cell.outputs
        assert base64.b64decode(output.data["image/png"]).startswith(b"\x89PNG")


def test_no_warning_or_progress_bar_is_left(cells):
    assert [x for cell in cells for x in cell.outputs if x.output_type == "stream"] == []


def test_labels_stay_text(cells):
    markup = cells[-1].outputs[0].data["text/html"]
    assert "a[&lt;script&gt;]" in markup
    assert "mathjax_ignore" in markup
