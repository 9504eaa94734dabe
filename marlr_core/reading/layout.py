"""Where the table starts in a sheet of text, and whether its first row holds the names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from marlr_core.reading.markers import is_marker, might_be_marker
from marlr_core.reading.numbers import is_figure

Row = list[str]

HEAD_ROWS = 400
_LONGEST_PREAMBLE = 30
_COLUMNS_JUDGED = 40
_STRAY_WORDS = 4

# What one cell says about its row: above zero for a name, below for a value.
_WORD_OVER_FIGURES = 5
_NEW_AMONG_REPEATS = 3
_NEW_AMONG_UNIQUES = 1
_SEEN_BELOW = -3
_FIGURE_OVER_FIGURES = -4


@dataclass(frozen=True)
class Layout:
    """Positions in the sheet's first rows. Without a header, `top` equals `first_case`."""

    top: int
    first_case: int

    @property
    def has_header(self) -> bool:
        return self.top < self.first_case


def find_layout(head: Sequence[Row], header: bool | None) -> Layout:
    """Judge the first rows, whose cells are stripped. `header` overrules the guess."""
    filled = [index for index, row in enumerate(head) if any(row)]
    width = usual_width(head)
    top = next((index for index in filled if not _is_title(head, index, width)), filled[0])
    if header is False:
        return Layout(top, top)

    best, best_score = top, sum(_votes(head, top, width))
    for index in _later_candidates(head, top, width):
        votes = _votes(head, index, width)
        if min(votes, default=-1) < 0 or sum(votes) < 2 * _NEW_AMONG_REPEATS:
            continue  # Rows are only skipped for a header that leaves no doubt.
        if sum(_is_case(head, above, width) for above in range(top, index)) > 1:
            break
        set_off = not any(head[index - 1]) and _WORD_OVER_FIGURES in votes
        if set_off or sum(votes) > best_score:
            best, best_score = index, sum(votes)
    if best_score < 0 and not header:
        return Layout(top, top)
    first_case = best + 1
    while first_case < best + 3 and _describes_columns(head, first_case, width):
        first_case += 1
    return Layout(best, first_case)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in a row; of equally common ones, the largest."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _is_title(head: Sequence[Row], index: int, width: int) -> bool:
    """A lone cell in a wider table, unless it is a value of its column."""
    row = head[index]
    if sum(map(bool, row)) > 1 or max(sum(map(bool, other)) for other in head) == 1:
        return False
    if width == 2 and not row[0]:
        return False  # One named column beside the row names.
    return sum(_votes(head, index, max(width, 3))) > 0


def _later_candidates(head: Sequence[Row], top: int, width: int) -> list[int]:
    """The first full row, and those that follow a gap: export details end so."""
    window = range(top, min(top + _LONGEST_PREAMBLE, len(head) - 1))
    fullest = max(
        (index for index in window if len(head[index]) == width),
        key=lambda index: sum(map(bool, head[index][1:])),
        default=top,
    )
    after_gap = [b for a, b in pairwise(window) if not any(head[a]) and any(head[b])]
    return sorted({fullest, *after_gap[:3]} - {top})


def _is_case(head: Sequence[Row], index: int, width: int) -> bool:
    """Like data, and not like an export detail: a label and its value in a wider table."""
    row = head[index]
    is_detail = width > 2 and not any(row[2:])
    return len(row) == width and not is_detail and min(_votes(head, index, width), default=0) < 0


def _describes_columns(head: Sequence[Row], index: int, width: int) -> bool:
    """A row of units or question texts under the names."""
    if index + 3 > len(head) or len(head[index]) != width:
        return False
    votes, cells = _votes(head, index, width), list(filter(None, head[index]))
    dashes = cells.count("-")  # Stands for "no unit", if no case has it.
    if min(votes, default=-1) < 0 or votes.count(0) > dashes:
        return False
    if sum(cell.endswith("?") or "ImportId" in cell for cell in cells) >= 2:
        return True
    has_readings = any(re.search("[0-9]", cell) and len(cell) < 12 for cell in cells)  # <5, 30ish
    return not has_readings and votes.count(_WORD_OVER_FIGURES) + dashes >= min(2, len(votes))


def _votes(head: Sequence[Row], index: int, width: int) -> list[int]:
    row = head[index]
    below = [other for other in head[index + 1 :] if any(other)]
    # Files joined end to end repeat their header. Two words can as well be a repeated case.
    if width > 2 and below.count(row) * 10 < len(below):
        below = [other for other in below if other != row]
    if len(row) == width - 1 > 1 and any(any(other[width - 1 :]) for other in below):
        row = ["", *row]  # R writes no name over its row names.
    votes = [
        _vote(cell, [other[place] for other in below if place < len(other)])
        for place, cell in enumerate(row[:_COLUMNS_JUDGED])
        if cell
    ]
    if _counts_upwards(row, below):
        return [_NEW_AMONG_REPEATS] * len(votes)
    if _WORD_OVER_FIGURES in votes and len(set(row)) > len(row) / 2:
        # Beside such a word, numbers are names too: id, 1, 2, 3.
        return [0 if vote == _FIGURE_OVER_FIGURES else vote for vote in votes]
    return votes


def _vote(cell: str, column: Sequence[str]) -> int:
    values = [value for value in column if not is_marker(value)]
    over_figures = sum(map(is_figure, values)) * 2 > len(values)
    if is_figure(cell) and (over_figures or not values):
        return _FIGURE_OVER_FIGURES
    if cell in values or is_marker(cell) or re.fullmatch(r"\{.*\|.*\}", cell):
        return _SEEN_BELOW
    if might_be_marker(cell):
        return 0
    if over_figures and len({value for value in values if not is_figure(value)}) <= _STRAY_WORDS:
        return _WORD_OVER_FIGURES
    return _NEW_AMONG_REPEATS if len(set(values)) * 3 <= len(values) * 2 else _NEW_AMONG_UNIQUES


def _counts_upwards(row: Row, below: Sequence[Row]) -> bool:
    """Names such as 2019, 2020, 2021, or the 0, 1, 2 that pandas gives unnamed columns."""
    numbered = {place: cell for place, cell in enumerate(row) if cell.isdecimal() and len(cell) < 5}
    numbers = [int(cell) for cell in numbered.values()]
    if len(numbers) < max(2, len(row) - 2) or any(b != a + 1 for a, b in pairwise(numbers)):
        return False
    is_new = any(
        all(other[place : place + 1] != [cell] for other in below)
        for place, cell in numbered.items()
    )
    return is_new and (1900 <= numbers[0] <= 2100 or (numbers[0] == 0 and len(numbers) > 2))
