"""Excel, Parquet, SPSS and Stata."""

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from marlr_core.errors import InputError
from marlr_core.reading.files import ReadOptions, parse_table, read_table


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def test_excel_with_a_cover_sheet_a_title_and_a_margin(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Read me"
    sheet = book.create_sheet("Data")
    for row in [["Survey"], [], ["sport", "n"], ["None", 1], ["NA", "1.0"], ["Some", None]]:
        sheet.append([None, *row])
    path = tmp_path / "book.xlsx"
    book.save(path)
    assert cells(read_table(path)) == {"sport": ["None", None, "Some"], "n": [1, 1, None]}
    with pytest.raises(InputError, match="The sheets are “Sheet”, “Data”"):
        read_table(path, sheet="data 2")


def test_a_far_stray_cell_is_refused_before_the_sheet_is_laid_out(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ1000000"] = "x"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="1,000,000 rows and 702 columns"):
        read_table(tmp_path / "book.xlsx")


def test_parquet_keeps_wholly_missing_rows_and_the_order_of_categories(tmp_path):
    dose = pd.Categorical(["mid", "low", None], ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"dose": dose, "n": [1.0, 0.125, None], "none": None})
    frame.assign(tags=[["a"], ["a"], None]).to_parquet(tmp_path / "t.parquet")
    result = read_table(tmp_path / "t.parquet")
    assert cells(result) == {**cells(frame), "tags": ["['a']", "['a']", None]}
    assert list(result["dose"].cat.categories) == ["low", "mid"]


def test_spss_labels_and_declared_missing_codes(tmp_path):
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(
        pd.DataFrame({"vote": [2, 1, 8, 9, None], "age": [30, 998, 41, 999, 52]}),
        path,
        variable_value_labels={"vote": {1: "yes", 2: "no", 8: "not asked", 9: "refused"}},
        missing_ranges={"vote": [8, 9], "age": [{"lo": 990, "hi": 999}]},
    )
    assert cells(read_table(path)) == {
        "vote": ["no", "yes", None, None, None],
        "age": [30, None, 41, None, 52],
    }
    kept = parse_table(path.read_bytes(), "t.sav", ReadOptions(keep_in=(("vote", "not asked"),)))
    assert kept["vote"].levels.to_pylist() == ["yes", "no", "not asked"]


def test_stata_labels_and_tagged_missing_values(tmp_path):
    path = tmp_path / "t.dta"
    pyreadstat.write_dta(
        pd.DataFrame({"vote": [2, 1, "a", "b"]}),
        path,
        variable_value_labels={"vote": {1: "yes", 2: "no", "a": "refused"}},
        missing_user_values={"vote": ["a", "b"]},
    )
    assert cells(read_table(path)) == {"vote": ["no", "yes", None, None]}


@pytest.mark.parametrize(
    ("suffix", "kind"), [("parquet", "Parquet"), ("sav", "SPSS"), ("dta", "Stata")]
)
def test_a_damaged_file_names_its_format(suffix, kind):
    with pytest.raises(InputError, match=kind):
        parse_table(b"a,b\n1,2\n", f"t.{suffix}", ReadOptions())
