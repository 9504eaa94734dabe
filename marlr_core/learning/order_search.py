"""A search over orders of the columns, in which each column picks its parents from earlier ones."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

# For a column and its parents so far: (gain, parent, the column behind that parent) for every
# parent that would raise the score, best first.
Offers: TypeAlias = Callable[[int, tuple[int, ...]], Sequence[tuple[float, int, int]]]

_MAX_PASSES = 6


def search_order(start: Sequence[int], offers: Offers) -> dict[int, tuple[int, ...]]:
    """Each column's parents, keyed in the best order found by moving one column at a time."""
    offers = cache(offers)

    @cache
    def family(column: int, earlier: int) -> tuple[float, tuple[int, ...]]:
        """Forward selection among the columns whose bits are set in `earlier`."""
        score = 0.0
        parents: tuple[int, ...] = ()
        while best := next((o for o in offers(column, parents) if earlier >> o[2] & 1), None):
            score, parents = score + best[0], tuple(sorted((*parents, best[1])))
        return score, parents

    order = list(start)
    for _ in range(_MAX_PASSES):
        before = order.copy()
        for column in before:
            position = order.index(column)
            order.remove(column)
            # The total score with `column` at each place, but for a constant.
            totals, passed, earlier = [family(column, 0)[0]], 0.0, 0
            for other in order:
                passed += family(other, earlier)[0] - family(other, earlier | 1 << column)[0]
                earlier |= 1 << other
                totals.append(passed + family(column, earlier)[0])
            if max(totals) > totals[position] + 1e-6:
                position = totals.index(max(totals))
            order.insert(position, column)
        if order == before:
            break
    return {
        column: family(column, sum(1 << other for other in order[:position]))[1]
        for position, column in enumerate(order)
    }
