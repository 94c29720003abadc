"""What every table format offers: columns read as text in batches, and a copy with columns added."""

import datetime
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, BinaryIO, NamedTuple

from ..batches import growing, take
from ..errors import XlitError
from .source import Source

SAMPLE_ROWS = 200
"""The header must lie within this many rows of the top."""
BATCH_ROWS = 20_000

Cell = str | float | None


class Row(NamedTuple):
    line: int
    values: Sequence[Any]
    """Typed as the file types them. A short row lacks the last ones."""
    raw: str = ""

    def size(self) -> int:
        return len(self.raw) + 4 * len(self.values)


class Batch(NamedTuple):
    lines: Sequence[int]
    columns: list[list[str | None]]


class Start(NamedTuple):
    """Where the table begins among the first rows of a file: at its header or, without one, at its data."""

    row: int
    has_header: bool = True


FindStart = Callable[[list[list[str]]], Start | None]


class NewColumn(NamedTuple):
    name: str
    beside: int
    """The index of the column that it follows, or replaces."""
    kind: type = str
    replaces: bool = False


@dataclass(frozen=True)
class Edit:
    reads: Sequence[int]
    """The columns that `fill` is given. Those that are replaced must be among them."""
    columns: Sequence[NewColumn]
    fill: Callable[[Batch], Sequence[Sequence[Cell]]]
    """Gives the cells of each new column."""

    def apply(self, values: Sequence[Any], cells: Sequence[Any], blank: Any = None) -> list[Any]:
        """A row with the new cells in their places. None, as a replacement, keeps the old cell."""
        row = list(values)
        row += [blank] * (max(column.beside for column in self.columns) + 1 - len(row))
        for column, cell in sorted(zip(self.columns, cells, strict=True), key=lambda each: each[0].beside)[::-1]:
            if not column.replaces:
                row.insert(column.beside + 1, blank if cell is None else cell)
            elif cell is not None:
                row[column.beside] = cell
        return row


class Table(ABC):
    """A table is read once, from top to bottom."""

    columns: list[str]
    """Without a header these are "1", "2" and so on."""
    sample: list[list[str]]
    """The first rows of data, as text."""
    has_header = True
    row_word = "line"

    def __init__(self, source: Source, kind: str) -> None:
        self.source, self.kind = source, kind
        self.notices: list[str] = []
        """What the user should hear once the copy is written."""

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """The rows below the header, empty ones too."""

    @abstractmethod
    def copy(self, file: BinaryIO, edit: Edit) -> None:
        """Write the table again in its own format, changing nothing but what `edit` says."""

    def share_read(self) -> float | None:
        return self.source.share_read()

    def read(self, columns: Sequence[int], only: Mapping[int, Callable[[str], bool]] | None = None) -> Iterator[Batch]:
        """Those columns as text, from the rows whose cells pass the tests in `only`."""
        rows = self.rows()
        if only:
            rows = (row for row in rows if all(test(self._text(row, at) or "") for at, test in only.items()))
        return (self._batch(some, columns) for some in _in_batches(rows))

    def edited(self, edit: Edit) -> Iterator[tuple[Row, Sequence[Cell]]]:
        """Each row with its new cells. A replacement that changes nothing is None."""
        for rows in _in_batches(self.rows()):
            batch = self._batch(rows, edit.reads)
            filled = list(edit.fill(batch))
            for at, column in enumerate(edit.columns):
                if column.replaces:
                    before = batch.columns[edit.reads.index(column.beside)]
                    changes = zip(before, filled[at], strict=True)
                    filled[at] = [None if new == old else "" if new is None else new for old, new in changes]
            yield from zip(rows, zip(*filled, strict=True), strict=True)

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that is present, whatever its letter case and spaces."""
        for name in names:
            found = [at for at, column in enumerate(self.columns) if column == name]
            found = found or [at for at, column in enumerate(self.columns) if plain_name(column) == plain_name(name)]
            if len(found) > 1:
                raise XlitError(f"{self.source.name} has {len(found)} columns named {name!r}. Rename all but one.")
            if found:
                return found[0]
        return None

    def error(self, line: int, cause: str) -> XlitError:
        return XlitError(f"{self.source.name}, {self.row_word} {line}: {cause}")

    def _begin(self, head: list[Row], start: Start | None) -> int:
        """Take the names and the sample from the first rows of a grid, and return how many rows precede the data."""
        texts = as_texts(head)
        row, self.has_header = start or Start(next((at for at, cells in enumerate(texts) if any(cells)), 0))
        self.sample = texts[row + self.has_header :]
        if self.has_header:
            self.columns = texts[row] if texts else []
        else:
            self.columns = [str(at + 1) for at in range(max(map(len, self.sample), default=0))]
        return row + self.has_header

    def _batch(self, rows: list[Row], columns: Sequence[int]) -> Batch:
        return Batch([row.line for row in rows], [[self._text(row, at) for row in rows] for at in columns])

    def _text(self, row: Row, at: int) -> str | None:
        value = row.values[at] if at < len(row.values) else None
        if type(value) is str:
            return value
        if isinstance(value, list | dict):
            raise self.error(row.line, f"{self.columns[at]!r} holds a {type(value).__name__}, not text.")
        return as_text(value)


def plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").replace("-", " ").casefold().split())


def as_text(value: Any) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and value.tzinfo is None:
        return str(value.date())
    return str(value)


def as_texts(rows: Iterable[Row]) -> list[list[str]]:
    return [[(as_text(value) or "").strip() for value in row.values] for row in rows]


def _in_batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    return takewhile(bool, (take(rows, most, Row.size) for most in growing(BATCH_ROWS // 32, BATCH_ROWS)))
