"""Ever richer models, up to the simplest under which MAR is tenable."""

from collections.abc import Iterator
from dataclasses import replace

from marlr_core.networks.network import Structure
from marlr_core.significance.learning import LearnedKind, learn_structure
from marlr_core.significance.result import MarTestResult, Rung
from marlr_core.significance.trial import Trial
from marlr_core.significance.verdict import Verdict

_LEARNED_RUNGS: tuple[LearnedKind, ...] = ("tree", "learned", "richer")


def climb(trial: Trial) -> MarTestResult:
    """The result at the rung where the climb ends, with all the rungs tried."""
    results = []
    for name, structure in _structures(trial):
        hurry = name != _LEARNED_RUNGS[-1]
        results.append(trial.judge(name, structure, learned=True, hurry=hurry))
        if results[-1].verdict != Verdict.MODEL_MISFIT:
            break
    last = results[-1]
    if 0 < last.n_resamples < trial.n_resamples:
        results[-1] = trial.judge(last.model, last.structure, learned=True)
    return replace(results[-1], ladder=tuple(map(_rung, results)))


def _structures(trial: Trial) -> Iterator[tuple[str, Structure]]:
    """Each rung whose skeleton differs from those below it."""
    yield "independent", Structure.from_edges(trial.observations.names, [])
    tried: list[set[frozenset[str]]] = [set()]
    for kind in _LEARNED_RUNGS:
        if trial.progress:
            trial.progress(f"Learning the {kind} model", 0, 1)
        structure = learn_structure(trial.observations, kind, trial.seed)
        skeleton = set(map(frozenset, structure.edges))
        if skeleton not in tried:
            tried.append(skeleton)
            yield kind, structure


def _rung(result: MarTestResult) -> Rung:
    return Rung(
        model=result.model,
        edges=len(result.structure.edges),
        statistic=result.statistic,
        pvalue=result.pvalue,
        model_pvalue=result.model_pvalue,
        n_resamples=result.n_resamples,
        status=(
            "tenable"
            if result.verdict == Verdict.NOT_REJECTED
            else "untestable"
            if result.verdict == Verdict.UNTESTABLE
            else "conflict"
        ),
    )
