"""What was read and what was done to it, in plain text for the page, report and terminal."""

from collections.abc import Iterator

import pandas as pd

from marlr_core.analysis.counts import could_be_counts
from marlr_core.analysis.kinds import count_levels
from marlr_core.analysis.preparation import Plan, Prepared, Use
from marlr_core.phrases import counted, quoted

_LEVELS_SHOWN = 12


def overview(prepared: Prepared) -> str:
    table = prepared.table
    sentence = (
        f"Read {counted(table.n_rows, 'row')} and {counted(len(table.columns), 'column')}, with "
        f"{counted(missing_cells(prepared), 'missing cell')}. The test uses "
        f"{counted(len(prepared.tested), 'column')}."
    )
    if prepared.counts is None:
        return sentence
    return (
        f"{sentence} The column {quoted([prepared.counts])} counts the cases: "
        f"{prepared.n_cases:,.0f} in all."
    )


def missing_cells(prepared: Prepared) -> int:
    return sum(sum(column.markers.values()) for column in prepared.table.columns)


def column_table(prepared: Prepared, most: int | None = None) -> pd.DataFrame:
    """A row for each column of the file. "Missing" counts cases, not rows."""
    return pd.DataFrame(
        {
            "Column": plan.name,
            "Use": str(plan.use),
            "Why": plan.reason,
            "Missing": round(prepared.n_cases - plan.column.cases(prepared.weights).sum()),
            "Levels": count_levels(plan.column),
            "Values": _values(plan),
        }
        for plan in prepared.plans[:most]
    )


def cautions(prepared: Prepared) -> list[str]:
    """What may make the verdict one about the wrong table."""
    sentences = [
        f"{quoted([plan.name])} is left out ({plan.reason}), but it predicts which values are "
        f"missing in {quoted(plan.predicts, 3)}. Leaving it out can break MAR, so consider "
        "testing with it, in a few bins if need be."
        for plan in prepared.plans
        if plan.predicts
    ]
    if prepared.counts is None:
        sentences += [
            f"{quoted([plan.name])} is not taken as counts of cases. If it is, say so."
            for plan in prepared.plans
            if could_be_counts(plan.column)
        ]
    return sentences


def recodes(prepared: Prepared, most: int | None = 8) -> list[str]:
    """Every step from the file's cells to the tested ones. A step names at `most` columns."""
    most = most or len(prepared.plans)
    return [*prepared.table.notes, *_cell_recodes(prepared, most), *_column_recodes(prepared, most)]


def _cell_recodes(prepared: Prepared, most: int) -> Iterator[str]:
    columns_with: dict[str, dict[str, int]] = {}
    for column in prepared.table.columns:
        for marker, cells in column.markers.items():
            columns_with.setdefault(marker, {})[column.name] = cells
    for marker, found in columns_with.items():
        yield (
            f"Read {quoted([marker]) if marker else 'a blank'} as missing: "
            f"{counted(sum(found.values()), 'cell')} in {quoted(list(found), most)}."
        )
    for column in prepared.table.columns:
        if column.merged:
            pairs = (f"{quoted([text])} into {quoted([level])}" for text, level in column.merged)
            yield f"In {quoted([column.name])}, merged {', '.join(pairs)}."


def _column_recodes(prepared: Prepared, most: int) -> Iterator[str]:
    left_out: dict[str, list[str]] = {}
    for plan in prepared.plans:
        if plan.use is Use.BINNED:
            bins = plan.column.levels.to_pylist()
            yield f"Binned {quoted([plan.name])} into {quoted(bins, len(bins))}."
        elif plan.use is Use.LEFT_OUT:
            left_out.setdefault(plan.reason, []).append(plan.name)
    for reason, names in left_out.items():
        yield f"Left out {quoted(names, most)}: {reason}."


def _values(plan: Plan) -> str:
    levels = plan.column.levels
    most = _LEVELS_SHOWN if plan.is_tested else 2
    shown = [level[:40] for level in levels[:most].to_pylist()]
    return " · ".join(shown + ["…"] * (len(levels) > most))
