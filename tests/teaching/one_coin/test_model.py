import numpy as np
import pytest

from marlr_core.teaching.one_coin import model as one_coin
from marlr_core.teaching.one_coin.model import Coin, Tally

TALLY = Tally(heads=30, tails=45, hidden=25)
GRID = np.linspace(0, 1, 101)


@pytest.mark.parametrize(
    ("coin", "limit"),
    [(Coin(0.7, 0.4, 0.4), 0.7), (Coin(0.5, 0.3, 0.9), 0.25), (Coin(0.5, 0.0, 0.9), 0.0)],
)
def test_the_estimate_settles_on_the_limit(coin, limit):
    tosses = one_coin.toss(coin, 100_000, seed=0)
    numbers, estimates = tosses.running_estimate()
    assert coin.limit == pytest.approx(limit)
    assert estimates[-1] == tosses.tally.estimate == pytest.approx(limit, abs=0.01)
    assert numbers[0] == tosses.seen.argmax() + 1


def test_more_tosses_extend_the_same_run():
    short, long = (one_coin.toss(Coin(0.5, 0.8, 0.6), count, seed=3) for count in (10, 1010))
    assert (long.heads[:10] == short.heads).all()
    assert (long.seen[:10] == short.seen).all()


@pytest.mark.parametrize("count", [0, 20])
def test_nothing_seen_gives_no_estimate_and_the_widest_bounds(count):
    coin = Coin(0.5, 0.0, 0.0)
    tally = one_coin.toss(coin, count, seed=0).tally
    assert (coin.limit, tally.estimate, tally.bounds) == (None, None, (0, 1))


def test_the_mcar_likelihood_factors_and_peaks_at_the_shares():
    inside = GRID[1:-1]
    surface = one_coin.mcar_log_likelihood(TALLY, inside[:, None], inside)
    about_heads = 30 * np.log(inside) + 45 * np.log(1 - inside)
    about_holes = 75 * np.log(inside) + 25 * np.log(1 - inside)
    assert surface == pytest.approx(np.add.outer(about_heads, about_holes))
    assert surface.max() == pytest.approx(one_coin.best_log_likelihood(TALLY))
    assert (TALLY.estimate, TALLY.seen_share) == (0.4, 0.75)


@pytest.mark.parametrize(("heads", "see_heads"), [(0.2, 0.9), (0.5, 0.3), (0.8, 0.5)])
def test_the_free_likelihood_is_the_best_over_the_chance_of_seeing_tails(heads, see_heads):
    see_tails = np.linspace(1e-4, 1, 20_000)
    hidden = heads * (1 - see_heads) + (1 - heads) * (1 - see_tails)
    searched = (
        30 * np.log(heads * see_heads) + 45 * np.log((1 - heads) * see_tails) + 25 * np.log(hidden)
    )
    found = one_coin.free_log_likelihood(TALLY, np.array(heads), np.array(see_heads))
    assert found == pytest.approx(searched.max(), abs=1e-5)


def test_the_ridge_is_level_and_ends_at_the_bounds():
    best = one_coin.best_log_likelihood(TALLY)
    assert one_coin.free_log_likelihood(TALLY, *one_coin.ridge(TALLY)) == pytest.approx(best)
    assert TALLY.bounds == (TALLY.completed(0), TALLY.completed(1)) == (0.3, 0.55)
    outside = one_coin.free_log_likelihood(TALLY, np.array([[0.28], [0.57]]), GRID)
    assert outside.max() < best - 0.05
