from itertools import product

import numpy as np
import pytest

from marlr_core.teaching.xray.model import Clinic


def test_recording_the_swelling_removes_the_bias():
    broken, whole = 180 * 0.9 + 20 * 0.1, 120 * 0.9 + 680 * 0.1
    assert Clinic(0.9, 0.1, recorded=False).estimate() == pytest.approx(broken / (broken + whole))
    assert Clinic(0.9, 0.1, recorded=True).estimate() == pytest.approx(0.2)


def test_the_graph_says_mar_just_when_a_fracture_does_not_change_the_chance_of_an_xray():
    for settings in product([0, 0.3, 1], [0, 0.3, 1], [False, True]):
        clinic = Clinic(*settings)
        assert clinic.is_mar == all(np.isclose(*group.xray_rates) for group in clinic.groups())


def test_a_group_without_xrays_leaves_a_range():
    clinic = Clinic(0.9, 0.0, recorded=True)
    assert clinic.estimate() is None
    assert clinic.estimate_range() == pytest.approx((0.18, 0.88))
