"""Writing a new table, in any of the formats."""

import datetime
import errno
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from ..errors import XlitError
from .delimited import SEPARATORS, inert, quoted
from .formats import TABLES, format_of
from .json_lines import dumps, encoded
from .output import open_output
from .source import StrPath
from .table import BATCH_ROWS, as_text

_LONGEST_XLSX_CELL = 32_767
_needs_xlsx_escape = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_rows(
    path: StrPath | None,
    columns: Mapping[str, type | None],
    rows: Iterable[Sequence[Any]],
    *,
    overwrite: bool = False,
    verbatim: Collection[str] = (),
) -> None:
    """Stream rows to a table, whole or not at all, in the format that its name gives. None is TSV on standard output.

    `columns` maps names to str, int, float or bool, or to None for the type of the values. No text becomes a formula:
    in xlsx it is typed as text, and in CSV and TSV it gets an apostrophe, except in the `verbatim` columns.
    """
    kind = "tsv" if path is None else format_of(path)
    if kind not in TABLES:
        raise XlitError(f"{path} should end in one of {', '.join(f'.{each}' for each in TABLES)}.")
    with open_output(path, overwrite) as file:
        if kind == "parquet":
            _write_parquet(file, columns, rows)
        elif kind == "xlsx":
            _write_xlsx(file, chain([list(columns)], rows))
        elif kind == "jsonl":
            file.writelines(encoded(dumps(dict(zip(columns, row, strict=True))) + "\n") for row in rows)
        else:
            separator, guarded = SEPARATORS[kind][0], [name not in verbatim for name in columns]
            for row in chain([list(columns)], rows):
                cells = (quoted(_plain(value, guard), separator) for value, guard in zip(row, guarded, strict=True))
                file.write(encoded(separator.join(cells) + "\n"))


def xlsx_text(text: str) -> str:
    """Text as a workbook stores it, with the characters that XML forbids escaped."""
    if len(text) > _LONGEST_XLSX_CELL:
        raise XlitError(
            f"A cell of xlsx holds {_LONGEST_XLSX_CELL:,} characters, and {text[:20]!r}... has more. Use CSV."
        )
    return _needs_xlsx_escape.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _plain(value: Any, guard: bool = False) -> str:
    if isinstance(value, str):
        return inert(value) if guard else value
    return dumps(value) if isinstance(value, list | dict) else as_text(value) or ""


def _write_xlsx(file: BinaryIO, rows: Iterable[Sequence[Any]]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.writer.excel import ExcelWriter

    from .workbook import MOST_ROWS

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        is_time = isinstance(value, datetime.date | datetime.time) and not getattr(value, "tzinfo", None)
        if value is None or is_time or (isinstance(value, int | float) and abs(value) < 1e15):  # Excel keeps 15 digits
            return value
        text = WriteOnlyCell(sheet, xlsx_text(_plain(value)))
        text.data_type = "s"
        return text

    try:
        for number, row in enumerate(rows, 1):
            if number > MOST_ROWS:
                raise XlitError(f"A sheet holds {MOST_ROWS:,} rows, and this table has more. Use CSV or Parquet.")
            sheet.append([cell(value) for value in row])
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:  # `book.save` leaves it open after an error
            ExcelWriter(book, archive).write_data()
    except BaseException as error:
        with suppress(Exception):
            sheet.close()
        if str(error).startswith("IO_"):  # openpyxl writes through lxml, which reports a full disk as IO_ENOSPC
            number = getattr(errno, str(error).removeprefix("IO_"), errno.EIO)
            raise OSError(number, os.strerror(number)) from error
        raise


def _write_parquet(file: BinaryIO, columns: Mapping[str, type | None], rows: Iterable[Sequence[Any]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from .parquet import ARROW_TYPES

    def inferred(values: list[Any]) -> pa.DataType:
        try:
            kind = pa.array(values).type
        except (pa.ArrowException, OverflowError):
            return pa.string()
        return pa.string() if kind == pa.null() else kind

    def array(values: Sequence[Any], field: pa.Field) -> pa.Array:
        try:
            if field.type == pa.string():
                return pa.array([None if value is None else _plain(value) for value in values], field.type)
            return pa.array(values).cast(field.type)
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            raise XlitError(f"Parquet cannot hold all of {field.name!r} as {field.type}: {error}") from error

    rows = iter(rows)
    batch = list(islice(rows, BATCH_ROWS))
    schema = pa.schema(
        (name, ARROW_TYPES[kind] if kind else inferred([row[at] for row in batch]))
        for at, (name, kind) in enumerate(columns.items())
    )
    with pq.ParquetWriter(file, schema) as writer:
        while batch:
            writer.write_batch(pa.record_batch(list(map(array, zip(*batch, strict=True), schema)), schema=schema))
            batch = list(islice(rows, BATCH_ROWS))
