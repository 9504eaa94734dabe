"""Inference against pgmpy, and against sums over all states."""

from itertools import product

import numpy as np
import pytest
from pgmpy.inference import VariableElimination

from marlr_core.errors import ModelTooLargeError
from marlr_core.likelihood.circuit import (
    compile_sets,
    draw_completions,
)
from marlr_core.likelihood.face_value import probabilities
from marlr_core.likelihood.layout import layout_of
from marlr_core.networks.bundled import load_bundled
from marlr_core.networks.sampling import sample_cases
from marlr_core.table.observations import full_masks


@pytest.mark.parametrize("name", ["asia", "child", "alarm"])
def test_probability_of_a_row_agrees_with_pgmpy(name):
    network, rng = load_bundled(name), np.random.default_rng(0)
    cases = sample_cases(network, 4, rng).T
    hidden = rng.random(cases.shape) < np.array([[0.1], [0.3], [0.5], [0.7]])
    masks = np.where(hidden, full_masks(network.cardinalities), np.uint64(1) << cases)
    inference = VariableElimination(network.to_pgmpy())
    for case, holes, found in zip(cases, hidden, probabilities(network, masks), strict=True):
        expected, evidence = 1.0, {}
        for column in np.flatnonzero(~holes):
            variable = network.names[column]
            expected *= inference.query([variable], evidence, show_progress=False).values[
                case[column]
            ]
            evidence[variable] = network.levels[column][case[column]]
        assert found == pytest.approx(expected, rel=1e-5)


def survey_by_listing(masks):
    network = load_bundled("survey")
    states = np.array(list(product(*map(range, network.cardinalities))))
    joint = np.ones(len(states))
    for child, parents in enumerate(network.structure.parents):
        joint *= network.tables[child][tuple(states[:, [*parents, child]].T)]
    holds = (masks[:, None] >> states.astype(np.uint64) & 1).all(axis=2)
    return network, holds * joint


def test_partial_sets_agree_with_a_sum_over_all_states():
    masks = np.random.default_rng(0).integers(1, [8, 4, 4, 4, 4, 8], (300, 6)).astype(np.uint64)
    network, joint = survey_by_listing(masks)
    assert probabilities(network, masks) == pytest.approx(joint.sum(axis=1), rel=1e-12)


def test_completions_follow_the_posterior():
    masks = np.array([[5, 3, 3, 1, 3, 6]], dtype=np.uint64)
    network, joint = survey_by_listing(masks)
    layout, n = layout_of(network.structure, network.cardinalities), 200_000
    draws = draw_completions(
        compile_sets(layout, masks),
        masks,
        layout.flatten(network),
        np.zeros(n, dtype=np.int64),
        np.random.default_rng(0),
    )
    shares = np.bincount(np.ravel_multi_index(draws, network.cardinalities), minlength=144) / n
    posterior = joint[0] / joint.sum()
    assert (abs(shares - posterior) <= 4.5 * np.sqrt(posterior / n)).all()


def test_inference_past_the_limit_is_refused():
    network = load_bundled("alarm")
    layout = layout_of(network.structure, network.cardinalities)
    with pytest.raises(ModelTooLargeError, match="fewer edges"):
        compile_sets(layout, full_masks(network.cardinalities)[None], max_inputs=1000)
