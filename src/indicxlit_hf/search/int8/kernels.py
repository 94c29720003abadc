"""One pass through a stack of pre-norm transformer layers.

Inputs to a product are quantised with one scale a row, so no word's result depends on its batch. Nothing here checks
an index: `network.py` sizes every array.
"""

from ...jit import Array, kernel, subroutine
from .lanes import LANES, absolute, first, load, maximum, minimum, multiply_add, prefetch, root, splat, store, swapped
from .product import multiply_tile, tile_shape

HEADS = 4
"""Lane `i` of a query, key or value belongs to head `i % HEADS`, so that all heads are computed at once."""
QUERY, KEY_VALUE, OUTPUT, CROSS_QUERY, CROSS_OUTPUT, EXPAND, CONTRACT = range(7)
"""The products of a layer, as rows of its plan."""
POSITION, FIRST, COUNT, PATH = range(4)
"""The columns of a row's trail: its last token's position, the first row and the number of its word's source tokens,
and from `PATH` on the rows of its own tokens so far."""

_ROUNDER = 1.5 * 2**23  # adding it to a small float leaves the nearest integer in the low bits
_GELU_LIMIT = 3.7
# (Phi(x) - 0.5) / x in powers of x squared, highest first. GELU is then within 5e-4, far below one int8 step.
_GELU = (-4.90168054e-07, 2.68962317e-05, -6.17606864e-04, 7.8493541e-03, -6.25894548e-02, 0.39647651)


@subroutine
def _standardise(x: Array, row: int, out: Array) -> float:
    """Write the row, less its mean and over its deviation, to `out[0]`. Return the largest size in it."""
    width = x.shape[1]
    total = squares = top = splat(0)
    for column in range(0, width, LANES):
        value = load(x, row, column)
        total, squares = total + value, multiply_add(value, value, squares)
    total, squares = total + swapped(total, 8), squares + swapped(squares, 8)
    total, squares = total + swapped(total, 4), squares + swapped(squares, 4)
    total, squares = total + swapped(total, 2), squares + swapped(squares, 2)
    mean, square = (total + swapped(total, 1)) * (1 / width), (squares + swapped(squares, 1)) * (1 / width)
    factor = 1 / root(square - mean * mean + 1e-5)
    for column in range(0, width, LANES):
        value = (load(x, row, column) - mean) * factor
        store(out, 0, column, value)
        top = maximum(top, absolute(value))
    return top


@subroutine
def _quantise(values: Array, width: int, top: float, quantised: Array, scales: Array, row: int) -> None:
    """Turn `values[0]`, whose lanes reach the sizes `top`, into the given row of bytes."""
    top = maximum(top, swapped(top, 8))
    top = maximum(top, swapped(top, 4))
    top = maximum(top, swapped(top, 2))
    top = maximum(maximum(top, swapped(top, 1)), 1e-9)
    scales[row] = first(top * (1 / 127))
    factor = 127 / top
    for column in range(0, width, LANES):
        store(quantised, row, column, multiply_add(load(values, 0, column), factor, _ROUNDER + tile_shape()[2]))


@subroutine
def _normalise(x: Array, rows: int, line: Array, quantised: Array, scales: Array) -> None:
    """Layer norm. Its gain and bias are folded into the product that follows."""
    for row in range(rows):
        _quantise(line, x.shape[1], _standardise(x, row, line), quantised, scales, row)


@subroutine
def _activate(hidden: Array, rows: int, width: int, line: Array, quantised: Array, scales: Array) -> None:
    for row in range(rows):
        top = splat(0)
        for column in range(0, width, LANES):
            value = load(hidden, row, column)
            clipped = minimum(maximum(value, -_GELU_LIMIT), _GELU_LIMIT)
            square = clipped * clipped
            series = multiply_add(multiply_add(square, _GELU[0], _GELU[1]), square, _GELU[2])
            series = multiply_add(
                multiply_add(multiply_add(series, square, _GELU[3]), square, _GELU[4]), square, _GELU[5]
            )
            value = value * multiply_add(series, clipped, 0.5)
            store(line, 0, column, value)
            top = maximum(top, absolute(value))
        _quantise(line, width, top, quantised, scales, row)


@subroutine
def _key_row(trails: Array, row: int, key: int, along_path: bool) -> int:
    return trails[row, PATH + key] if along_path else trails[row, FIRST] + key


