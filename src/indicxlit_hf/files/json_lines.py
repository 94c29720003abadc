"""JSON Lines. New members are set into the text of each line, so that `1.10` and escapes stay as they were."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, BinaryIO

from ..batches import take
from .source import BOM, Source
from .table import SAMPLE_ROWS, Cell, Edit, Row, Table, as_texts

_KEYS_WITHIN = 1000
_decode = json.JSONDecoder().raw_decode
_punctuation = re.compile(r"[\s{:,\ufeff]*")


class JsonLinesTable(Table):
    refuses_new_keys = False
    """The columns are the keys of the first lines. In another format, a later key would be lost."""

    def __init__(self, source: Source) -> None:
        super().__init__(source, "jsonl")
        records = ((number, line, self._parse(number, line)) for number, line in enumerate(source.lines(), 1))
        head = take(records, _KEYS_WITHIN, lambda record: len(record[1]))
        self._records = chain(head, records)
        self.columns = list(dict.fromkeys(key for _, _, record in head for key in record))
        self.sample = as_texts(Row(0, list(map(record.get, self.columns))) for _, _, record in head[:SAMPLE_ROWS])

    def rows(self) -> Iterator[Row]:
        known = set(self.columns)
        for number, line, record in self._records:
            if self.refuses_new_keys and not known.issuperset(record):
                raise self.error(
                    number, f"the key {min(record.keys() - known)!r} is new. Write JSON Lines, which keeps it."
                )
            yield Row(number, list(map(record.get, self.columns)) if record else [], line)

    def copy(self, file: BinaryIO, edit: Edit) -> None:
        file.writelines(encoded(self._with(row, edit, cells)) for row, cells in self.edited(edit))

    def _with(self, row: Row, edit: Edit, cells: Sequence[Cell]) -> str:
        if not row.values:
            return row.raw
        spans, changes = _value_spans(row.raw), []
        last = max(spans.values())
        for column, cell in zip(edit.columns, cells, strict=True):
            start, end = spans.get(key := self.columns[column.beside], last)
            if not column.replaces or (key not in spans and cell is not None):
                if column.name in spans:
                    raise self.error(row.line, f"there is already a key {column.name!r}.")
                changes.append((end, end, f", {dumps(column.name)}: {dumps(cell)}"))
            elif cell is not None:
                changes.append((start, end, dumps(cell)))
        line = row.raw
        for start, end, text in sorted(changes, key=lambda change: change[0])[::-1]:
            line = line[:start] + text + line[end:]
        return line

    def _parse(self, number: int, line: str) -> dict[str, Any]:
        try:
            record = json.loads(line.removeprefix(BOM).strip() or "{}")
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise self.error(number, "not a JSON object. JSON Lines has one whole object on each line.")
        return record


dumps = json.JSONEncoder(ensure_ascii=False, default=str).encode


def encoded(line: str) -> bytes:
    """Half of an emoji, which JSON can hold and UTF-8 cannot, goes back to being an escape."""
    return line.encode(errors="backslashreplace")


def _value_spans(line: str) -> dict[str, tuple[int, int]]:
    """Where the value of each key lies in a valid JSON object."""

    def skip(at: int) -> int:
        return _punctuation.match(line, at).end()  # type: ignore[union-attr]

    spans, at = {}, skip(0)
    while line[at] != "}":
        key, at = _decode(line, at)
        start = line.index(":", at) + 1
        while line[start].isspace():
            start += 1
        _, end = _decode(line, start)
        spans[key], at = (start, end), skip(end)
    return spans
