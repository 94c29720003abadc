"""Cutting work into batches."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
_SECONDS_A_BATCH = 2


def take(items: Iterator[Item], most: int, size: Callable[[Item], int], room: int = 2_000_000) -> list[Item]:
    """The next items, bounded in size as well as in number, so that long ones do not fill memory."""
    taken = []
    for item in islice(items, most):
        taken.append(item)
        if (room := room - size(item)) < 0:
            break
    return taken


def growing(size: int, most: int) -> Iterator[int]:
    """Sizes of batches. Large ones are more efficient, so they double for as long as progress still shows often."""
    while True:
        start = time.monotonic()
        yield size
        if time.monotonic() - start < _SECONDS_A_BATCH:
            size = min(most, 2 * size)


def equal_parts(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    return [items[len(items) * part // count : len(items) * (part + 1) // count] for part in range(count)]
