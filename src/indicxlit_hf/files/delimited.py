"""CSV and TSV. New cells are set into the text of each line, so its quoting, spacing and line end survive."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

from ..batches import take
from ..errors import XlitError
from .source import BOM, LONGEST_LINE, Source
from .table import SAMPLE_ROWS, Cell, Edit, FindStart, Row, Start, Table, as_texts

SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}
_starts_formula = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]").match
_is_number = re.compile(r"[+-]?[0-9]+(?:[.,][0-9]+)?").fullmatch


class DelimitedTable(Table):
    def __init__(self, source: Source, kind: str, find_start: FindStart) -> None:
        super().__init__(source, kind)
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        lines = source.lines()
        top = take(lines, SAMPLE_ROWS, len)
        self._bom = BOM if top and top[0].startswith(BOM) else ""
        top[:1] = [line.removeprefix(BOM) for line in top[:1]]
        self._separator = max(SEPARATORS[kind], key=lambda each: self._fit(top, each, find_start))
        records = self._records(chain(top, lines), self._separator)
        head = take(records, SAMPLE_ROWS, Row.size)
        above = self._begin(head, _start(head, find_start))
        self._above, self._below = head[:above], chain(head[above:], records)

    def rows(self) -> Iterator[Row]:
        width = len(self.columns)
        for row in self._below:
            if len(row.values) > width and any(cell.strip() for cell in row.values[width:]):
                if row.raw.startswith("# "):
                    row = row._replace(values=[])
                else:
                    raise self.error(
                        row.line,
                        f"{len(row.values)} cells, but the table has {width} columns. "
                        f"Put quotes around a cell that holds {self._separator!r}.",
                    )
            yield row

    def copy(self, file: BinaryIO, edit: Edit) -> None:
        lines = [self._bom, *(row.raw for row in self._above)]
        if self.has_header:
            lines[-1] = self._with(self._above[-1], edit, [None if new.replaces else new.name for new in edit.columns])
        file.write("".join(lines).encode())
        file.writelines(self._with(row, edit, cells).encode() for row, cells in self.edited(edit))

    def _with(self, row: Row, edit: Edit, cells: Iterable[Cell]) -> str:
        body = row.raw.rstrip("\r\n")
        if not row.values:
            return row.raw
        written = [None if cell is None else quoted(inert(cell), self._separator) for cell in cells]
        fields = _raw_fields(body, row.values) if '"' in body else body.split(self._separator)
        return self._separator.join(edit.apply(fields, written, blank="")) + row.raw[len(body) :]

    def _records(self, lines: Iterator[str], separator: str) -> Iterator[Row]:
        taken: list[str] = []
        returned: deque[str] = deque()

        def feed() -> Iterator[str]:
            while line := (returned.popleft() if returned else next(lines, "")):
                taken.append(line)
                yield line

        number, width = 1, 0
        while True:
            try:
                for values in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                    if len(taken) > 1 and separator == "\t" and _are_rows(taken, width if width > 1 else len(values)):
                        break  # two stray quotes would make one cell of all the rows between them
                    yield Row(number, values, "".join(taken))
                    number, width = number + len(taken), max(width, len(values))
                    taken.clear()
                else:
                    return
            except csv.Error as error:
                if separator != "\t":
                    raise self.error(number, "a quote is not closed, or text follows the closing quote.") from error
            # Most programs write TSV without quoting, so there such a quote is part of the text.
            yield Row(number, _Unquoted(taken[0].rstrip("\r\n").split(separator)), taken[0])
            number += 1
            returned.extendleft(reversed(taken[1:]))
            taken.clear()

    def _fit(self, top: list[str], separator: str, find_start: FindStart) -> tuple[bool, bool, int]:
        """How well a separator explains the first lines: the table is found, and many rows have one width."""
        head: list[Row] = []
        with suppress(XlitError):  # a wrong separator, or a quoted cell that goes on below these lines
            head.extend(self._records(iter(top), separator))
        start = _start(head, find_start)
        widths = Counter(len(row.values) for row in head[start.row if start else 0 :] if len(row.values) > 1)
        if start and start.has_header:
            return True, len(head[start.row].values) > 1, widths[len(head[start.row].values)]
        return start is not None, bool(widths), max(widths.values(), default=0)


class _Unquoted(list[str]):
    """Cells that stand in the file exactly as they read."""


def inert(cell: Cell) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front, which marks it as text."""
    if isinstance(cell, str) and _starts_formula(cell) and not _is_number(cell):
        return f"'{cell}"
    return str(cell)


def quoted(text: str, separator: str) -> str:
    if separator in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def _are_rows(lines: list[str], width: int) -> bool:
    return width > 1 and all(line.count("\t") == width - 1 for line in lines if line.strip())


def _start(head: list[Row], find_start: FindStart) -> Start | None:
    return find_start(
        [[] if row.raw.startswith("sep=") else cells for row, cells in zip(head, as_texts(head), strict=True)]
    )


def _raw_fields(body: str, values: Iterable[str]) -> list[str]:
    """Each cell as it stands in the line, measured from what it reads as."""
    if isinstance(values, _Unquoted):
        return values
    fields, start = [], 0
    for value in values:
        end = start
        while body.startswith(" ", end):
            end += 1
        end += len(value) + (value.count('"') + 2 if body.startswith('"', end) else 0)
        fields.append(body[start:end])
        start = end + 1
    return fields
