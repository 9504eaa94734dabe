"""What must hold of LR for any table."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import marlr_core as marlr

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
MODELS = ["independent", "naive-bayes:A", "[A][B|A][C|B][D|C]", "[A][B][C|A:B][D|C]"]


@st.composite
def tables(draw, holes=(0.05, 0.2, 0.5)):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n = draw(st.sampled_from([1, 5, 60, 400]))
    shared = rng.integers(2, size=n)
    frame = pd.DataFrame(
        {
            name: np.where(rng.random(n) < 0.4, shared, rng.integers(size, size=n))
            for name, size in zip("ABCD", rng.integers(1, 4, size=4), strict=True)
        }
    )
    return frame.mask(rng.random(frame.shape) < draw(st.sampled_from(holes)) * (1 + frame) / 2)


def terms(frame, model, counts=None):
    fit = marlr.likelihood_ratio(frame, model, counts)
    return np.array([fit.lr, fit.lf, fit.ll_fv, fit.ll_sat])


@quick
@given(tables(), st.sampled_from([*MODELS, "tree", "learned"]))
def test_lr_is_the_sum_of_its_terms_and_never_positive(frame, model):
    lr, lf, ll_fv, ll_sat = terms(frame, model)
    assert lr <= 0
    assert lr == pytest.approx(lf + ll_fv - ll_sat, abs=1e-12)


@quick
@given(tables(holes=[0]), st.sampled_from(MODELS))
def test_lr_is_zero_for_complete_data(frame, model):
    assert terms(frame, model)[:2] == pytest.approx([0, 0], abs=1e-9)


@quick
@given(tables())
def test_lr_is_zero_for_a_saturated_model(frame):
    assert terms(frame, "saturated")[0] == pytest.approx(0, abs=1e-10)


@quick
@given(tables(), st.sampled_from(MODELS))
def test_row_order_and_counts_change_nothing(frame, model):
    expected = terms(frame, model)
    counted = frame.value_counts(dropna=False).reset_index()
    assert (terms(frame.sample(frac=1, random_state=0), model) == expected).all()
    assert (terms(counted, model, "count") == expected).all()


@quick
@given(tables(holes=(0.05, 0.2)), st.sampled_from(MODELS))
def test_column_order_and_labels_change_nothing(frame, model):
    expected = terms(frame, model)
    relabelled = frame.map(lambda value: "zxy"[int(value)], na_action="ignore")
    assert terms(frame[list("DBAC")], model) == pytest.approx(expected, abs=1e-6)
    assert terms(relabelled, model) == pytest.approx(expected, abs=1e-6)


def test_a_constant_column_changes_nothing():
    frame = marlr.simulate("cancer", n=500, rng=1)
    with_constant = frame.assign(same="x")
    assert terms(with_constant, "independent") == pytest.approx(
        terms(frame, "independent"), abs=1e-6
    )


def test_wholly_missing_rows_only_dilute_the_face_value_likelihood():
    frame = marlr.simulate("cancer", n=500, rng=1)
    padded = frame.reindex(range(625))
    assert terms(padded, "cancer")[2] == pytest.approx(0.8 * terms(frame, "cancer")[2], abs=1e-7)


def test_a_wholly_missing_parent_is_fitted_as_a_hidden_class():
    # Two classes explain these two patterns fully. The uniform start is a saddle at 3 · log ½.
    frame = pd.DataFrame({"H": None, "A": [0, 1], "B": [0, 1], "C": [0, 1]})
    assert terms(frame, "naive-bayes:H")[2] == pytest.approx(np.log(0.5), abs=1e-6)


def test_a_level_never_seen_is_open_only_to_the_saturated_mechanism():
    frame = marlr.simulate("asia", n=300, sigma=0, rng=3)
    fit = marlr.likelihood_ratio(frame.assign(asia=frame["asia"].replace("yes", "no")), "asia")
    assert fit.em_network.levels[0] == ("yes", "no")
    assert fit.em_network.tables[0][0] < 1e-4
    assert fit.lr < 0


def test_a_rare_row_of_a_hundred_columns_does_not_underflow():
    frame = pd.DataFrame([[0] * 100, [1] * 100]).assign(n=[99_999, 1])
    expected = 100 * (0.99999 * np.log(0.99999) + 1e-5 * np.log(1e-5))
    assert terms(frame, "independent", "n")[2] == pytest.approx(expected, rel=1e-7)


def test_all_64_levels_of_a_column_work():
    frame = pd.DataFrame({"A": [*range(64), None], "B": [0, 1] * 32 + [0]})
    expected = 64 / 65 * np.log(1 / 64) + 33 / 65 * np.log(33 / 65) + 32 / 65 * np.log(32 / 65)
    assert terms(frame, "independent")[2] == pytest.approx(expected, abs=1e-7)


def test_a_model_too_large_to_hold_is_refused():
    frame = pd.DataFrame(np.arange(100).reshape(10, 10))
    with pytest.raises(marlr.InputError, match="limit is 2,000,000"):
        marlr.likelihood_ratio(frame, "saturated")
