"""The cache of compiled kernels saves time, and never stops the program."""

import runpy
import shutil

import pytest

SOURCE = "from marlr_core.kernels import kernel\n\n@kernel\ndef triple(x):\n    return 3 * x\n"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def load(tmp_path, cache):
    """The kernel as a new process would find it."""
    path = tmp_path / "module.py"
    path.write_text(SOURCE)
    return lambda: runpy.run_path(str(path), run_name=__name__.partition(".")[0])["triple"]


def was_cached(triple):
    assert triple(14) == 42
    return bool(triple.stats.cache_hits)


def with_a_hole(data):
    """Inside the machine code, where unpickling notices nothing."""
    start = max(data.find(b"ELF"), len(data) // 20) + 200
    return data[:start] + bytes(64) + data[start + 64 :]


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        ("*.nbi", lambda data: b""),
        ("*.nbi", lambda data: data[:-20]),
        ("*.nbc", lambda data: b"not a pickle"),
        ("*.nbc", with_a_hole),
    ],
)
def test_a_damaged_cache_is_compiled_anew_once(files, damage, load, cache):
    assert [was_cached(load()), was_cached(load())] == [False, True]
    [path] = cache.rglob(files)
    path.write_bytes(damage(path.read_bytes()))
    assert [was_cached(load()), was_cached(load())] == [False, True]


def test_an_index_that_can_be_neither_read_nor_written_is_done_without(load, cache):
    load()(1)
    [index] = cache.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert not was_cached(load())


def test_a_cache_that_cannot_be_written_is_done_without(load, cache):
    loaded_before = load()
    shutil.rmtree(cache)
    cache.touch()
    assert not was_cached(loaded_before)
    assert not was_cached(load())
