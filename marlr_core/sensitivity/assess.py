"""From a table and a question to its four answers."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import prod
from typing import Any

import pandas as pd

from marlr_core.arrays import Seed
from marlr_core.errors import InputError
from marlr_core.learning.structural_em import resolve
from marlr_core.networks.models import load_model, parse_model
from marlr_core.networks.network import Structure
from marlr_core.parallel import Progress, root_seed
from marlr_core.sensitivity.estimates import Estimate, bounds, complete_cases
from marlr_core.sensitivity.profile import aim_estimate
from marlr_core.sensitivity.question import Question, target_of
from marlr_core.sensitivity.result import Sensitivity
from marlr_core.sensitivity.tipping import fit_tipping
from marlr_core.table.observations import Observations

_MOST_SATURATED_STATES = 1024
_CASES_PER_STATE = 5
_IN_WORDS = {
    "independent": "the independence model",
    "naive-bayes": "the naive Bayes model",
    "tree": "the learned tree",
    "learned": "the learned model",
    "auto": "the learned model",
    "saturated": "the saturated model",
    "stated": "the stated model",
}


@dataclass(frozen=True, eq=False)
class Basis:
    """What every question about one table and model shares."""

    observations: Observations
    structure: Structure
    model: str
    seed: int


def assess(
    frame: pd.DataFrame,
    question: Question,
    model: Any = "auto",
    counts: Hashable | None = None,
    *,
    rng: Seed = 0,
    progress: Progress | None = None,
) -> Sensitivity:
    """Answer `question` from complete cases, by EM under MAR, by AI&M, and with no assumption.

    "auto" is the saturated model if the table has five cases for each of at most 1,024 states,
    and a learned model otherwise.
    """
    return answer(choose_basis(frame, model, counts, root_seed(rng)), question, progress)


def choose_basis(frame: pd.DataFrame, model: Any, counts: Hashable | None, seed: int) -> Basis:
    chosen = load_model(model)
    if chosen.kind == "auto":
        observations = chosen.encode(frame, counts)
        states = prod(observations.cardinalities)
        if states <= min(_MOST_SATURATED_STATES, observations.n / _CASES_PER_STATE):
            chosen = parse_model("saturated")
    observations, structure = resolve(frame, chosen, counts, seed)
    return Basis(observations, structure, _IN_WORDS[chosen.kind], seed)


def answer(basis: Basis, question: Question, progress: Progress | None = None) -> Sensitivity:
    observations, structure = basis.observations, basis.structure
    target = target_of(question, observations)
    if not target.complete_counts(observations).any():
        raise InputError(
            f"No case records all that is needed for the probability of {question.text}. "
            "Ask about fewer columns, or others."
        )
    tipping = fit_tipping(observations, structure, target, basis.seed, progress)
    under_mar = tipping.at(1)
    return Sensitivity(
        question,
        basis.model,
        complete_cases(observations, target),
        Estimate("EM", f"MAR and {basis.model}", under_mar, under_mar, tipping.interval(1)),
        aim_estimate(observations, structure, basis.model, target, basis.seed, progress),
        bounds(observations, target),
        tipping,
    )
