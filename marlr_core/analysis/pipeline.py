"""The one path from a file's bytes and the analyst's choices to a result."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

from marlr_core.analysis.choices import Choices
from marlr_core.analysis.preparation import Prepared, prepare
from marlr_core.mar.network_test.power import RejectionRate
from marlr_core.mar.test import MarTest, estimate_power, run_mar_test
from marlr_core.parallel import Progress
from marlr_core.reading.files import Contents, check_columns, parse_table
from marlr_core.sensitivity.assess import assess
from marlr_core.sensitivity.result import Sensitivity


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
    prepared: Prepared
    result: MarTest
    power: RejectionRate | None
    sensitivity: Sensitivity | None


def analyse(source: Source, choices: Choices, progress: Progress | None = None) -> Analysis:
    """Take every step. The page takes the same ones singly, and remembers each."""
    prepared = prepare(read(source, choices), choices.columns, choices.model)
    if choices.group_by is not None:
        check_columns([choices.group_by], prepared.tested, "test")
    sensitivity = None
    if choices.question is not None:  # First, so that a slip in the question shows at once.
        sensitivity = assess(
            prepared.frame,
            choices.question,
            choices.model,
            prepared.counts,
            rng=choices.seed,
            progress=progress,
        )
    result = run_test(prepared, choices, progress)
    strength = measure_power(result, choices, progress)
    return Analysis(source, choices, prepared, result, strength, sensitivity)


def read(source: Source, choices: Choices) -> Contents:
    return parse_table(source.data, source.name, choices.reading)


def run_test(prepared: Prepared, choices: Choices, progress: Progress | None) -> MarTest:
    return run_mar_test(
        prepared.frame,
        choices.model,
        prepared.counts,
        n_resamples=choices.resamples,
        alpha=choices.alpha,
        rng=choices.seed,
        progress=progress,
    )


def measure_power(
    result: MarTest, choices: Choices, progress: Progress | None
) -> RejectionRate | None:
    return estimate_power(result, rng=choices.seed, progress=progress) if choices.power else None
