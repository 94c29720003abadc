"""Pairs on disk in Arrow, mapped into memory: a source is streamed once, and any row is then a look-up away."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from ..errors import XlitError
from ..files.output import whole_file
from ..files.pairs import Pair
from ..languages import Language, find_language
from ..progress import Progress
from .examples import word_pairs
from .hub import repository, split_id
from .pairs import read_pairs, splits_of

SCHEMA = pa.schema([(name, pa.int64() if name == "count" else pa.string()) for name in Pair._fields[:5]])
BLOCK_ROWS = 1 << 19
_ROWS_AT_ONCE = 1 << 13
_FORMAT = 2

log = logging.getLogger(__package__)


class PairStore:
    """Blocks of rows, numbered through. `datasets.Dataset.from_file` opens the same files."""

    def __init__(self, blocks: Iterable[pa.RecordBatch]) -> None:
        self.blocks = [block for block in blocks if len(block)]
        self.starts = np.cumsum([0, *map(len, self.blocks)])

    @classmethod
    def open(cls, *paths: Path) -> "PairStore":
        return cls(block for path in paths for block in pa.ipc.open_stream(pa.memory_map(str(path))))

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __iter__(self) -> Iterator[Pair]:
        for block in self.blocks:
            for start in range(0, len(block), _ROWS_AT_ONCE):
                columns = block.slice(start, _ROWS_AT_ONCE).columns
                yield from map(Pair, *(column.to_pylist() for column in columns))

    def take(self, rows: np.ndarray) -> pa.RecordBatch:
        """Block by block, because Arrow's own `take` first copies a whole table into one piece."""
        order = np.argsort(rows, kind="stable")
        groups = np.split(rows[order], np.searchsorted(rows[order], self.starts[1:-1]))
        parts = [
            block.take(at - start)
            for block, at, start in zip(self.blocks, groups, self.starts, strict=False)
            if len(at)
        ]
        return pa.concat_batches(parts).take(np.argsort(order))

    def where(self, column: str, values: pa.Array) -> "PairStore":
        """A copy, in memory, of the rows that have one of these values."""
        return PairStore(block.filter(pc.is_in(block[column], values)) for block in self.blocks)

    def distinct(self, column: str) -> list[str]:
        return sorted({value for block in self.blocks for value in pc.unique(block[column]).drop_null().to_pylist()})

    def letters(self) -> set[str]:
        return set().union(*(joined(block[side]) for block in self.blocks for side in ("roman", "native")))

    def checksum(self) -> str:
        """Changes with any value, and with the order of the rows."""
        total = hashlib.sha256()
        for block in self.blocks:
            columns = [column.cast(pa.string()) for column in block.columns]
            rows = pc.binary_join_element_wise(*columns, "\t", null_handling="replace")
            total.update(_end_to_end(rows).as_buffer())
        return total.hexdigest()


def joined(words: pa.Array) -> str:
    return _end_to_end(words).as_py()


def _end_to_end(words: pa.Array) -> pa.StringScalar:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(words)], words.cast(pa.string())), "")[0]


def write_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    rows = iter(pairs)

    def pieces() -> Iterator[pa.RecordBatch]:
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            yield pa.record_batch(list(zip(*some, strict=True))[: len(SCHEMA)], schema=SCHEMA)

    with whole_file(path, overwrite=True) as draft, pa.ipc.new_stream(str(draft), SCHEMA) as writer:
        stream = pieces()
        while block := list(islice(stream, BLOCK_ROWS // _ROWS_AT_ONCE)):
            writer.write_batch(pa.concat_batches(block))


def cached_pairs(
    source: str,
    split: str | None,
    codes: Sequence[str],
    *,
    only_if_named: bool = False,
    encoding: str = "utf-8",
    cache_dir: str | None = None,
    language_of: Callable[[str], Language] = find_language,
) -> PairStore:
    """The `word_pairs` of a source. They are read again only when its files, or its commit on the Hub, change.

    A source without splits counts as any split, unless `only_if_named` asks for no pairs instead.
    """
    from huggingface_hub import cached_assets_path

    folder = Path(cache_dir).expanduser() if cache_dir else cached_assets_path("indicxlit-hf", "pairs")
    folder.mkdir(parents=True, exist_ok=True)
    if not (local := Path(source).expanduser()).exists():
        split_id(source)  # a file that is gone must not pass for a Hub that is down
    name = digest(_FORMAT, str(local.resolve()) if local.exists() else source, split, only_if_named, codes, encoding)
    with FileLock(folder / f"{name}.lock"):  # one process of each machine reads; the others wait for it
        older = sorted(folder.glob(f"{name}-*.arrow"))
        try:
            path = folder / f"{name}-{version(source)}.arrow"
        except XlitError:
            if not older:
                raise
            log.warning("The Hub does not give %s now, so its cached copy is used.", source)
            path = older[0]
        if not path.exists():
            for stale in folder.glob(f".{name}-*"):  # what a killed process left
                stale.unlink()
            left_out: Counter[str] = Counter()

            def count_out(_: Pair, reason: str) -> None:
                left_out[reason] += 1

            with Progress(f"Reading {source}") as bar:
                absent = only_if_named and split not in splits_of(source, encoding)
                pairs = (
                    () if absent else read_pairs(source, split=split, lang=codes, encoding=encoding, on_skip=count_out)
                )
                write_pairs(path, word_pairs(bar.track(pairs), count_out, language_of))
            for reason, count in left_out.items():
                log.warning("%s, %s: left out %s pairs %s.", source, split or "all", f"{count:,}", reason)
            for stale in older:
                stale.unlink()
        return PairStore.open(path)


def version(source: str) -> str:
    path = Path(source).expanduser()
    if not path.exists():
        return digest(repository(source).sha)
    files = sorted(path.rglob("*") if path.is_dir() else [path, *path.parent.glob(f"{path.stem}.*")])
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()])


def digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
