"""Headers of several rows, numbers as names, and the controls for rows."""

import numpy as np
import pytest

from marlr_core.errors import InputError
from marlr_core.reading.files import ReadOptions, parse_table


def parse(text, **options):
    return parse_table(text.encode(), "file.csv", ReadOptions(**options))


def cases(size, *columns):
    """Rows whose cells are drawn from each column's choices. None stands for a running number."""
    rng = np.random.default_rng(size)
    return "".join(
        ",".join(str(rng.choice(own) if own else 500 + row) for own in columns) + "\n"
        for row in range(size)
    )


LIKE, YES = ["good", "bad", ""], ["yes", "no"]


@pytest.mark.parametrize("size", [4, 30, 500])
@pytest.mark.parametrize(
    ("header", "columns", "names"),
    [
        ("ID,Cycle?,Walk?\n,Response,Response", [None, YES, YES], "ID|Cycle?|Walk?"),
        (
            "ID,Rate,,,Cycle?\n,Tea,Coffee,Milk,Response",
            [None, LIKE, LIKE, LIKE, YES],
            "ID|Rate: Tea|Rate: Coffee|Rate: Milk|Cycle?",
        ),
        (
            "ID,Owns,,Age\n,Car,Bike,Open-Ended Response",
            [None, ["Car", ""], ["Bike", ""], [30, 40, 50]],
            "ID|Owns: Car|Owns: Bike|Age",
        ),
        (
            "Wave 2\n\nid,Pre,,Post,\n,pulse,pain,pulse,pain",
            [None, *[range(60, 90)] * 4],
            "id|Pre: pulse|Pre: pain|Post: pulse|Post: pain",
        ),
        (
            "StartDate,Progress,Q1\nStart Date,Progress,Your town",
            [["2024-01-02"], [100, 50], ["Oslo", "Bern"]],
            "StartDate|Progress|Q1",
        ),
    ],
    ids=["answers", "grid", "ticked boxes", "groups", "repeated names"],
)
def test_a_second_header_row_is_no_case(header, columns, names, size):
    table = parse(f"{header}\n{cases(size, *columns)}")
    assert ("|".join(table.names), table.n_rows) == (names, size)


def test_a_row_that_is_only_unlikely_is_a_doubt():
    text = "q1,q2\nSmoking,Drinking\n" + cases(100, YES, YES)
    table = parse(text)
    assert table.n_rows == 100
    assert parse(text, **table.doubts[0].answers[0].change).n_rows == 101


@pytest.mark.parametrize("first", [",yes,no", "7,maybe,no", ",maybe,", "7,,"])
def test_a_first_case_with_gaps_or_a_rare_answer_is_kept(first):
    assert parse(f"id,a,b\n{first}\n" + cases(200, range(9), YES, [*YES, ""])).n_rows == 201


@pytest.mark.parametrize(
    "header",
    [
        "land,code,unit,1990,2000,2005",
        "land,code,unit,2021,2020,2019",
        "land,code,unit,1/22/20,1/23/20,1/24/20",
        "land,code,unit,2020",
    ],
)
def test_years_and_dates_are_names(header):
    figures = [[*range(40), "", ":"]] * (header.count(",") - 2)
    table = parse(f"{header}\n" + cases(30, ["Peru", "Chad"], ["A", "B"], ["kg"], *figures))
    assert (",".join(table.names), table.n_rows) == (header, 30)


def test_years_over_years_are_data():
    assert parse("Ann,2001,2002\n" + cases(30, ["Bo"], *[range(1990, 2020)] * 2)).n_rows == 31


ROWS = 'A "broken; title\nx;y\n\na,b\nkg,cm\n1,2\n3,4\nsubtotal\n5,6\nTotal,12\n'


def test_rows_are_stated_by_their_lines():
    table = parse(ROWS, header_row=4, skip_rows=(8,))
    assert table.to_frame().to_dict("list") == {"a": [1, 3, 5], "b": [2, 4, 6]}
    kept = parse(ROWS, header_row=4, skip_rows=(8,), keep_rows=(5, 10))
    assert kept.to_frame()["a"].tolist() == ["kg", "1", "3", "5", "Total"]


@pytest.mark.parametrize("row", [3, 99, 10**12])
def test_a_header_row_that_is_not_there(row):
    with pytest.raises(InputError, match=f"Row {row:,} can't hold the names"):
        parse("a,b\n1,2\n\n3,4\n", header_row=row)