@subroutine
def _attend(
    queries: Array, store_: Array, base: int, trails: Array, along_path: bool,
    shares: Array, line: Array, quantised: Array, scales: Array,
) -> None:  # fmt: skip
    """Each row reads the keys and values of its source or of its path, so the store is never reordered.

    The weights have pushed the store out of the core's cache, so the values and the next row's keys are fetched early.
    """
    rows, width = len(trails), queries.shape[1]
    for row in range(rows):
        keys, peak = trails[row, POSITION] + 1 if along_path else trails[row, COUNT], splat(-1e30)
        for key in range(keys):
            at = base + _key_row(trails, row, key, along_path)
            soon = base + _key_row(trails, min(row + 1, rows - 1), key, along_path)
            even = odd = splat(0)
            for column in range(0, width, 2 * LANES):
                even = multiply_add(load(queries, row, column), load(store_, at, column), even)
                odd = multiply_add(load(queries, row, column + LANES), load(store_, at, column + LANES), odd)
                prefetch(store_, at, width + column)
                prefetch(store_, soon, column)
            score = even + odd
            score = score + swapped(score, 8)
            score = score + swapped(score, HEADS)
            store(shares, key, 0, score)
            peak = maximum(peak, score)
        total = top = splat(0)
        for key in range(keys):
            small = maximum(load(shares, key, 0) - peak, -24) * (1 / 64)  # exp(x) is exp(x / 64), squared six times
            share = multiply_add(multiply_add(multiply_add(small, 1 / 6, 0.5), small, 1), small, 1)
            for _ in range(6):
                share = share * share
            store(shares, key, 0, share)
            total = total + share
        factor = 1 / total
        for column in range(0, width, 4 * LANES):
            a = b = c = d = splat(0)
            for key in range(keys):
                at, share = base + _key_row(trails, row, key, along_path), load(shares, key, 0)
                a = multiply_add(share, load(store_, at, width + column), a)
                b = multiply_add(share, load(store_, at, width + column + LANES), b)
                c = multiply_add(share, load(store_, at, width + column + 2 * LANES), c)
                d = multiply_add(share, load(store_, at, width + column + 3 * LANES), d)
            a, b, c, d = a * factor, b * factor, c * factor, d * factor
            store(line, 0, column, a)
            store(line, 0, column + LANES, b)
            store(line, 0, column + 2 * LANES, c)
            store(line, 0, column + 3 * LANES, d)
            top = maximum(top, maximum(maximum(absolute(a), absolute(b)), maximum(absolute(c), absolute(d))))
        _quantise(line, width, top, quantised, scales, row)


@subroutine
def _multiply(
    quantised: Array, scales: Array, rows: int, weights: Array, finish: Array, plan: Array, which: int,
    out: Array, out_row: int, keep: bool,
) -> None:  # fmt: skip
    start, unit, depth, width = plan[which, 0], plan[which, 1], plan[which, 2], plan[which, 3]
    tile_rows, tile_columns, _ = tile_shape()
    panel = depth * tile_columns
    for column in range(0, width, tile_columns):
        ahead = start + panel
        for row in range(0, rows, tile_rows):
            multiply_tile(quantised, scales, row, depth, weights, start, ahead, finish, unit + column,
                          out, out_row + row, column, keep)  # fmt: skip
            ahead = min(ahead + panel // 4, start + 2 * panel)
        start += panel


@kernel
def run_stack(
    stack: tuple[Array, ...], heads: tuple[Array, ...], scratch: tuple[Array, ...], tokens: Array, trails: Array,
    decoding: bool, own: Array, own_row: int, source: Array, out: Array, out_row: int,
) -> None:  # fmt: skip
    """Embed a row for each token, run the layers, and write each head's product to its share of `out`.

    `own` and `source` store the keys and values for self-attention and cross-attention; the new rows go in at
    `own_row`. The decoder's stores hold an equal share of rows for each layer. Each trail grows by its token.
    """
    embeddings, places, embedding_norm, weights, finish, plan = stack
    head_weights, head_finish, head_plan = heads
    x, queries, hidden, line, shares, quantised, scales = scratch
    rows, width, layers = len(tokens), x.shape[1], len(plan) // 7
    add = rows > 0  # as constants, these would each compile their own copy of a subroutine
    replace, origin = not add, rows * 0

    for row in range(rows):
        position = trails[row, POSITION] = trails[row, POSITION] + 1
        trails[row, PATH + position] = own_row + row
        for column in range(0, width, LANES):
            store(x, row, column, load(embeddings, tokens[row], column) + load(places, position, column))
        _standardise(x, row, line)
        for column in range(0, width, LANES):
            gain, bias = load(embedding_norm, 0, column), load(embedding_norm, 1, column)
            store(x, row, column, multiply_add(load(line, 0, column), gain, bias))

    for layer in range(layers):
        at = 7 * layer
        for cross in range(2 if decoding else 1):
            store_ = source if cross else own
            base = layer * (len(store_) // layers) if decoding else 0
            _normalise(x, rows, line, quantised, scales)
            query, output = (CROSS_QUERY, CROSS_OUTPUT) if cross else (QUERY, OUTPUT)
            _multiply(quantised, scales, rows, weights, finish, plan, at + query, queries, origin, replace)
            if not cross:
                _multiply(
                    quantised, scales, rows, weights, finish, plan, at + KEY_VALUE, store_, base + own_row, replace
                )
            _attend(queries, store_, base, trails, decoding and not cross, shares, line, quantised, scales)
            _multiply(quantised, scales, rows, weights, finish, plan, at + output, x, origin, add)
        _normalise(x, rows, line, quantised, scales)
        _multiply(quantised, scales, rows, weights, finish, plan, at + EXPAND, hidden, origin, replace)
        _activate(hidden, rows, plan[at + EXPAND, 3], line, quantised, scales)
        _multiply(quantised, scales, rows, weights, finish, plan, at + CONTRACT, x, origin, add)

    _normalise(x, rows, line, quantised, scales)
    for head in range(len(head_plan)):
        head_row = head * (len(out) // len(head_plan)) + out_row
        _multiply(quantised, scales, rows, head_weights, head_finish, head_plan, head, out, head_row, replace)
