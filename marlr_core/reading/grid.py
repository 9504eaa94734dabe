"""From the rows of a text file or spreadsheet to named columns of cases."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from marlr_core.arrays import Bools
from marlr_core.errors import InputError
from marlr_core.phrases import counted, quoted
from marlr_core.reading.layout import HEAD_ROWS, Row, find_layout, usual_width
from marlr_core.reading.markers import DEFAULT_MARKERS
from marlr_core.reading.numbers import parse_numbers, shows_decimal_comma
from marlr_core.reading.sheet import RawColumn, Sheet, check_shape

# A row and the line on which it starts.
NumberedRow = tuple[int, Row]

_CELLS_AT_ONCE = 200_000
_LONGEST_FOOTER = 10
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)


def assemble(rows: Iterator[NumberedRow], header: bool | None, markers: Iterable[str]) -> Sheet:
    """Find the table among the rows. `markers` are the user's own spellings of missing."""
    first = next((entry for entry in rows if "".join(entry[1]).strip()), None)
    if first is None:
        raise InputError("The file is empty.")
    check_shape(1, len(first[1]))
    numbered = [first, *islice(rows, HEAD_ROWS)]
    head = [[cell.strip() for cell in row] for _, row in numbered]
    layout = find_layout(head, header)

    notes = []
    for where, skipped in [
        ("above the table", head[: layout.top]),
        (
            "under the names, as a description of the columns",
            head[layout.top + 1 : layout.first_case],
        ),
    ]:
        if texts := [" ".join(filter(None, row)) for row in skipped if any(row)]:
            notes.append(f"Skipped {counted(len(texts), 'line')} {where}: {quoted(texts, 3)}.")

    cases = [row for row in head[layout.first_case :] if any(row)]
    if layout.has_header:
        names = _fit_names(head[layout.top], cases, notes)
    else:
        names = [""] * usual_width(cases)
        notes.append(
            "The first row looks like data, so the columns are named col1, col2 and so on."
        )
    check_shape(1, len(names))

    body = _checked(chain(numbered[layout.first_case :], rows), names, cases, notes)
    columns = _drop_margins(_transpose(body, names), layout.has_header)
    keep = _rows_of_cases(columns, markers, notes)
    if not keep.all():
        columns = [replace(column, codes=column.codes[keep]) for column in columns]
    return Sheet(columns, notes)


def _fit_names(names: Row, cases: Sequence[Row], notes: list[str]) -> Row:
    """Give the header as many cells as the rows have, where the difference has a plain cause."""
    width, named = usual_width(cases), _used_width(names)
    if width <= len(names):
        return names[: max(width, named)]
    if not any(any(row[len(names) :]) for row in cases if len(row) == width):
        return names + [""] * (width - len(names))
    if any(len(row) == len(names) for row in cases):
        return names  # The longer rows are the ragged ones.
    if width == len(names) + 1 and len({row[0] for row in cases}) == len(cases) > 1:
        notes.append("The header is one name short, as R writes it: the first column is row names.")
        return ["rownames", *names]
    return names


def _used_width(row: Row) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def _checked(
    rows: Iterable[NumberedRow], names: Row, sample: Sequence[Row], notes: list[str]
) -> Iterator[Row]:
    """Yield rows of the table's width. A short row is never padded: its cells may have slid."""
    width = len(names)
    used = max(_used_width(names), *(_used_width(row[:width]) for row in sample), 1)
    # Where the last column can be blank, a spare separator may be a comma inside a text.
    spare_is_harmless = all(any(row[used - 1 : used]) for row in sample)
    empty_lines = waiting = 0
    for line, row in rows:
        if len(row) != width:
            if not "".join(row).strip():
                if width > 1:
                    waiting += 1
                    continue
            elif not (spare_is_harmless and _used_width(row) == used):
                raise InputError(
                    f"Line {line:,} has {counted(len(row), 'cell')}, but the table has "
                    f"{counted(width, 'column')}: {quoted([' | '.join(row)])}. Give every row one "
                    "cell per column, and put quotes around a text that holds the separator."
                )
            row = (row + [""] * width)[:width]
        if waiting:
            empty_lines, waiting = empty_lines + waiting, 0
        yield row
    if empty_lines:
        notes.append(f"Skipped {counted(empty_lines, 'empty line')} between the rows.")


