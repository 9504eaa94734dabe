"""Small made-up files of the kinds that people have. files/expected.json has the right values."""

import json
from pathlib import Path

import pytest

from marlr_core import read_table

FILES = Path(__file__).parent / "files"
EXPECTED = json.loads((FILES / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_file(name):
    expected = EXPECTED[name]
    frame = read_table(FILES / name, **expected.get("options", {}))
    assert frame.shape == (expected["rows"], expected["columns"])
    if "missing" in expected:
        assert frame.isna().sum().sum() == expected["missing"]
    assert set(expected.get("names", [])) <= set(frame)
    for column, size in expected.get("levels", {}).items():
        assert frame[column].nunique() == size
    for column, values in expected.get("values", {}).items():
        assert set(values) <= set(frame[column])
    told = frame.attrs["marlr"]
    for word in expected.get("mentions", []):
        assert word in " ".join(told["notes"]) or word == told["weight_by"]
