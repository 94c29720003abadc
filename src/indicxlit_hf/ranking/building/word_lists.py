"""Reading word lists: tables of words, and IndicXlit's `word_prob_dicts`."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...errors import XlitError
from ...files.pairs import language_code
from ...files.source import BOM, open_source
from ...files.table import Start, plain_name
from ...files.tables import open_table
from ..word_model import RARE_ZIPF

_UPSTREAM_SUFFIX = "_word_prob_dict.json"
_COLUMNS = (("word",), ("zipf",), ("lang", "language"))
_is_label = re.compile(r"[a-z][a-z0-9_ -]*").fullmatch

WordLists = dict[str, dict[str, float]]
"""For each language, each word's zipf: log10 of its uses in a billion words."""


def read_word_lists(path: Path, codes: Collection[str], encoding: str = "utf-8") -> WordLists:
    """The lists of those languages, or of all. A table without a `lang` column needs exactly one code."""
    if not path.is_dir() and not path.name.endswith(_UPSTREAM_SUFFIX):
        return _read_table(path, codes, encoding)
    if not (files := sorted(path.rglob(f"*{_UPSTREAM_SUFFIX}")) if path.is_dir() else [path]):
        raise XlitError(f"{path} holds no file named like hi{_UPSTREAM_SUFFIX}.")
    by_code = {str(language_code(file.name.removesuffix(_UPSTREAM_SUFFIX))): file for file in files}
    return {code: _read_probabilities(file, encoding) for code, file in by_code.items() if not codes or code in codes}


def read_words(path: str, code: str) -> tuple[pa.Array, np.ndarray]:
    """One language's words, in lower case, and their zipfs, without those marked `held`.

    Training asks for each language in turn, in every process. So this takes only Parquet, and never goes row by row.
    """
    file = Path(path).expanduser()
    try:
        names = pc.unique(pq.read_table(file, columns=["lang"])["lang"].cast(pa.string())).to_pylist()
        own = pa.array([name for name in names if language_code(name) == code], pa.string())
        table = pq.read_table(file, filters=pc.field("lang").isin(own))
        if "held" in table.column_names:
            table = table.filter(~pc.field("held") | pc.field("held").is_null())
        table = table.select(["word", "zipf"]).drop_null()
        words = pc.utf8_lower(table["word"].cast(pa.string()))
        return words.combine_chunks(), table["zipf"].cast(pa.float64()).to_numpy()
    except (pa.ArrowException, OSError, KeyError) as error:
        cause = str(error).partition("\n")[0]
        raise XlitError(f"{path} is no Parquet file with the columns lang, word and zipf: {cause}") from error


def _read_probabilities(path: Path, encoding: str) -> dict[str, float]:
    with open_source(path, encoding) as source, source.decoding():
        text = source.text.read().removeprefix(BOM)
    try:
        return {word: math.log10(share) + 9 for word, share in json.loads(text).items() if share > 0}
    except (ValueError, TypeError, AttributeError) as error:
        raise XlitError(f"{path} is not a JSON object from words to probabilities ({error}).") from error


def _read_table(path: Path, codes: Collection[str], encoding: str) -> WordLists:
    lists: WordLists = defaultdict(dict)
    with open_table(path, _find_header, encoding=encoding) as table:
        columns = {names[0]: at for names in _COLUMNS if (at := table.find(*names)) is not None}
        if "word" not in columns:
            raise XlitError(f"{path} needs a header with the column 'word', and optionally 'zipf' and 'lang'.")
        if "zipf" not in columns and (other := table.find("count", "frequency", "freq", "probability")) is not None:
            raise XlitError(
                f"{path} has {table.columns[other]!r} in place of 'zipf', which is log10 of uses in a billion words."
            )
        if "lang" not in columns and len(codes) != 1:
            raise XlitError(f"{path} has no column 'lang', so name its one language with --lang.")
        for batch in table.read(list(columns.values())):
            cells, blank = dict(zip(columns, batch.columns, strict=True)), [None] * len(batch.lines)
            rows = zip(batch.lines, cells["word"], cells.get("zipf", blank), cells.get("lang", blank), strict=True)
            for line, word, zipf, lang in rows:
                if not (word := word and word.strip()):
                    continue
                if not (code := language_code(lang) or (min(codes) if len(codes) == 1 else None)):
                    raise table.error(line, "the language is missing.")
                if code not in codes and not _is_label(code):
                    raise table.error(line, f"{lang!r} is no language's code or name.")
                try:
                    value = float(zipf.replace(",", ".")) if zipf and zipf.strip() else RARE_ZIPF
                except ValueError:
                    value = math.nan
                if not -3 <= value <= 9:
                    raise table.error(line, f"zipf is log10 of uses in a billion words, at most 9, not {zipf!r}.")
                if not codes or code in codes:
                    lists[code][word] = max(value, lists[code].get(word, value))
    if not lists:
        raise XlitError(f"{path} has no words{' of ' + ', '.join(codes) if codes else ''}.")
    return lists


def _find_header(rows: list[list[str]]) -> Start | None:
    return next((Start(at) for at, cells in enumerate(rows) if "word" in map(plain_name, cells)), None)
