"""Variable elimination for many rows at once, written down as sums of products.

Each row sums out only its coarse cells. A step that an earlier row has already taken, known by a
64-bit hash of its inputs, is reused, so the work follows the distinct local patterns of a table
rather than its rows.
"""

import numpy as np

from marlr_core.arrays import Bools, Indices, Ints, Masks, SignedCodes
from marlr_core.kernels import kernel

# The columns of `steps`. A step makes OUTPUTS values from FIRST on; each is a sum of TERMS
# products of ARITY earlier values, listed in `inputs` from INPUTS on. Its terms are the levels in
# MASK of VARIABLE, which is -1 for a plain product.
FIRST, OUTPUTS, TERMS, ARITY, INPUTS, VARIABLE, MASK = range(7)
STEP_FIELDS = 7


@kernel
def _mix(state: np.uint64, value: np.uint64) -> np.uint64:
    """SplitMix64's finaliser of a sum."""
    state = state + value + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def eliminate(
    masks: Masks,
    levels: SignedCodes,
    order: Ints,
    cardinalities: Ints,
    offsets: Ints,
    scope_starts: Ints,
    members: Ints,
    strides: Ints,
    keys: Masks,
    known_steps: Indices,
    steps: Ints,
    inputs: Indices,
    roots: Indices,
) -> int:
    """Fill `steps`, `inputs` and `roots`. Returns the number of steps, or -1 if out of room.

    `levels` is each cell's only level, or -1 if it has several. All but `masks` take the variables
    in `order`. `scope_starts`, `members` and `strides` describe the tables, and have room after
    them for each step's result.
    A row's probability is the product of the values in its row of `roots`.
    """
    n_variables, n_roots = len(cardinalities), roots.shape[1]
    # A bucket per variable to sum out, then one per root for the numbers that it multiplies.
    n_buckets = n_variables + n_roots
    sizes = np.empty(n_buckets, np.int64)
    hashes = np.empty(n_buckets, np.uint64)
    factors = np.empty((n_buckets, 2 * n_variables), np.int64)
    bases = np.empty((n_buckets, 2 * n_variables), np.int64)
    scratch = np.empty((2 * n_variables + 2, n_variables), np.int64)
    in_scope = np.empty(n_variables, np.bool_)
    root_of = np.empty(n_variables, np.int64)
    for variable in range(n_variables):
        root_of[variable] = n_variables + variable * n_roots // n_variables
    n_steps, n_inputs, n_values = 0, 0, offsets[n_variables]

    for row in range(len(masks)):
        for bucket in range(n_buckets):
            sizes[bucket], hashes[bucket] = 0, bucket << 48
        for table in range(n_variables):
            base, free, bucket = offsets[table], 0, root_of[members[scope_starts[table]]]
            for axis in range(scope_starts[table], scope_starts[table + 1]):
                level = levels[row, members[axis]]
                base += max(level, 0) * strides[axis]
                free = 2 * free + (level < 0)
                bucket = min(bucket, members[axis] if level < 0 else n_buckets)
            factors[bucket, sizes[bucket]], bases[bucket, sizes[bucket]] = table, base
            sizes[bucket] += 1
            hashes[bucket] += _mix(np.uint64(free << 32), np.uint64(base))

        for bucket in range(n_buckets):
            sums_out = bucket < n_variables
            if sums_out and sizes[bucket] == 0:
                continue
            mask = masks[row, order[bucket]] if sums_out else np.uint64(1)
            key = _mix(hashes[bucket], mask) | np.uint64(1)
            slot = np.int64(key >> np.uint64(1)) & (len(keys) - 1)
            while keys[slot] != key and keys[slot] != 0:
                slot = (slot + 1) & (len(keys) - 1)
            if keys[slot] == 0:
                scope_start = scope_starts[n_variables + n_steps]
                if n_steps == len(steps) or scope_start + n_variables > len(members):
                    return -1
                step = steps[n_steps]
                step[FIRST], step[ARITY], step[INPUTS] = n_values, sizes[bucket], n_inputs
                step[VARIABLE], step[MASK] = bucket if sums_out else -1, np.int64(mask)
                scope_stop = _write_step(
                    step, factors[bucket], bases[bucket], levels[row], cardinalities,
                    scope_starts, members, strides, scope_start, inputs, scratch, in_scope,
                )  # fmt: skip
                if scope_stop < 0:
                    return -1
                scope_starts[n_variables + n_steps + 1] = scope_stop
                keys[slot], known_steps[slot] = key, n_steps
                n_values += step[OUTPUTS]
                n_inputs += step[OUTPUTS] * step[TERMS] * step[ARITY]
                n_steps += 1
            result, base = n_variables + known_steps[slot], steps[known_steps[slot], FIRST]
            if not sums_out:
                roots[row, bucket - n_variables] = base
                continue
            is_number = scope_starts[result] == scope_starts[result + 1]
            target = root_of[bucket] if is_number else members[scope_starts[result]]
            factors[target, sizes[target]], bases[target, sizes[target]] = result, base
            sizes[target] += 1
            hashes[target] += key
    return n_steps


@kernel
def _write_step(
    step: Ints,
    factors: Ints,
    bases: Ints,
    levels: SignedCodes,
    cardinalities: Ints,
    scope_starts: Ints,
    members: Ints,
    strides: Ints,
    scope_start: int,
    inputs: Indices,
    scratch: Ints,
    in_scope: Bools,
) -> int:
    """List the products of one step. Returns where its scope ends, or -1 if out of room."""
    variable, arity, n_variables = step[VARIABLE], step[ARITY], len(cardinalities)
    position = step[INPUTS]
    if variable < 0:
        if position + arity > len(inputs):
            return -1
        for factor in range(arity):
            inputs[position + factor] = bases[factor]
        step[OUTPUTS], step[TERMS] = 1, 1
        return scope_start

    for other in range(variable, n_variables):
        in_scope[other] = False
        for factor in range(arity):
            scratch[factor, other] = 0
    for factor in range(arity):
        for axis in range(scope_starts[factors[factor]], scope_starts[factors[factor] + 1]):
            if levels[members[axis]] < 0:
                in_scope[members[axis]] = True
                scratch[factor, members[axis]] = strides[axis]
    scope_stop, outputs, terms = scope_start, 1, 0
    for other in range(variable + 1, n_variables):
        if in_scope[other] and outputs <= len(inputs):
            members[scope_stop], strides[scope_stop] = other, outputs
            outputs *= cardinalities[other]
            scratch[arity, other] = 0
            scope_stop += 1
    for level in range(cardinalities[variable]):
        terms += step[MASK] >> level & 1
    if position + outputs * terms * arity > len(inputs):
        return -1
    step[OUTPUTS], step[TERMS] = outputs, terms

    # Row `arity` of the scratch counts through the scope's levels like an odometer.
    for _ in range(outputs):
        for level in range(cardinalities[variable]):
            if step[MASK] >> level & 1:
                for factor in range(arity):
                    inputs[position] = bases[factor] + level * scratch[factor, variable]
                    position += 1
        for axis in range(scope_start, scope_stop):
            other = members[axis]
            wraps = scratch[arity, other] == cardinalities[other] - 1
            move = -scratch[arity, other] if wraps else 1
            scratch[arity, other] += move
            for factor in range(arity):
                bases[factor] += move * scratch[factor, other]
            if not wraps:
                break
    return scope_stop
