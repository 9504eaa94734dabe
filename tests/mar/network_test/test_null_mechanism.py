from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import marlr_core as marlr
from marlr_core.likelihood.face_value import fit_em
from marlr_core.likelihood.ratio import compute_ratio
from marlr_core.mar.network_test.null_mechanism import fit_null_mechanism
from marlr_core.mar.network_test.null_sampler import NullSampler
from marlr_core.networks.network import Structure
from tests.frames import encode


def coarsened_at_random(n, rng):
    """A's holes depend on B where B is recorded, and C is often known only as {x|y}."""
    frame = pd.DataFrame(rng.choice(list("xyz"), (n, 3)), columns=list("ABC"))
    frame["B"] = frame["B"].mask(rng.random(n) < 0.4)
    frame["A"] = frame["A"].mask(rng.random(n) < np.where(frame["B"] == "x", 0.6, 0.05))
    blurred = (frame["C"] != "z") & (rng.random(n) < np.where(frame["B"] == "y", 0.7, 0.1))
    return frame.assign(C=frame["C"].mask(blurred, "{x|y}"))


@pytest.mark.parametrize("order", list(permutations("ABC"))[::2])
def test_the_null_mechanism_reproduces_a_car_table(order):
    rng = np.random.default_rng(0)
    table = encode(coarsened_at_random(50_000, rng)[list(order)])
    network = fit_em(table, Structure.from_edges(order, []), rng=0).network
    resample = NullSampler(network, fit_null_mechanism(table)).draw(50_000, rng)
    assert (resample.masks == table.masks).all()
    assert stats.chi2_contingency([resample.counts, table.counts]).pvalue > 0.001


@pytest.mark.parametrize(("n", "draws"), [(1, 3000), (7, 500), (10**7, 1)])
def test_single_cases_and_huge_counts_are_drawn_from_one_distribution(n, draws):
    rows = [(0, 0, 30), (0, 1, 10), (0, None, 10), (1, 0, 5), (1, 1, 15), (1, None, 30)]
    frame = pd.DataFrame(rows, columns=["A", "B", "n"], dtype="Int64")
    table = encode(frame.assign(n=100 * frame["n"]), "n")
    # A saturated network and this mechanism reproduce the table's shares exactly.
    network = compute_ratio(table, Structure.from_edges("AB", ["AB"]), rng=0).em_network
    sampler, rng = NullSampler(network, fit_null_mechanism(table)), np.random.default_rng(0)
    totals = Counter()
    for drawn in (sampler.draw(n, rng) for _ in range(draws)):
        totals.update(dict(zip(map(tuple, drawn.masks), drawn.counts, strict=True)))
    counts = [totals[tuple(row)] for row in table.masks]
    assert stats.chisquare(counts, n * draws * table.shares).pvalue > 0.001


def test_set_valued_cells_are_tested():
    rng = np.random.default_rng(1)
    frame = coarsened_at_random(3000, rng)
    assert marlr.mar_test(frame, "independent", n_resamples=39).verdict == "not-rejected"
    frame["C"] = frame["C"].mask((frame["C"] == "x") & (frame["B"] == "z"), "{x|y}")
    assert marlr.mar_test(frame, "independent", n_resamples=39).verdict == "mar-rejected"
