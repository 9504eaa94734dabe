"""Everything that the analyst can choose. The defaults need no knowledge of the file."""

from dataclasses import dataclass, field

from marlr_core.errors import InputError
from marlr_core.networks.models import Model, parse_model
from marlr_core.reading.files import ReadOptions
from marlr_core.sensitivity.question import Question
from marlr_core.table.observations import MAX_LEVELS


@dataclass(frozen=True)
class ColumnChoices:
    """Which columns are tested, and how.

    `bins` applies to the columns that are found to be continuous. `bins_in` and `as_levels`
    overrule what is found. If `only` names columns, the others are left out.
    """

    counts: str | None = None
    find_counts: bool = True
    bins: int = 3
    bins_in: tuple[tuple[str, int], ...] = ()
    as_levels: tuple[str, ...] = ()
    leave_out: tuple[str, ...] = ()
    only: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for bins in (self.bins, *dict(self.bins_in).values()):
            if not 2 <= bins <= MAX_LEVELS:
                raise InputError(f"The number of bins must be from 2 to {MAX_LEVELS}, not {bins}.")
        uses = self.with_stated_use
        if twice := [name for name in uses if uses.count(name) > 1]:
            raise InputError(f"The column {twice[0]!r} is given two different uses. Choose one.")

    @property
    def with_stated_use(self) -> list[str]:
        counts = [] if self.counts is None else [self.counts]
        groups = (counts, dict(self.bins_in), self.as_levels, self.leave_out)
        return [name for group in groups for name in dict.fromkeys(group)]


@dataclass(frozen=True)
class Choices:
    """`model.name` is the text that states the model on the command line."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    columns: ColumnChoices = field(default_factory=ColumnChoices)
    model: Model = field(default_factory=lambda: parse_model("auto"))
    resamples: int = 199
    alpha: float = 0.05
    seed: int = 0
    power: bool = False
    question: Question | None = None
    group_by: str | None = None
