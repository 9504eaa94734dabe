import numpy as np
import pandas as pd
import pytest

from marlr_core.diagnosis.patterns import find_patterns, missing_rates, most_telling_column
from marlr_core.errors import InputError
from marlr_core.figures.missingness import combinations_figure, pattern_matrix, rates_figure


@pytest.fixture(scope="module")
def wide():
    """100 columns. Where q7 is 1, the columns from q60 on go missing far more often."""
    rng = np.random.default_rng(0)
    values = rng.integers(3, size=(1500, 100)).astype(float)
    chance = np.where((values[:, [7]] == 1) & (np.arange(100) >= 60), 0.1, 0.005)
    values[rng.random(values.shape) < chance] = np.nan
    frame = pd.DataFrame(values).add_prefix("q")
    return frame.assign(n=rng.integers(4, size=len(frame)))


def repeated(frame):
    return frame.loc[frame.index.repeat(frame["n"])].drop(columns="n")


def test_patterns_with_counts_equal_pandas_on_repeated_rows(wide):
    patterns = find_patterns(wide, "n")
    missing = repeated(wide).isna()
    expected = pd.Series(map(tuple, missing.to_numpy())).value_counts().to_dict()
    assert dict(zip(map(tuple, patterns.missing), patterns.cases, strict=True)) == expected
    assert (np.diff(patterns.cases) <= 0).all()
    np.testing.assert_allclose(patterns.rates(), missing.mean())


def test_rates_equal_pandas_groups(wide):
    rates, cases = missing_rates(wide, "q7", "n"), repeated(wide)
    expected = cases.isna().groupby(cases["q7"].to_numpy(), dropna=False).mean()
    assert rates.groups == ("0", "1", "2", "(missing)")
    np.testing.assert_allclose(rates.rates, expected[list(rates.columns)].T)
    assert all(int(column[1:]) >= 60 for column in rates.columns[:20])
    assert most_telling_column(wide, "n") == "q7"


def test_a_ticked_box_and_a_set_of_levels_are_incomplete():
    frame = pd.DataFrame({"box": ["x", None, "x", "x"], "size": ["s", "m", "{s|m}", "l"]})
    patterns = find_patterns(frame)
    assert sorted(patterns.commonest()["missing"]) == ["box", "size"]
    assert patterns.sentence.startswith("2 of 4 cases (50.0%) lack something, in 2 patterns.")
    with pytest.raises(InputError, match="'colour'"):
        missing_rates(frame, "colour")


def test_the_matrix_stays_short_and_accounts_for_every_case(wide):
    patterns = find_patterns(wide, "n")
    shown = np.array(pattern_matrix(patterns).data[0].z)
    assert shown.shape == (21, 100)
    cases = np.append(patterns.cases[:20], patterns.cases[20:].sum())
    np.testing.assert_allclose(cases @ shown, sorted(repeated(wide).isna().sum(), reverse=True))


def test_names_stay_text_in_the_figures():
    frame = pd.DataFrame({"<i>$a$": ["<i>", "y", None], "<i>b": [None, "1", "2"]})
    patterns, rates = find_patterns(frame), missing_rates(frame, "<i>$a$")
    for figure in (pattern_matrix(patterns), combinations_figure(patterns), rates_figure(rates)):
        text = str(figure.to_dict())
        assert "&lt;i&gt;" in text and "<i>" not in text and "$" not in text
