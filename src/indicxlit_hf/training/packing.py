"""Several examples to a row, so that almost nothing that the network computes is padding."""

import numpy as np

from ..jit import kernel
from ..models.tokenizer import IGNORED
from .encoding import Encoded

ROW = 64
PLANES = 7
"""Token, position and example number of the source; the same three of the decoder's input; the label."""


def pack(sources: Encoded, targets: Encoded, start_id: int, pad_id: int) -> np.ndarray:
    """An array of (plane, row, column). An example has the same row in the encoder and the decoder."""
    rows, source_columns, target_columns = places = np.empty((3, len(sources.lengths)), np.int64)
    _first_fit(np.argsort(-sources.lengths - targets.lengths, kind="stable"), sources.lengths, targets.lengths, places)
    planes = empty_rows(int(rows.max()) + 1, pad_id)
    decoder_ids = np.roll(targets.ids, 1)
    decoder_ids[targets.lengths.cumsum() - targets.lengths] = start_id
    flat = planes.reshape(PLANES, -1)
    sides = (0, sources.ids, sources.lengths, source_columns), (3, decoder_ids, targets.lengths, target_columns)
    for plane, ids, lengths, columns in sides:
        positions = np.arange(len(ids)) - np.repeat(lengths.cumsum() - lengths, lengths)
        cells = np.repeat(rows * ROW + columns, lengths) + positions
        flat[plane, cells], flat[plane + 1, cells] = ids, positions
        flat[plane + 2, cells] = np.repeat(source_columns + 1, lengths)  # no two in a row start at one column
    flat[6, cells] = targets.ids
    return planes


def empty_rows(count: int, pad_id: int) -> np.ndarray:
    planes = np.zeros((PLANES, count, ROW), np.int32)
    planes[0] = planes[3] = pad_id
    planes[6] = IGNORED
    return planes


@kernel
def _first_fit(order: np.ndarray, source_lengths: np.ndarray, target_lengths: np.ndarray, places: np.ndarray) -> None:
    """Put each example in the first row with room on both sides, and note that row and its two columns."""
    used = np.zeros((2, len(order)), np.int64)
    # Rows only fill up, so a search for these lengths can go on from here.
    first = np.zeros((ROW + 1, ROW + 1), np.int64)
    for example in order:
        source, target = source_lengths[example], target_lengths[example]
        row = first[source, target]
        while used[0, row] + source > ROW or used[1, row] + target > ROW:
            row += 1
        first[source, target] = row
        places[0, example], places[1, example], places[2, example] = row, used[0, row], used[1, row]
        used[0, row] += source
        used[1, row] += target
