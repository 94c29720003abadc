"""Running text for word models and language models: streamed from a file or a Hub data set."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import XlitError
from ..files.formats import MARKED_UP, TABLES, format_of
from ..files.pairs import language_code
from ..files.source import BOM, open_source
from ..files.table import Start, plain_name
from ..files.tables import open_table
from .hub import hub_errors, split_id

_ROWS_AT_ONCE = 256

Place = dict[str, Any]
"""Where a stream stands, as JSON."""
Batches = Iterator[tuple[list[str], Place]]
"""Documents, and the place after them."""


def split_of(text: str, one_in: int) -> str:
    """One text in `one_in` is for "dev" and one for "test". Copies of a text fall together, wherever they stand."""
    return {0: "dev", 1: "test"}.get(zlib.crc32(text.encode()) % one_in, "train")


@dataclass(frozen=True)
class Window:
    documents: dict[str, list[str]]
    """By split."""
    end: Place | None
    """Where the next window starts. None after the last."""


@dataclass
class Prose:
    source: str
    """A text file with a document on each line; a table with a `text` column; or a Hub data set."""
    lang: str
    """Where the rows have a `lang`, those of other languages are left out."""
    data_dir: str | None = None
    window_characters: int = 50_000_000
    held_out: int = 50
    encoding: str = "utf-8"
    _paused: tuple[Place, Batches] | None = field(default=None, init=False, repr=False)
    """The last window's stream. To open it anew would mean reading all that came before."""

    def window(self, start: Place | None = None) -> Window:
        """The documents from the start, or from an earlier window's `end`."""
        documents: dict[str, list[str]] = {"train": [], "dev": [], "test": []}
        characters, paused, self._paused = 0, self._paused, None
        batches = paused[1] if paused and paused[0] == start else self._batches(start)
        for texts, end in batches:
            for text in texts:
                documents[split_of(text, self.held_out)].append(text)
                characters += len(text)
            if characters >= self.window_characters:
                self._paused = end, batches
                return Window(documents, end)
        return Window(documents, None)

    def documents(self) -> Iterator[str]:
        """Every document, of any split."""
        return (text for texts, _ in self._batches(None) for text in texts)

    def _batches(self, start: Place | None) -> Batches:
        path = Path(self.source).expanduser()
        return self._file_batches(path, start) if path.is_file() else self._data_set_batches(path, start)

    def _file_batches(self, path: Path, start: Place | None) -> Batches:
        read = start["rows"] if start else 0
        rows = islice(self._file_rows(path), read, None)
        while texts := list(islice(rows, _ROWS_AT_ONCE)):
            read += len(texts)
            yield _tidied(texts), {"rows": read}

    def _file_rows(self, path: Path) -> Iterator[str | None]:
        if (kind := format_of(path)) in MARKED_UP:
            raise XlitError(f"{path} holds markup. Give plain text, or a table with a column 'text'.")
        if kind not in TABLES:
            with open_source(path, self.encoding) as source:
                yield from source.lines()
            return
        with open_table(path, _find_header, encoding=self.encoding) as table:
            if (text := table.find("text")) is None:
                raise self._no_text(table.columns)
            only = {} if (lang := table.find("lang")) is None else {lang: self._is_wanted}
            for batch in table.read([text], only):
                yield from batch.columns[0]

    def _data_set_batches(self, path: Path, start: Place | None) -> Batches:
        name, subset = (str(path), None) if path.exists() else split_id(self.source)
        with hub_errors(self.source):
            from datasets import load_dataset

            stream = load_dataset(name, subset, data_dir=self.data_dir, split="train", streaming=True)
            stream = stream.with_format("arrow")
            if start:
                stream.load_state_dict(start)
            for table in stream.iter(_ROWS_AT_ONCE):
                columns = {plain_name(column): table[column] for column in table.column_names}
                if "text" not in columns:
                    raise self._no_text(table.column_names)
                texts = columns["text"].cast("large_string").to_pylist()
                if "lang" in columns:
                    rows = zip(texts, columns["lang"].cast("large_string").to_pylist(), strict=True)
                    texts = [text for text, lang in rows if self._is_wanted(lang)]
                yield _tidied(texts), stream.state_dict()

    def _is_wanted(self, lang: str | None) -> bool:
        return language_code(lang) in (language_code(self.lang), None)

    def _no_text(self, columns: list[str]) -> XlitError:
        found = f"only {', '.join(map(repr, columns))}" if columns else "nor any other"
        return XlitError(f"{self.source} has no column 'text', {found[:200]}.")


def _tidied(texts: list[str | None]) -> list[str]:
    """Half of an emoji, which JSON can hold and a tokenizer cannot, is dropped."""
    return [tidy for text in texts if text and (tidy := text.encode(errors="ignore").decode().lstrip(BOM).strip())]


def _find_header(rows: list[list[str]]) -> Start | None:
    return next((Start(at) for at, cells in enumerate(rows) if "text" in map(plain_name, cells)), None)