def _transpose(rows: Iterator[Row], names: Row) -> list[RawColumn]:
    """Code the rows in batches, so that only one batch is ever held as Python strings."""
    width = len(names)
    pieces: list[list[pa.Array]] = [[] for _ in names]
    at_once = int(np.clip(_CELLS_AT_ONCE // width, 200, 2**15 - 1))
    kind = pa.dictionary(pa.int16(), pa.string())
    while cells := list(chain.from_iterable(islice(rows, at_once))):
        batch = pa.array(cells, pa.string())
        starts = np.arange(0, len(cells), width)
        for place, column in enumerate(pieces):
            column.append(batch.take(starts + place).dictionary_encode().cast(kind))
    return [RawColumn.from_cells(name, pa.chunked_array(pieces.pop(0), kind)) for name in names]


def _drop_margins(columns: list[RawColumn], has_header: bool) -> list[RawColumn]:
    """Drop what trailing separators and spacing leave: columns with no name and no value."""
    used = [bool(column.name) or not _holds(column, [""]).all() for column in columns]
    last = max(place for place, flag in enumerate(used) if flag)
    return [
        column
        for place, column in enumerate(columns)
        if used[place] or (place < last and not has_header)
    ]


def _holds(column: RawColumn, spellings: Iterable[str]) -> Bools:
    wanted = pa.array([text.strip().lower() for text in spellings])
    found = pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(column.texts)), wanted)
    flags: Bools = found.to_numpy(zero_copy_only=False)
    return flags[column.codes]


def _rows_of_cases(columns: Sequence[RawColumn], markers: Iterable[str], notes: list[str]) -> Bools:
    size = len(columns[0].codes)
    explicit = {*DEFAULT_MARKERS, *markers} - {""}
    blanks = np.zeros(size, np.int16)
    for column in columns:
        blanks += _holds(column, [""])
    blank = blanks == len(columns)

    keep: Bools = ~blank
    if repeats := _repeats_of_header(columns):
        keep[repeats] = False
        notes.append(f"Skipped {counted(len(repeats), 'repeat')} of the header.")
    for row in _footer(columns, keep):
        keep[row] = False
        text = " ".join(filter(None, (column.cell(row) for column in columns)))
        notes.append(f"Skipped a total or note below the table: {quoted([text])}.")

    between = blank & np.maximum.accumulate(keep) & np.maximum.accumulate(keep[::-1])[::-1]
    if between.any():
        marked = sum(int(_holds(column, explicit).sum()) for column in columns)
        rows = counted(int(between.sum()), "blank row")
        if blanks[keep].sum() >= max(marked / 3, len(columns) > 1):  # Not just a stray blank.
            keep |= between
            notes.append(
                f"Counted {rows} between the others as wholly missing, "
                "because this file marks missing values with blanks."
            )
        else:
            notes.append(
                f"Skipped {rows} between the others, "
                "because this file does not mark missing values with blanks."
            )
    return keep


def _repeats_of_header(columns: Sequence[RawColumn]) -> list[int]:
    """The rows that hold all the names, provided that no other row holds any."""
    named = [column for column in columns if column.name]
    if len(named) < 3:
        return []
    rows = _holds(named[0], [named[0].name])
    if rows.any() and all((_holds(other, [other.name]) == rows).all() for other in named[1:]):
        return [int(row) for row in np.flatnonzero(rows)]
    return []


def _footer(columns: Sequence[RawColumn], filled: Bools) -> list[int]:
    """The rows at the end that are no cases: notes set off by a gap, and a row of totals."""

    def cells(row: int) -> list[tuple[RawColumn, str]]:
        return [(column, text) for column in columns if (text := column.cell(row))]

    def is_alone(column: RawColumn, row: int) -> bool:
        return int((column.codes == column.codes[row]).sum()) == 1

    rows = [int(row) for row in np.flatnonzero(filled)[1:][-_LONGEST_FOOTER:]]
    footer: list[int] = []
    for place in reversed(range(len(rows))):
        (column, text), *rest = cells(rows[place])
        if rest or len(columns) == 1 or " " not in text or not is_alone(column, rows[place]):
            break
        if not filled[rows[place] - 1]:
            footer = rows[place:]
    if above := rows[: len(rows) - len(footer)]:
        (column, text), *rest = cells(above[-1])
        if _TOTAL.fullmatch(text) and any(_adds_up(other, above[-1]) for other, _ in rest):
            footer.insert(0, above[-1])
    return footer


def _adds_up(column: RawColumn, row: int) -> bool:
    """The word alone is no proof: total can be a level, beside partial."""
    texts = pc.utf8_trim_whitespace(column.texts)
    values = parse_numbers(texts, decimal_comma=bool(shows_decimal_comma([texts])))[column.codes]
    return bool(np.isclose(np.nansum(values[:row]), values[row], rtol=1e-3))
