"""What the analyst asks for. It imports nothing heavy, since the command's options use it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from math import isfinite
from numbers import Integral, Real
from typing import Any, Self, TypeAlias

from marlr_core.errors import InputError
from marlr_core.phrases import quoted

# Of a column and a level. They join by "or" within a column, and by "and" across columns.
Pairs: TypeAlias = tuple[tuple[str, str], ...]

MAX_IMPUTATIONS = 1000


@dataclass(frozen=True)
class Estimand:
    """`marlr.estimate` explains the fields. `Estimand.of` takes them as a user writes them."""

    outcome: str
    event: Pairs = ()
    above: float | None = None
    by: str | None = None
    contrast: tuple[str, str] | None = None
    adjust: tuple[str, ...] = ()
    among: Pairs = ()
    logistic: bool = False
    limits: tuple[float, float] | None = None
    m: int | None = None
    shift: float | None = None
    shift_in: str | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.event and self.above is not None:
            raise InputError("Ask for the share of a level or above a cut point, not for both.")
        if self.event and self.outcome not in by_column(self.event):
            raise InputError(f"The event names no level of the outcome, {quoted([self.outcome])}.")
        if self.by is None and (self.contrast or self.logistic or self.shift_in is not None):
            raise InputError(
                "A contrast, an odds ratio or a shift in one group needs the column to compare by."
            )
        parts = [*self.outcomes, *([] if self.by is None else [self.by]), *self.adjust]
        if twice := [name for name in parts if parts.count(name) > 1]:
            raise InputError(f"{quoted(twice[:1])} has two parts in this analysis. Choose one.")
        if self.limits and not self.limits[0] < self.limits[1]:
            raise InputError("Give the outcome's limits as the lowest and then the highest value.")
        if self.m is not None:
            check_imputations(self.m, fewest=2)

    @classmethod
    def of(cls, outcome: Any = None, **keywords: Any) -> Self:
        event, among = keywords.pop("event", None), keywords.pop("among", None)
        if unknown := sorted(keywords.keys() - {field.name for field in fields(cls)}):
            raise InputError(f"An estimate takes no argument {quoted(unknown)}.")
        if outcome is None and not (isinstance(event, Mapping) and event):
            raise InputError("Name the outcome: the column whose mean or share you want.")
        outcome = _label(next(iter(event)) if outcome is None else outcome, "outcome")
        if not (among is None or isinstance(among, Mapping)):
            raise InputError(f'among takes a mapping such as {{"sex": "female"}}, not {among!r}.')
        if not (event is None or isinstance(event, Mapping)):
            event = {outcome: event}
        stated = {name: value for name, value in keywords.items() if value is not None}
        for name, value in stated.items():
            if name in ("above", "shift", "threshold"):
                stated[name] = _number(value, name)
            elif name in ("by", "shift_in"):
                stated[name] = _label(value, name)
            elif name == "adjust":
                stated[name] = tuple(dict.fromkeys(_label(v, name) for v in _listed(value)))
            elif name in ("contrast", "limits"):
                if len(pair := _listed(value)) != 2:
                    raise InputError(f"{name} takes two values, not {value!r}.")
                stated[name] = tuple(
                    (_number if name == "limits" else _label)(v, name) for v in pair
                )
        return cls(outcome, _pairs(event, "event"), among=_pairs(among, "among"), **stated)

    def keywords(self) -> dict[str, Any]:
        """`marlr.estimate(table, **keywords)` asks the same."""
        stated: dict[str, Any] = {
            field.name: list(value) if isinstance(value, tuple) else value
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
        }
        for name in stated.keys() & {"event", "among"}:
            levels = by_column(getattr(self, name))
            stated[name] = {c: own[0] if len(own) == 1 else own for c, own in levels.items()}
        if len(self.outcomes) == 1 and self.event:
            stated["event"] = stated["event"][self.outcome]
        return stated

    @property
    def unshifted(self) -> Self:
        """Without what can change at no cost: the key under which to keep the imputations."""
        return replace(self, shift=None, shift_in=None, threshold=None)

    @property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(by_column(self.event)) or (self.outcome,)

    @property
    def columns(self) -> tuple[str, ...]:
        by = () if self.by is None else (self.by,)
        return tuple(dict.fromkeys([*self.outcomes, *by, *by_column(self.among), *self.adjust]))

    @property
    def is_share(self) -> bool:
        return bool(self.event) or self.above is not None

    @property
    def measure(self) -> str:
        """Sure only once a table has filled in the default event and contrast."""
        if self.by is None:
            return "share" if self.is_share else "mean"
        return "odds ratio" if self.logistic else "difference" if self.contrast else "slope"

    @property
    def outcome_text(self) -> str:
        if self.above is not None:
            return f"{self.outcome} above {self.above:.12g}"
        return _in_words(self.event) or self.outcome

    @property
    def text(self) -> str:
        """Such as "the difference in mean weight, A minus B, adjusted for age"."""
        what = f"{'share with' if self.is_share else 'mean'} {self.outcome_text}"
        if self.by is None:
            text = f"the {what}"
        elif self.logistic:
            versus = " against ".join(self.contrast or ()) or f"per unit of {self.by}"
            text = f"the odds ratio of {self.outcome_text}, {versus}"
        elif self.contrast:
            what = f"the {what}" if self.is_share else what
            text = f"the difference in {what}, {' minus '.join(self.contrast)}"
        else:
            text = f"the slope of {f'the {what}' if self.is_share else self.outcome} on {self.by}"
        if self.contrast:
            text += f" ({self.by})"
        if self.adjust and self.by is not None:
            *first, last = self.adjust
            text += f", adjusted for {', '.join(first)}{' and ' * bool(first)}{last}"
        return f"{text}, among cases with {_in_words(self.among)}" if self.among else text


def by_column(pairs: Pairs) -> dict[str, list[str]]:
    levels: dict[str, list[str]] = {}
    for column, level in dict.fromkeys(pairs):
        levels.setdefault(column, []).append(level)
    return levels


def check_imputations(m: object, fewest: int) -> None:
    if not isinstance(m, Integral) or not fewest <= int(m) <= MAX_IMPUTATIONS:
        raise InputError(
            f"The number of imputations must be from {fewest} to {MAX_IMPUTATIONS:,}, not {m!r}."
        )


def _in_words(pairs: Pairs) -> str:
    return " and ".join(f"{c} = {' or '.join(own)}" for c, own in by_column(pairs).items())


def _pairs(levels: Mapping[Any, Any] | None, argument: str) -> Pairs:
    pairs = []
    for column, own in (levels or {}).items():
        if not (own := _listed(own)):
            raise InputError(f"Name at least one level of {quoted([str(column)])}.")
        pairs += [(str(column), _label(level, argument)) for level in own]
    return tuple(dict.fromkeys(pairs))


def _listed(value: Any) -> list[Any]:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _label(value: object, argument: str) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise InputError(f"{argument} takes one name here, not {value!r}.")
    return str(value)


def _number(value: object, argument: str) -> float:
    if not isinstance(value, Real) or not isfinite(value):
        raise InputError(f"{argument} takes a number, not {value!r}.")
    return float(value)
