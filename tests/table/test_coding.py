import numpy as np
import pandas as pd
import pytest

from marlr_core.errors import InputError
from marlr_core.table.coding import encode


def test_cells_become_sets_and_equal_rows_are_grouped():
    frame = pd.DataFrame({"x": ["low", "{low | mid}", None, "{mid|low}", "high", "{high|low|mid}"]})
    table = encode(frame)
    assert table.levels == (("high", "low", "mid"),)
    assert table.masks.ravel().tolist() == [0b001, 0b010, 0b110, 0b111]
    assert table.counts.tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize("dtype", ["float64", "Int64", "category", "object", "Float32"])
def test_any_dtype_gives_the_same_table(dtype):
    table = encode(pd.DataFrame({"x": pd.Series([2, 1, None, 2]).astype(dtype)}))
    assert table.levels == (("1", "2"),)
    assert table.counts.tolist() == [1, 2, 1]


def test_levels_that_no_case_shows_are_not_levels():
    frame = pd.DataFrame({"x": pd.Categorical(list("bac"), list("dcba")), "n": [2, 3, 0]})
    assert encode(frame, "n").levels == (("b", "a"),)


def test_booleans_match_a_networks_upper_case_levels():
    table = encode(pd.DataFrame({"x": [True, False, False]}), levels={"x": ("TRUE", "FALSE")})
    assert table.counts.tolist() == [1, 2]


def test_rows_of_a_wide_table_stay_apart():
    cells = np.random.default_rng(0).integers(5, size=(50, 100))
    cells[1:25, :-1] = cells[0, :-1]
    assert len(encode(pd.DataFrame(cells)).counts) == len(np.unique(cells, axis=0))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        ([[1]], {}, "must be a pandas DataFrame"),
        (pd.DataFrame({"x": []}), {}, "no cases"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), {}, "2 columns are named '1'"),
        (pd.DataFrame({"x": [1]}), {"counts": "n"}, "no column 'n'"),
        (pd.DataFrame({"n": [1]}), {"counts": "n"}, "no columns"),
        (pd.DataFrame({"x": [1, 2], "n": [1, -1]}), {"counts": "n"}, "row 2 of 'n' holds '-1'"),
        (pd.DataFrame({"x": [1, 2], "n": ["1", None]}), {"counts": "n"}, "row 2 of 'n'"),
        (pd.DataFrame({"x": range(65)}), {}, "65 levels, and the limit is 64"),
        (pd.DataFrame([range(101)]), {}, "101 columns, and the limit is 100"),
        (pd.DataFrame({"x": [[1], [2]]}), {}, "holds lists"),
        (pd.DataFrame({"x": ["c"]}), {"levels": {"x": ("a", "b")}}, "'c', a level that the net"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(frame, options, message):
    with pytest.raises(InputError, match=message):
        encode(frame, **options)
