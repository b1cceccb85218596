import io
import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from robustness.mutations import places

import posterity as po
from posterity.belief import archive
from posterity.engines import nuts

KEPT = Path(__file__).parent / "format_1"


def members(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def rewrite(path, contents):
    with zipfile.ZipFile(path, "w") as file:
        for name, content in contents.items():
            file.writestr(name, content)


@pytest.fixture
def saved(tmp_path, capping):
    capping.save(tmp_path / "a.fit")
    return tmp_path / "a.fit"


@pytest.fixture
def no_sampler(monkeypatch):
    monkeypatch.setattr(nuts, "sample", lambda *_, **__: pytest.fail("sampled again"))


@pytest.mark.parametrize("name", ["water", "capping", "sampled"])
def test_a_loaded_fit_is_the_one_saved(name, request, tmp_path):
    post = request.getfixturevalue(name)
    post.save(tmp_path / "a.fit")
    request.getfixturevalue("no_sampler")
    loaded = po.load(tmp_path / "a.fit")
    assert loaded.to_dict() == post.to_dict()
    assert all(np.array_equal(loaded.draws[key], post.draws[key]) for key in post.draws)
    assert loaded.predict().record() == post.predict().record()


def test_a_prior_can_be_saved_and_updated(globe, tmp_path):
    globe.prior({"N": 9}).save(tmp_path / "a.fit")
    assert po.load(tmp_path / "a.fit").update({"W": 6})["p"].mean() == pytest.approx(7 / 11)


def test_findings_are_kept_and_unused_columns_are_not(globe, tmp_path):
    post = globe.fit({"W": [1, None], "N": [2, 2], "name": ["private", "private"]})
    post.save(tmp_path / "a.fit")
    assert po.load(tmp_path / "a.fit").findings == post.findings != ()
    assert not any(b"private" in content for content in members(tmp_path / "a.fit").values())


@pytest.mark.parametrize("name", ["exact", "sampled"])
def test_format_1_opens_for_good(name, no_sampler):
    path = KEPT / f"{name}.fit"
    header, post = json.loads(members(path)["fit.json"]), po.load(path)
    found = post.to_dict()
    assert found["findings"] == header["findings"] != []
    assert list(found["parameters"]) == list(header["results"])
    for key, result in header["results"].items():
        for figure in "mean", "sd", "interval":
            assert found["parameters"][key][figure] == pytest.approx(result[figure])


def test_format_1_predicts_and_updates():
    post, new = po.load(KEPT / "sampled.fit"), {"x": [1.0], "g": ["007"], "y": [2.0]}
    # The mean of `x` was frozen at 2.5 by the first of this fit's two batches.
    right = post['a["007"] - 1.5 * b'].mean()
    assert post.predict(new).expected["y"].mean()[0] == pytest.approx(right)
    assert post.update(new).to_dict()["observed"] == {"y": 11}


def test_a_newer_format_is_refused(saved):
    contents = members(saved)
    rewrite(
        saved, contents | {"fit.json": json.dumps(json.loads(contents["fit.json"]) | {"format": 2})}
    )
    with pytest.raises(po.DataError, match="format 2, by a newer version"):
        po.load(saved)


def test_other_files_are_refused(saved):
    rewrite(saved, {"sheet.xml": ""})
    with pytest.raises(po.DataError, match="this is not a saved fit"):
        po.load(saved)
    with pytest.raises(po.DataError, match="cannot be read: is a directory"):
        po.load(saved.parent)


def test_pickles_and_false_shapes_are_refused(saved):
    pickled, huge = io.BytesIO(), io.BytesIO()
    np.save(pickled, np.array([{}], object))
    np.lib.format.write_array_header_1_0(
        huge, {"descr": "<f8", "fortran_order": False, "shape": (10**13,)}
    )
    for content in pickled, huge:
        rewrite(saved, members(saved) | {"data/data0.npy": content.getvalue()})
        with pytest.raises(po.DataError, match="damaged"):
            po.load(saved)


def test_the_unpacked_size_is_limited(saved, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1 << 20)
    with zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED) as file:
        file.writestr("zeros.npy", bytes(3 << 20))
    with pytest.raises(po.DataError, match="takes 3 MB, more than the limit of 1 MB"):
        po.load(saved)


def test_damaged_bytes_are_refused_or_harmless(saved, capping):
    whole, rng, refused = saved.read_bytes(), random.Random(1), 0
    for _ in range(400):
        content, place = bytearray(whole), rng.randrange(len(whole))
        if rng.random() < 0.2:
            del content[place:]
        else:
            content[place] ^= 1 << rng.randrange(8)
        saved.write_bytes(content)
        try:
            assert po.load(saved).to_dict() == capping.to_dict()
        except po.DataError:
            refused += 1
    assert refused > 200


@pytest.mark.parametrize("name", ["exact", "sampled"])
def test_an_edited_header_raises_only_our_errors(name, tmp_path, no_sampler):
    contents, rng, refused = members(KEPT / f"{name}.fit"), random.Random(1), 0
    junk = [None, -1, 0, 10**30, 1e400, "", "nuts", [], {}, [[1]], True]
    for _ in range(150):
        header = json.loads(contents["fit.json"])
        container, key = rng.choice(list(places(header)))
        if rng.random() < 0.2:
            del container[key]
        else:
            container[key] = rng.choice(junk)
        rewrite(tmp_path / "a.fit", contents | {"fit.json": json.dumps(header)})
        try:
            str(po.load(tmp_path / "a.fit"))
        except po.DataError:
            refused += 1
    assert refused > 30


def save_again(saved, trouble):
    script = (
        f"import os, posterity as po\npost = po.load({str(saved)!r}).update({{'y': 1, 'n': 9}})\n"
    )
    script += f"{trouble}\npost.save({str(saved)!r})"
    return subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_kill_during_a_save_leaves_the_old_file(saved):
    before = saved.read_bytes()
    trouble = (
        "import numpy\nnumpy.lib.format.write_array = lambda *_, **__: os.kill(os.getpid(), 9)"
    )
    assert save_again(saved, trouble).returncode == -9
    assert saved.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_full_disk_leaves_the_old_file(saved):
    before = saved.read_bytes()
    done = save_again(
        saved, "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    )
    assert done.stderr.endswith("a.fit: cannot be written: file too large\n")
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("figure", [np.ones(7), np.array(1e308)])
def test_diagnostics_that_cannot_be_the_fit_s_are_refused(figure, tmp_path):
    contents = members(KEPT / "sampled.fit")
    names = json.loads(contents["fit.json"])["posterior"]["arrays"]["mcse_mean"]
    np.save(tmp_path / "figure.npy", figure)
    member = f"posterior/mcse_mean.{len(names) - 1}.npy"
    assert member in contents
    rewrite(tmp_path / "a.fit", contents | {member: (tmp_path / "figure.npy").read_bytes()})
    with pytest.raises(po.DataError, match="damaged"):
        po.load(tmp_path / "a.fit")


def test_a_fit_without_its_seed_is_refused(tmp_path):
    contents = members(KEPT / "exact.fit")
    header = json.loads(contents["fit.json"])
    header["posterior"]["seed"] = None
    rewrite(tmp_path / "a.fit", contents | {"fit.json": json.dumps(header)})
    with pytest.raises(po.DataError, match="damaged"):
        po.load(tmp_path / "a.fit")
