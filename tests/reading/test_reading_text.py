"""Delimited text as people save it."""

import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from marlr_core.errors import InputError
from marlr_core.reading import sheet
from marlr_core.reading.encoding import decode
from marlr_core.reading.files import ReadOptions, parse_table, read_table

CLEAN = "town,size,smokes\nBrühl,1.5,yes\nOslo,2250.25,no\nOslo,?,yes\nBrühl,3,?\nOslo,3,no\n"
CELLS = {
    "town": ["Brühl", "Oslo", "Oslo", "Brühl", "Oslo"],
    "size": [1.5, 2250.25, None, 3, 3],
    "smokes": ["yes", "no", "yes", None, "no"],
}
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")


def parse(text, **options):
    data = text if isinstance(text, bytes) else text.encode()
    return parse_table(data, "file.csv", ReadOptions(**options))


def cells(text, **options):
    frame = parse(text, **options).to_frame().astype(object)
    return frame.where(frame.notna(), None).to_dict("list")


def each_cell(change, text=CLEAN):
    return "".join(",".join(map(change, line.split(","))) + "\n" for line in text.splitlines())


SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "sep line": "sep=;\n" + SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("2250", "2.250"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("2250", "2\u00a0250"),
    "thousands commas": CLEAN.replace("2250.25", '"2,250.25"'),
    "double quotes": each_cell(lambda cell: f'"{cell}"'),
    "single quotes": each_cell(lambda cell: f"'{cell}'"),
    "spaces around quotes": each_cell(lambda cell: f' "{cell}" '),
    "spaces around cells": each_cell(lambda cell: f" {cell} "),
    "title": "Smoking survey\n" + CLEAN,
    "title and gap": "Smoking survey,,\n,,\n" + CLEAN,
    "title with commas": "Smoking survey, wave 2, final\n\n" + CLEAN,
    "export details": "Exported,2024-05-01\nBy,Office\n\n" + CLEAN,
    "group names": "Place,,Habits\n" + CLEAN,
    "units": f"{HEADER}\n,km²,\n{BODY}",
    "units and dashes": f"{HEADER}\n-,km,-\n{BODY}",
    "empty lines": "\n\n" + CLEAN.replace("no\n", "no\n\n  \n") + "\n",
    "blank rows": CLEAN.replace("no\n", "no\n,,\n") + ",,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": f"{HEADER},\n{BODY}",
    "trailing separator in one row": CLEAN.replace("?,yes", "?,yes,"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "totals": CLEAN + "Total,2257.75,\n",
    "footnote": CLEAN + ",,\nSource: the office,,\n",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_one_table_however_it_is_saved(text):
    assert cells(text) == CELLS


@pytest.mark.parametrize("form", ["title", "units", "empty lines", "totals", "footnote"])
def test_what_is_skipped_is_said(form):
    assert "Skipped" in " ".join(parse(SAME_TABLE[form]).notes)


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "y,n,?\nn,y,y\ny,n,n\nn,y,n\n",
        "1,2,3\n4,5,6\n7,8,9\n",
        "0,1,2\n0,1,1\n1,0,2\n",
        "Ann,34,2020-01-02\nBo,41,2020-03-04\nCy,29,2020-05-06\n",
        "P17,S1,yes\nP3,S20,no\nP208,S7,no\n",
        "unknown,3,1\n5,4,2\n6,3,1\n",
        "a,,\nb,x,1\na,y,2\nb,x,2\n",
    ],
)
def test_first_row_of_data_is_kept(text):
    frame = parse(text).to_frame()
    assert list(frame) == ["col1", "col2", "col3"]
    assert len(frame) == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "a,b\na,x\nb,y\na,x\n",
        "id,1,2,3\n1,1,2,3\n2,3,2,1\n3,1,1,1\n",
        "country,2019,2020\nPeru,3,4\nChad,5,6\n",
        "0,1,2\n5,6,7\n8,9,4\n",
        "name,remark\nAnn,fine\nBo,late\n",
        "x,y\n?,1\n?,2\n",
        "x,y\nyes,no\n",
    ],
)
def test_unusual_names_are_a_header(text):
    frame = parse(text).to_frame()
    assert list(frame) == text.split("\n")[0].split(",")
    assert len(frame) == text.count("\n") - 1


