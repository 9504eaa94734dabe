"""The one path from a file's bytes and the analyst's choices to a result."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

from marlr_core.analysis.choices import Choices
from marlr_core.diagnosis.diagnose import Diagnosis, diagnose
from marlr_core.estimates.answer import Answer
from marlr_core.estimates.network import network_answers
from marlr_core.estimates.prepared import Prepared, prepare
from marlr_core.mar.claim_test.test import claim_test
from marlr_core.mar.network_test.power import RejectionRate
from marlr_core.mar.relaxing import relaxation
from marlr_core.mar.test import MarTest, estimate_power, run_mar_test
from marlr_core.parallel import Progress, root_seed
from marlr_core.reading.contents import Contents
from marlr_core.reading.files import parse_table
from marlr_core.table.table import Table, check_width

# Estimates come with 95% intervals, whatever the level of the test.
_ESTIMATE_ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class Source:
    """A file held in memory. `path` is what the command line calls it."""

    path: str
    data: bytes = field(repr=False)
    credit: str = ""

    @property
    def name(self) -> str:
        return PurePath(self.path).name

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


@dataclass(frozen=True, eq=False)
class Analysis:
    source: Source
    choices: Choices
    contents: Contents
    result: MarTest
    power: RejectionRate | None
    answer: Answer | None

    @property
    def diagnosis(self) -> Diagnosis:
        return self.result.diagnosis

    @property
    def table(self) -> Table:
        return self.diagnosis.table


def analyse(source: Source, choices: Choices, progress: Progress | None = None) -> Analysis:
    """Take every step. The page takes the same ones singly, and remembers each."""
    contents = read(source, choices)
    diagnosis = describe(contents, choices)
    if choices.group_by is not None:
        diagnosis.rates(choices.group_by)
    # Before the test, so that a slip in the question shows at once.
    prepared = impute(diagnosis.table, choices, progress)
    result = run_test(diagnosis, choices, progress)
    relaxation(result, progress)  # The reports need it, and show no progress.
    power = measure_power(result, choices, progress)
    answer = answer_from(prepared, choices, progress) if prepared else None
    return Analysis(source, choices, contents, result, power, answer)


def read(source: Source, choices: Choices) -> Contents:
    is_narrowed = choices.table.get("only") or choices.table.get("leave_out")
    return parse_table(
        source.data, source.name, choices.reading, None if is_narrowed else check_width
    )


def describe(contents: Contents, choices: Choices) -> Diagnosis:
    """The table, with a diagnosis whose parts are worked out on use."""
    table = Table(contents.to_frame(), **choices.table)
    table.check_cases()
    return diagnose(table, alpha=choices.alpha, rng=choices.seed)


def run_test(diagnosis: Diagnosis, choices: Choices, progress: Progress | None) -> MarTest:
    return run_mar_test(
        diagnosis.table,
        choices.claims or choices.model,
        n_resamples=choices.resamples,
        alpha=choices.alpha,
        rng=choices.seed,
        progress=progress,
        diagnosis=diagnosis,
    )


def measure_power(
    result: MarTest, choices: Choices, progress: Progress | None
) -> RejectionRate | None:
    return estimate_power(result, rng=choices.seed, progress=progress) if choices.power else None


def impute(table: Table, choices: Choices, progress: Progress | None) -> Prepared | None:
    """The costly part of the estimate. It holds for any shift and threshold."""
    if choices.estimand is None:
        return None
    return prepare(table, choices.estimand, root_seed(choices.seed), progress)


def answer_from(prepared: Prepared, choices: Choices, progress: Progress | None) -> Answer:
    """With the rows that the claim or the stated network adds. `Answer.at` moves the shift."""
    assert choices.estimand is not None
    table, claim, seed = prepared.target.table, choices.outcome_claim, choices.seed
    tested = None
    if claim:
        tested = claim_test(table, claim, alpha=_ESTIMATE_ALPHA, seed=seed, progress=progress)
    network = network_answers(prepared, choices.model, seed, progress)
    return Answer(prepared, choices.estimand, tested, network)
