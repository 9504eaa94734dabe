"""The columns outside an analysis that its imputations should see."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import orth
from scipy.special import fdtrc

from marlr_core.arrays import Floats, Ints
from marlr_core.regression.basis import Terms
from marlr_core.regression.screening import strongest
from marlr_core.table.table import Table
from marlr_core.table.variable import Variable

MOST_AUXILIARIES = 20
FEWEST_RECORDED = 3
# With fewer answers than this for each term, a column that predicts nothing adds real noise.
_ROWS_PER_TERM = 10
# The chance that any useless column gets in through one regression.
_LEVEL = 0.1


def auxiliaries(table: Table, columns: Sequence[str], cases: Ints) -> list[str]:
    """Those that go most with the incomplete ones of `columns`, or with their gaps."""
    incomplete = [own for name in columns if (own := table[name].take(cases)).missing.any()]
    offered = {name for own in incomplete for name in table.predictors(own.name)} - {*columns}
    # It must be known both for some who answered and for some who didn't. A reason for leaving
    # is not, and nor is another measurement at a visit that was missed.
    candidates = [
        candidate
        for candidate in (table[name].take(cases) for name in table.names if name in offered)
        if any(
            (candidate.recorded & own.recorded).sum() >= FEWEST_RECORDED
            and (~candidate.missing & own.missing).any()
            for own in incomplete
        )
    ]
    signs = [sign for own in incomplete for sign in (_gaps(own), *_values(own))]
    candidates = strongest(candidates, signs, MOST_AUXILIARIES)
    if not candidates:
        return []
    rows = min(int(own.recorded.sum()) for own in incomplete)
    used = [name for name in columns if table[name].is_informative]
    terms = {name: Terms.of(table[name], rows) for name in (*used, *(c.name for c in candidates))}
    if rows >= _ROWS_PER_TERM * sum(terms[own.name].width for own in candidates):
        return [own.name for own in candidates]
    series = table.panel.measures.values() if table.panel else ()
    visits = {name for own in series if {*own} & {v.name for v in incomplete} for name in own}
    chosen = [*used, *(own.name for own in candidates if own.name in visits)]
    variables = {name: table[name].take(cases) for name in terms}
    return _forward(variables, terms, chosen, used)[len(used) :]


def with_filters(table: Table, names: Sequence[str], cases: Ints) -> list[str]:
    """`names`, and the columns that decide who was asked them."""
    names = list(dict.fromkeys(names))
    for name in names:
        for condition in table.rules.get(name, ()):
            gate = table[condition.column]
            if gate.name not in names and gate.is_informative and gate.recorded[cases].any():
                names.append(gate.name)
    return names


def _forward(
    variables: dict[str, Variable], terms: dict[str, Terms], chosen: list[str], analysed: list[str]
) -> list[str]:
    """Add columns while one tells more about a chosen incomplete column, or the analysis's gaps.

    A column is left out only if it predicts neither, so little bias can come of that.
    """
    columns = {name: terms[name].columns(own.values) for name, own in variables.items()}
    straight = {name: own[:, : terms[name].straight or None] for name, own in columns.items()}
    while rest := [name for name in variables if name not in chosen]:
        pvalues = np.ones(len(rest))
        for name in (name for name in chosen if variables[name].missing.any()):
            own = variables[name]
            given = [straight[other] for other in chosen if other != name]
            for sign in (*_values(own), *[_gaps(own)] * (name in analysed)):
                added = [block[other] for other in rest for block in (straight, columns)]
                found = np.fromiter(_added_pvalues(sign, given, added), float)
                pvalues = np.minimum(pvalues, found.reshape(-1, 2).min(axis=1))
        if pvalues.min() > _LEVEL / len(variables):
            break
        chosen = [*chosen, rest[int(pvalues.argmin())]]
    return chosen


def _added_pvalues(sign: Floats, given: list[Floats], added: list[Floats]) -> Iterator[float]:
    """The F test of each block of `added` beside `given`, on the rows where `sign` is known."""
    rows = ~np.isnan(sign)
    known = orth(np.column_stack([np.ones(len(sign)), *given])[rows], 1e-8)
    residuals = sign[rows] - known @ (sign[rows] @ known)
    for block in added:
        directions, sizes, _ = np.linalg.svd(block[rows] - known @ (known.T @ block[rows]), False)
        explained = (residuals @ directions[:, sizes > 1e-4]) ** 2
        freedom, total = rows.sum() - known.shape[1] - len(explained), residuals @ residuals
        if not len(explained) or freedom < 1 or total <= 1e-12 * (sign[rows] @ sign[rows]):
            yield 1.0
        else:
            left = max(total - explained.sum(), 1e-12 * total) / freedom
            yield float(fdtrc(len(explained), freedom, explained.mean() / left))


def _gaps(variable: Variable) -> Floats:
    return np.where(variable.not_asked, np.nan, variable.missing)


def _values(variable: Variable) -> Iterator[Floats]:
    """The values, or of many levels whether it is each of the commonest."""
    if variable.is_quantity or len(variable.levels) == 2:
        yield variable.values
    else:
        for level in np.argsort(-variable.cases())[:4]:
            yield np.where(variable.recorded, variable.codes == level, np.nan)