@pytest.mark.parametrize(
    "text",
    [
        "extent,n\nNone,4\nPartial,3\nTotal,5\n",
        "x,y\n<5,\n10,1\n12,2\n14,3\n",
        "sex,age\nm,3\nf,4\n\nx,ten\nm,5\nf,6\nm,7\n",
    ],
)
def test_odd_cases_are_not_taken_for_layout(text):
    assert parse(text).n_rows == len(text.split()) - 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_table_of_symbols(encoding):
    text = "income;fee\n" + "<£10k;€5\n£10k–£20k;?\n" * 10
    assert cells(text.encode(encoding))["income"] == ["<£10k", "£10k–£20k"] * 10


def test_question_texts_under_the_names():
    text = "q1,q2\nDo you vote?,Do you smoke?\ny,y\nn,n\ny,n\n"
    assert cells(text) == {"q1": ["y", "n", "y"], "q2": ["y", "n", "n"]}


def test_the_header_guess_can_be_overruled():
    assert cells("1,2\n3,4\n", header=True) == {"1": [3], "2": [4]}
    assert cells("a,b\nx,y\n", header=False) == {"col1": ["a", "x"], "col2": ["b", "y"]}


def test_title_over_a_table_without_header():
    assert list(cells("Smoking survey\n" + BODY).values()) == list(CELLS.values())


@pytest.mark.parametrize(("corner", "name"), [("", "rownames"), ('"",', "col1")])
def test_row_names_of_r_shift_no_column(corner, name):
    rows = "".join(f'"{row}",{line}\n' for row, line in enumerate(BODY.splitlines(), start=1))
    assert cells(f"{corner}{HEADER}\n{rows}") == {name: [1, 2, 3, 4, 5], **CELLS}


def test_files_joined_end_to_end():
    table = parse(CLEAN + BODY * 2 + CLEAN)
    assert (table.names, table.n_rows) == (tuple(CELLS), 20)


def test_a_case_that_spells_the_names_is_kept():
    assert parse("A,B,C\na,b,c\n" + "b,b,a\nc,a,c\n" * 10).n_rows == 21


def test_equal_names_become_distinct():
    assert parse("q,q,q (2)\n1,2,3\n").names == ("q", "q (2)_", "q (2)")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (CLEAN.replace("Oslo,?,yes", "Oslo,yes"), 4),
        (CLEAN.replace("1.5", "1,5"), 2),
        ("a,b,c\n1,2\n3,4\n", 2),
        ("a,b\nx\n1,2\n3,4\n", 2),
        ("a,b\n1,2,3\n1,4,5\n", 2),
        ('a,b\n"two\nlines",1\n\nx\n', 5),
        ("sep=;\na;b\n1;2\n3\n", 4),
        ("a,b,c\nx,1,\ny,2,z\nSmith, J,3,\n", 4),
        (CLEAN + BODY * 200 + "Oslo,3\n", 1007),
        (CLEAN.replace("?,yes", '?,"yes'), 4),
    ],
    ids=range(10),
)
def test_a_ragged_row_is_refused_with_its_line(text, line):
    with pytest.raises(InputError, match=f"Line {line:,} "):
        parse(text)


def test_blank_rows_are_cases_only_where_blank_is_the_marker():
    blank = parse("a,b\nx,1\n,\ny,\nx,2\n,\n")
    assert blank.n_rows == 5
    assert "Counted 2 blank rows" in blank.doubts[0].sentence
    marked = parse("a,b\nx,1\n,\ny,?\nx,2\n")
    assert marked.n_rows == 3
    assert "Skipped 1 blank row" in marked.doubts[0].sentence
    assert parse("a,b\nx,1\n,\ny,?\nx,2\n", **marked.doubts[0].answers[0].change).n_rows == 4
    assert parse("a,b\nx,1\n,\ny,\nx,2\n,\n", blank_rows=False).n_rows == 3


def test_padding_and_regular_spacers_are_no_cases():
    assert parse("a,b\nx,1\n,\ny,\nx,2\n" + ",\n" * 50).n_rows == 4
    assert parse("a,b\n" + "x,1\ny,2\n,\n" * 20).n_rows == 40
    assert parse("id,b\n0,\n,\n" + "".join(f"{row},x\n" for row in range(1, 9))).n_rows == 9


