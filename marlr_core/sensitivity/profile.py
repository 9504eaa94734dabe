"""The answers that AI&M allows: those of all the completions that fit the model best.

One run of AI&M stops at an arbitrary one of its optima. To find their extent, the completion is
pulled towards the event, or away from it, and the pull is then let go step by step.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from marlr_core.arrays import Bools, Floats, Indices
from marlr_core.estimates.submodel import submodel
from marlr_core.likelihood.alternation import complete_rows, refit_tables
from marlr_core.likelihood.circuit import Circuit, backward, compile_sets, forward
from marlr_core.likelihood.layout import layout_of
from marlr_core.networks.network import Structure
from marlr_core.parallel import Progress, collect, stream
from marlr_core.sensitivity.estimates import Z_95, Estimate, bounds, wilson
from marlr_core.sensitivity.question import Target, within
from marlr_core.table.observations import Observations

_PULLS = np.geomspace(8, 1e-4, 24)
_RANDOM_STARTS = 4
_MAX_ITERATIONS = 400
# Fits whose deviances, 2N times the divergence, differ by less than this count as equally good.
_TIE = 0.01


class _Point(NamedTuple):
    """A completion: its divergence from the model, its answer, and its share in the condition."""

    divergence: float
    answer: float
    given: float


@dataclass(frozen=True, eq=False)
class _Listing:
    """Every state is a set of the circuit, and `row_starts` cuts `states` into each row's."""

    circuit: Circuit
    shares: Floats
    row_starts: Indices
    states: Indices
    both: Bools
    given: Bools
    tie: float


def aim_estimate(
    observations: Observations,
    structure: Structure,
    model: str,
    target: Target,
    seed: int,
    progress: Progress | None,
) -> Estimate:
    widest = replace(bounds(observations, target), method="AI&M", assumes=f"only {model}")
    part = submodel(observations, structure, target.columns)
    if part is None:
        return replace(widest, assumes="nothing, as these columns have too many levels to fit")
    columns, graph = part
    if len(columns) < len(observations.names):
        widest = replace(widest, assumes=f"only {model} on the {len(columns)} nearest columns")
    saturated = 2 * len(graph.edges) == len(columns) * (len(columns) - 1)
    if saturated or widest.low == widest.high:
        return widest
    listing = _listing(observations, columns, graph, target)
    search = partial(_search, listing, seed)
    paths = collect(search, range(-2, _RANDOM_STARTS), "Searching AI&M's optima", progress)
    points = [point for path in paths for point in path]
    best = min(points)
    ends = [_reach(points, side, _tie(observations.n)) for side in (-1, 1)]
    outer = [_reach(points, side, Z_95**2 / (2 * observations.n)) for side in (-1, 1)]
    # Around a single optimum the ties reach a twentieth as far as the interval does.
    if ends[1] - ends[0] <= (outer[1] - outer[0]) / 10:
        ends = [best.answer, best.answer]
    low, high = np.clip(ends, widest.low, widest.high).tolist()
    # The profile covers what the missing values may be; Wilson adds the sampling of the cases.
    cases = best.given * observations.n
    lowest, highest = np.clip(
        [wilson(outer[0], cases)[0], wilson(outer[1], cases)[1]], *widest.interval
    ).tolist()
    misfit = _contradicted(listing, 2 * observations.n * best.divergence)
    assumes = widest.assumes + (", which the data contradict" if misfit else "")
    return Estimate(widest.method, assumes, low, high, (lowest, highest))


def _contradicted(listing: _Listing, deviance: float) -> bool:
    """Whether even the best completion fails the G² test at 1%, as the true one seldom would."""
    layout = listing.circuit.layout
    free_parameters = layout.offsets[-1] - (len(layout.row_starts) - 1)
    return bool(deviance > chdtri(len(listing.both) - 1 - free_parameters, 0.01))


def _tie(n_cases: float) -> float:
    return float(np.clip(_TIE / (2 * n_cases), 1e-8, 1e-4))


def _listing(
    observations: Observations, columns: list[int], graph: Structure, target: Target
) -> _Listing:
    cardinalities = tuple(observations.cardinalities[index] for index in columns)
    levels = np.indices(cardinalities, dtype=np.uint64).reshape(len(columns), -1).T
    states = np.uint64(1) << levels
    rows, row_of = np.unique(observations.masks[:, columns], axis=0, return_inverse=True)
    members = [np.flatnonzero(within(states, row)) for row in rows]
    return _Listing(
        compile_sets(layout_of(graph, cardinalities), states),
        np.bincount(row_of, observations.shares).astype(np.float64),
        np.cumsum([0, *map(len, members)]).astype(np.uint32),
        np.concatenate(members).astype(np.uint32),
        within(states, target.both[columns]),
        within(states, target.given[columns]),
        _tie(observations.n),
    )


def _search(listing: _Listing, seed: int, task: int) -> list[_Point]:
    """Tasks −2 and −1 pull down and up. The others start at random, for optima that lie apart."""
    layout = listing.circuit.layout
    parameters = layout.uniform() if task < 0 else layout.random(stream(seed, task))
    completion, filled = np.empty(len(listing.states)), np.empty(len(listing.both))
    pulls = _PULLS * (2 * task + 3) if task < 0 else np.zeros(3)
    points: list[_Point] = []
    for pull in (*pulls, 0.0):
        answer = points[-1].answer if points else 0.5
        tilt = pull * (listing.both - answer * listing.given)
        points.append(_settle(listing, tilt, parameters, completion, filled, len(points)))
    return points


def _settle(
    listing: _Listing, tilt: Floats, fitted: Floats, completion: Floats, filled: Floats, stage: int
) -> _Point:
    """Minimise KL(P_c ‖ P_θ) − E_c[tilt], in place: AI&M, with each state's P_θ times exp(tilt)."""
    circuit, factors = listing.circuit, np.exp(tilt)
    program = circuit.steps, circuit.inputs, circuit.roots
    rows = listing.shares, listing.row_starts, listing.states, np.full(len(listing.shares), -1)
    values = circuit.new_values(fitted)
    flows, scaled, masses = np.empty_like(values), np.empty_like(tilt), np.empty_like(tilt)
    last, run = np.inf, 0
    for iteration in range(_MAX_ITERATIONS):
        forward(*program, values, scaled)
        scaled *= factors
        objective = complete_rows(*rows, scaled, completion, filled, masses, stage + iteration)
        if run > 5 and 0 <= last - objective < listing.tie / 1e4:
            break
        run = run + 1 if objective <= last + 1e-13 else 0
        last = objective
        backward(*program, values, masses, flows)
        refit_tables(circuit.layout.row_starts, flows, fitted, values, max(run - 1, 0) / (run + 2))
    given = float(masses @ listing.given)
    return _Point(objective + float(masses @ tilt), float(masses @ listing.both) / given, given)


def _reach(points: list[_Point], side: int, slack: float) -> float:
    """The farthest answer to one side whose divergence is within `slack` of the least."""
    divergences, answers, _ = np.array(points).T
    heights, answers = np.sqrt((divergences - divergences.min()) / slack), side * answers
    inner = np.argmax(np.where(heights <= 1, answers, -np.inf))
    beyond = answers > answers[inner]
    # The root of the excess divergence is nearly linear in the answer.
    parts = (1 - heights[inner]) / (heights[beyond] - heights[inner])
    further = np.max(parts * (answers[beyond] - answers[inner]), initial=0.0)
    return float(side * (answers[inner] + further))
