"""Opening what is read, as bytes or as text that keeps its line ends."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from ..batches import growing
from ..errors import XlitError

StrPath = str | os.PathLike[str]
BOM = "\ufeff"
LONGEST_LINE = 16_000_000
"""In characters. It is also the limit for a cell."""
_FIRST_BYTES, _MOST_BYTES, _LONG_LINE = 64_000, 8_000_000, 2_000_000


class Source:
    """An open file, or standard input."""

    def __init__(self, name: str, file: io.BufferedReader, encoding: str) -> None:
        self.name, self.file, self.encoding = name, file, encoding
        self._size = os.fstat(file.fileno()).st_size if file.seekable() else 0
        try:
            self.text = io.TextIOWrapper(file, encoding, newline="")
        except LookupError as error:
            raise XlitError(f"Unknown encoding {encoding!r}. Examples are utf-8, utf-16 and cp1252.") from error

    def share_read(self) -> float | None:
        """From 0 to 1, where the size is known."""
        return self.file.tell() / self._size if self._size else None

    def lines(self) -> Iterator[str]:
        with self.decoding():
            for number, line in enumerate(iter(lambda: self.text.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise XlitError(f"{self.name}, line {number}: longer than {LONGEST_LINE:,} characters.")
                yield line

    def chunks(self, ending: str = "\n ") -> Iterator[str]:
        """As much text as has arrived, so that a file comes in large pieces and a person's typing line by line.

        Each piece ends a line or, in a very long line, at another character of `ending`.
        """
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # a pipe holds 64 KB unless asked for more, too little to keep all cores busy
                fcntl.fcntl(self.file, fcntl.F_SETPIPE_SZ, 1 << 20)
        rest = ""
        with self.decoding():
            reads = map(self.file.read1, growing(_FIRST_BYTES, _MOST_BYTES))
            for text in codecs.iterdecode(takewhile(bool, reads), self.encoding):
                rest += text
                cut = text.rfind("\n")
                if cut < 0 and len(rest) > _LONG_LINE:
                    cut = max(map(text.rfind, ending))
                if cut >= 0:
                    cut += len(rest) - len(text) + 1
                    yield rest[:cut]
                    rest = rest[cut:]
                elif len(rest) > LONGEST_LINE:
                    raise XlitError(f"{self.name} has over {LONGEST_LINE:,} characters without a break.")
        if rest:
            yield rest

    @contextmanager
    def decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise XlitError(
                f"{self.name} has bytes that do not decode as {self.encoding}. "
                "Save it as UTF-8, or name its encoding with --encoding."
            ) from error


@contextmanager
def open_source(path: StrPath | None, encoding: str = "utf-8") -> Iterator[Source]:
    """None is standard input."""
    name = "standard input" if path is None else str(path)
    try:
        file = open(0 if path is None else Path(path).expanduser(), "rb", closefd=path is not None)  # noqa: SIM115
    except OSError as error:
        raise XlitError(f"Cannot read {name}: {error.strerror}.") from error
    with file:
        yield Source(name, file, encoding)
