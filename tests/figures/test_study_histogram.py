import numpy as np
import pytest

from marlr_core.figures.study import Runs, study_histogram


def draw(values, planned):
    mcar = Runs("MCAR", [-0.3, -0.001], 2)
    return study_histogram(
        Runs("now", values, planned), "#000000", mcar=mcar, pinned=None, kappa=None, height=300
    )


@pytest.mark.parametrize("values", [[0.0], [1e-16, -0.3], [-0.05, -0.051, -2.0], [-0.4, -0.8]])
def test_every_value_is_counted_in_the_bar_above_it(values):
    bars, _, mcar = draw(values, len(values)).data
    assert sum(bars.y) == sum(mcar.y) == pytest.approx(100)
    centres = np.array(bars.x)[np.array(bars.y) > 0]
    half_width = (bars.x[1] - bars.x[0]) / 2
    assert all(np.abs(centres - value).min() <= half_width + 1e-12 for value in values)


def test_bars_grow_as_results_arrive():
    assert [sum(draw([-0.01] * done, 20).data[0].y) for done in (0, 5, 20)] == [0, 25, 100]