def test_a_row_of_markers_is_a_case_even_at_the_ends():
    assert cells("a,b\n?,?\nx,1\nNA,NA\n") == {"a": [None, "x", None], "b": [None, 1, None]}


def test_one_column():
    assert cells("smokes\nyes\n\nno\nyes\n\n") == {"smokes": ["yes", None, "no", "yes"]}
    assert cells("dose\n{low|mid}\n{low|mid}\nlow\n")["dose"] == ["{low|mid}", "{low|mid}", "low"]


def picture():
    file = io.BytesIO()
    Image.effect_noise((40, 40), 50).save(file, "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"a,b,c\n", "no rows"),
        (b"a,b,c\n,,\n", "no rows"),
        (picture(), "not a table"),
        (b'[{"a": 1, "b": 2}]', "not a table"),
        (b"PK\x03\x04 cut short", "Excel"),
        (",".join(["a"] * 10_001).encode(), "limit of 10,000"),
    ],
    ids=range(8),
)
def test_a_file_without_a_table_gets_a_message(data, message):
    with pytest.raises(InputError, match=message):
        parse(data)


def test_a_large_file_is_refused_by_its_size(tmp_path):
    path = tmp_path / "large.csv"
    with path.open("wb") as file:
        file.truncate(sheet.MAX_BYTES + 1)
    with pytest.raises(InputError, match="200 MB"):
        read_table(path)


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="Can't open"):
            read_table(path)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("ab1.,;\t\n\r\"' ?{|}é", max_size=40))
def test_any_text_gives_a_table_or_a_message(text):
    try:
        table = parse(text)
    except InputError:
        return
    assert table.to_frame().shape == (table.n_rows, len(set(table.names)))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.tuples(*[st.sampled_from(["x;y", 'a "b"', "c,d", "e\nf", None])] * 3), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_pandas_writes_comes_back(rows, separator):
    frame = pd.DataFrame(rows, columns=["one", "two", "three"], dtype=object)
    assert cells(frame.to_csv(index=False, sep=separator, na_rep="NA")) == frame.to_dict("list")


def test_a_quote_inside_a_cell_of_a_tsv():
    text = 'a\tb\n"Big" one\t"NA"\n5" disk\ty\n"Big" one\ty\n'
    assert cells(text) == {"a": ['"Big" one', '5" disk', '"Big" one'], "b": [None, "y", "y"]}


def test_the_separator_can_be_stated():
    assert cells("a;b,c\n1;2,3\n", separator=",") == {"a;b": ["1;2"], "c": [3]}


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Łódź", "windows-1250"),
        ("šťastný", "ISO-8859-2"),
        ("София", "cp1251"),
        ("東京", "shift_jis"),
        ("Brühl", "mac-roman"),
        ("Brühl", "utf-16-le"),
        ("Brühl", "utf-8-sig"),
    ],
)
def test_a_stated_encoding(word, encoding):
    table = parse(f"town,n\n{word},1\n{word},2\n".encode(encoding), encoding=encoding)
    assert table.to_frame()["town"].tolist() == [word, word]
    assert not table.doubts
    assert len(table.notes) == (encoding != "utf-8-sig")


def test_a_guessed_code_page_is_a_doubt_with_an_example():
    data = "town,n\nŁódź,1\nŁódź,2\n".encode("cp1250")
    (doubt,) = parse(data).doubts
    assert "Windows-1252: “£ódŸ”" in doubt.sentence
    assert cells(data, **doubt.answers[0].change)["town"] == ["Łódź"] * 2


@pytest.mark.parametrize("encoding", [None, "utf-8", "klingon"])
def test_a_wrong_encoding_is_named_as_the_cause(encoding):
    with pytest.raises(InputError, match="encoding"):
        parse("town,n\nšťastný,1\n".encode("cp1250"), encoding=encoding)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("a1≤€£Łяé漢 ,\n", min_size=1, max_size=12))
def test_utf8_is_never_taken_for_a_code_page(text):
    assert decode(text.encode()) == (text, "utf-8")
