import os

import pytest

from posterity.native import cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("POSTERITY_CACHE", str(tmp_path / "cache"))
    cache.write("key", b"code")
    return tmp_path / "cache"


def test_code_comes_back_under_its_own_key_only(folder):
    assert cache.read("key") == b"code"
    assert cache.read("other") is None


@pytest.mark.parametrize("damage", [lambda x: x[:-1], lambda x: x[:-1] + b"!", lambda x: b""])
def test_a_damaged_file_is_not_run(folder, damage):
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert cache.read("key") is None


def test_a_file_under_another_name_is_not_run(folder):
    (first,) = folder.iterdir()
    cache.write("other", b"more")
    (second,) = set(folder.iterdir()) - {first}
    second.write_bytes(first.read_bytes())
    assert cache.read("other") is None


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="POSIX permissions")
def test_a_folder_that_others_can_write_to_is_not_used(folder):
    folder.chmod(0o777)
    assert cache.read("key") is None


def test_an_unusable_folder_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("POSTERITY_CACHE", str(tmp_path / "file" / "cache"))
    cache.write("key", b"code")
    assert cache.read("key") is None


def test_the_folder_does_not_grow_without_end(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_FILES", 10)
    for number in range(30):
        cache.write(str(number), b"code")
    assert len(list(folder.iterdir())) <= 10
