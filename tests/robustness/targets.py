"""What is fuzzed. Whatever bytes a target is given, it returns or raises one of our errors.

`test_fuzz.py` runs each briefly, and `tools/fuzz.py` for as long as it is told.
"""

import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
from robustness import mutations
from robustness.random_models import random_model, table

import posterity as po
from posterity.data import Dataset, Wanted, delimited, read
from posterity.distributions import SPELLINGS
from posterity.joint import bind
from posterity.joint.functions import FUNCTIONS


def _split(words):
    return [word.encode() for word in words.split("  ")]


def _text(content):
    return content.decode(errors="replace")


class Notation:
    """A model is parsed, bound for a fit, and simulated."""

    data = table(np.random.default_rng(0), rows=7)
    words = (
        *(name.encode() for name in [*FUNCTIONS, *SPELLINGS, *data]),
        *_split("row  predict  if  and  or  not  a[g]  b[1]  lag(y)  sum(x)  columns('*')  lower="),
        *_split("[1, 2]  'A'  (g == h)  [row]  []  ()  ~  =  <-  ==  ^  @  ,  (  )  \n  `  σ"),
    )

    def seeds(self):
        return [random_model(seed).text.encode() for seed in range(150)]

    def mutate(self, content, rng):
        return mutations.of_text(content, rng, self.words)

    def run(self, content):
        model = po.Model(_text(content))
        with suppress(po.PosterityError):
            joint = bind(model.statements, model.data_for(self.data))
            for variable in joint.unknowns + joint.observed:
                variable.log_density()
        str(model.simulate(self.data, seed=0))


class Formula:
    """A formula is written as notation. The first byte picks the family."""

    data = table(np.random.default_rng(0), rows=12)
    families = ("gaussian", "student", "bernoulli", "binomial", "poisson", "ordinal")
    words = (
        *(name.encode() for name in [*FUNCTIONS, *data]),
        *_split("I  factor  offset  cbind  trials  scale  poly  C  (1 | g)  (x || h)  - 1  %in%"),
        *_split("~  +  -  *  /  :  ^  |  ||  (  )  [  ]  ,  ==  .  `  'A'  \n"),
    )

    def seeds(self):
        return [
            b"0y ~ x * g + (1 + x | h)",
            b"1log(w) ~ 0 + factor(k):x + I(x^2) + (z > 0) + lag(x)",
            b"2g == 'A' ~ scale(x) + (1 | h/k) - 1",
            b"3cbind(s, n - s) ~ (x + z + g)^2 + (x || h)",
            b"3s | trials(n) ~ levels(g, ['A', 'B', 'C']) / x",
            b"4c ~ x + offset(log(w)) + (1 | g:h) + (1 | row)",
            b"5o ~ x + g",
        ]

    def mutate(self, content, rng):
        return content[:1] + mutations.of_text(content[1:], rng, self.words)

    def run(self, content):
        family = self.families[sum(content[:1]) % len(self.families)]
        str(po.Model.from_formula(_text(content[1:]), self.data, family))


class Tables:
    """A file is read, by both readers of text, and each column is taken in every way."""

    wanted = Wanted(["g", "y", "day"])
    words = _split(
        'NA  Total  1,234  1.234,5  12%  (3)  $5  3/4/26  23 Apr 2026  10:30  +02:00  yes  null  "'
        "  ,  ;  \t  |  \n  \r  \0  é  \ufeff  #  -  [  ]  {  }  []  {}  1e999  -inf  g  y  ٣"
    )

    def seeds(self):
        import polars as pl

        frame = pl.DataFrame(
            {"g": ["a", "007", None], "y": [1.5, None, 3], "day": ["2026-01-02"] * 3}
        ).with_columns(pl.col("day").str.to_date(), pl.col("g").cast(pl.Categorical))
        files = [io.BytesIO() for _ in range(5)]
        writers = "excel", "parquet", "ipc", "json", "ndjson"
        for file, kind in zip(files, writers, strict=True):
            getattr(frame, f"write_{kind}")(file)
        return [
            *(file.getvalue() for file in files),
            b'g,y,day\n"a, b",1.5,2026-01-02\n007,,2026-01-03T10:00Z\nTotal,1.5,\n',
            "A title\r\n\r\ng;y;day\r\né;1.250,5;23.04.2026\r\nNote: x\r\n".encode("utf-16"),
            b'"g" "y" "day"\n"1" "a" 12% "April 23, 2026"\n"2" "b" 5% "1/13/26 2:30 PM"\n',
            json.dumps({"N": 2, "y": [1, 2], "g": [[1, 2], [3, 4]], "day": "2026-01-02"}).encode(),
            b'{"columns": ["g", "y"], "data": [["a", 1], ["b", 2]]}',
        ]

    def mutate(self, content, rng):
        if content.startswith(b"PK"):
            return mutations.of_zip(content, rng, lambda _, xml: mutations.of_text(xml, rng))
        if rng.random() < 0.2:
            return mutations.of_bytes(content, rng)
        if content.startswith((b"[", b"{")) and rng.random() < 0.5:
            return mutations.of_json(content, rng)
        return mutations.of_text(content, rng, self.words)

    def run(self, content):
        with patch.object(delimited, "BULK_BYTES", len(content) % 2 * len(content)):
            dataset = read(io.BytesIO(content), self.wanted)
        for column in dataset.values():
            for way in column.numbers, column.dates, column.labels:
                with suppress(po.DataError):
                    way()
        assert Dataset.restore(*dataset.store()).digest() == dataset.digest()


class SavedFits:
    """A saved fit is opened, printed and used."""

    def seeds(self):
        seeds = []
        for path in sorted((Path(__file__).parents[1] / "belief" / "format_1").iterdir()):
            with zipfile.ZipFile(path) as archive:
                seeds.append(mutations.zipped({n: archive.read(n) for n in archive.namelist()}))
        return seeds

    def mutate(self, content, rng):
        def damage(name, member):
            if name.endswith(".json"):
                return rng.choice([mutations.of_json, mutations.of_text])(member, rng)
            if rng.random() < 0.5:
                return (
                    mutations.of_text(member[:70], rng, _split("f4  i8  u1  U1  b1")) + member[70:]
                )
            start = rng.randrange(len(member) + 1) // 8 * 8
            junk = np.array(rng.choice([np.nan, np.inf, -1.0, 0.0, 1e308, -2, 99])).tobytes()
            return member[:start] + junk + member[start + 8 :]

        return mutations.of_zip(content, rng, damage)

    def run(self, content):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "a.fit")
            path.write_bytes(content)
            belief = po.load(path)
        str(belief)
        json.dumps(belief.to_dict())
        str(belief.predict())


TARGETS = {"notation": Notation, "formula": Formula, "tables": Tables, "saved": SavedFits}
