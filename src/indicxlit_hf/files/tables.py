"""Opening a table of any format, and saving it with new columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import XlitError
from .delimited import DelimitedTable, inert
from .formats import BINARY, MARKED_UP, TABLES, format_of
from .json_lines import JsonLinesTable
from .output import open_output
from .rows import write_rows
from .source import StrPath, open_source
from .table import Edit, FindStart, Table, plain_name


@contextmanager
def open_table(
    path: StrPath | None,
    find_start: FindStart,
    *,
    encoding: str = "utf-8",
    kind: str | None = None,
    sheet: str | None = None,
) -> Iterator[Table]:
    """Open a table, or standard input for None. A name that gives no format is read as delimited text.

    `find_start` knows what the caller's header looks like, and so picks the separator, the sheet and the first row.
    """
    kind = kind or format_of(path)
    with open_source(path, encoding) as source:
        if sheet is not None and kind != "xlsx":
            raise XlitError(f"{source.name} is not a workbook, so it has no sheets.")
        if kind in BINARY and not source.file.seekable():
            raise XlitError(f"{kind} cannot be read from a pipe. Give the name of the file.")
        if kind == "parquet":
            from .parquet import ParquetTable

            yield ParquetTable(source)
        elif kind == "xlsx":
            from .workbook import WorkbookTable

            yield WorkbookTable(source, find_start, sheet)
        elif kind == "jsonl":
            yield JsonLinesTable(source)
        else:
            yield DelimitedTable(source, "csv" if kind == "csv" else "tsv", find_start)


def save_table(table: Table, edit: Edit, path: StrPath | None, overwrite: bool = False) -> None:
    """Write the table with its new columns, in the format that `path` names or else in its own."""
    taken = set(map(plain_name, table.columns))
    if clash := [new.name for new in edit.columns if not new.replaces and plain_name(new.name) in taken]:
        raise XlitError(f"{table.source.name} already has a column {clash[0]!r}. Rename or remove it.")
    kind = format_of(path)
    if kind == "xlsx" and str(path).lower().endswith(".xlsm") != table.source.name.lower().endswith(".xlsm"):
        raise XlitError(f"Excel would not open {path}: a workbook ends in .xlsm if it has macros, and else in .xlsx.")
    if kind in MARKED_UP or (kind == "text" and table.kind in BINARY):
        raise XlitError(f"Cannot write {table.kind} as {path}. End the name in one of .{', .'.join(TABLES)}.")
    if path is None and table.kind in BINARY:
        kind = "tsv"
    if kind == table.kind or kind not in TABLES:
        with open_output(path, overwrite) as file:
            table.copy(file, edit)
        return

    if isinstance(table, JsonLinesTable):
        table.refuses_new_keys = True
    own = [name or str(at + 1) for at, name in enumerate(table.columns)]
    added = [None if new.replaces else (new.name, new.kind) for new in edit.columns]
    columns = edit.apply([(name, None) for name in own], added)
    if len(dict(columns)) < len(columns):
        raise XlitError(f"{table.source.name} has two columns of one name. Rename one, or keep the file's format.")

    def rows() -> Iterator[list[Any]]:
        for row, cells in table.edited(edit):
            if any(value not in (None, "") for value in row.values[len(own) :]):
                raise table.error(row.line, "a cell lies beyond the last column. Name its column in the header.")
            if kind in ("csv", "tsv"):
                cells = [inert(cell) if isinstance(cell, str) else cell for cell in cells]
            if row.values:
                yield edit.apply([*row.values[: len(own)], *[None] * (len(own) - len(row.values))], cells)

    write_rows(path, dict(columns), rows(), overwrite=overwrite, verbatim=own)
