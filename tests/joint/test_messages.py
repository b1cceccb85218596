from pathlib import Path

import pytest
from binding import bound

from posterity.errors import DataError, ModelError

DATA = {
    "y": [1, 2, 3],
    "x": [0, 1, 2],
    "e": [1, None, 2],
    "g": list("ABA"),
    "h": list("BBC"),
    "z": [1, 2],
    "n": 2,
}
BLOCKS = Path(__file__).with_name("messages.txt").read_text("utf-8").split("\n\n")[1:]


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.splitlines()[0])
def test_message(block):
    model, *expected = block.splitlines()
    with pytest.raises((ModelError, DataError)) as caught:
        bound(model, DATA)
    said = [str(caught.value).splitlines()[0], caught.value.mend]
    assert list(filter(None, said)) == expected


def test_a_bad_cell_is_named_by_its_file_and_line(tmp_path):
    (tmp_path / "d.csv").write_text("W,N\n6,9\n\n0.9,9\n")
    with pytest.raises(DataError) as caught:
        bound("W ~ Binomial(N, p) ; p ~ Beta(1, 1)", tmp_path / "d.csv")
    assert str(caught.value).endswith(
        "d.csv:4: `W` is `0.9`, but its distribution on line 1 gives only whole numbers\n"
        "  Give the count itself, not a share."
    )


def test_deep_chains_of_statistics_are_refused():
    chain = " ; ".join(f"d{i} = lag(d{i + 1})" for i in range(300))
    with pytest.raises(ModelError, match="nested more than 80 deep"):
        bound(f"y ~ Normal(d0, 1) ; {chain} ; d300 = x", DATA)
