import pytest
from scipy import stats

from marlr_core.monte_carlo import binomial_interval


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_binomial_interval_agrees_with_scipy(hits):
    assert binomial_interval(hits, 40) == pytest.approx(stats.binomtest(hits, 40).proportion_ci())
