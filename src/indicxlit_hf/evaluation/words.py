"""Scoring a `Transliterator` on word pairs, by source and language."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from tokenizers import Tokenizer

from ..errors import XlitError
from ..files.pairs import Pair
from ..languages import Direction
from ..transliterator import Transliterator
from .metrics import Counted, Scores, Tokenize, comparable, score_predictions
from .report import Report, settings_of
from .selection import LanguageChoice

References = dict[str, list[str]]
"""Each distinct word, with its right spellings in the order of their rows."""
_WORDS_A_JOB = 4096


def evaluate_pairs(
    xlit: Transliterator,
    pairs: Iterable[Pair],
    *,
    to: Direction = "native",
    languages: Sequence[str] = (),
    sources: Sequence[str] = (),
    k: int = 5,
    counted: Counted = "any",
    limit: int | None = None,
    track: Callable[[list], Iterable] = iter,
) -> Report[Scores]:
    """Score each distinct word of each source and language once, against the spellings that its rows give it.

    Args:
        languages: Those to score; all by default. Pairs without a language take the only one named.
        sources: Those to score; each by default. "a+b" pools two, and "all" pools every one.
        counted: Whether "any" of a word's references counts, or only the "last".
        limit: The size of a seeded sample of each source's words in each language.
        track: Wraps the list of jobs, for a progress bar.
    """
    groups = _group(pairs, to, LanguageChoice(xlit, languages), [sources] if isinstance(sources, str) else sources)
    outputs: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for by_language in groups.values():
        for code, words in by_language.items():
            if limit and len(words) > limit:
                by_language[code] = {word: words[word] for word in random.Random(0).sample(sorted(words), limit)}
            outputs[code] |= {word: [] for word in by_language[code]}

    jobs = [
        (code, words[start : start + _WORDS_A_JOB])
        for code, found in outputs.items()
        for words in [list(found)]
        for start in range(0, len(words), _WORDS_A_JOB)
    ]
    for code, some in track(jobs):
        for word, suggestions in zip(some, xlit.suggest(some, code, k, to=to), strict=True):
            outputs[code][word] = [suggestion.text for suggestion in suggestions]

    tokenize_of = cache(_load_tokenize)

    def score(code: str, words: References) -> Scores:
        tokenize = tokenize_of(str(xlit.folder_of(xlit.language(code)).path / "tokenizer.json"))
        predictions = [outputs[code][word] for word in words]
        return score_predictions(predictions, list(words.values()), k=k, counted=counted, tokenize=tokenize)

    scores = {
        source: {code: score(code, words) for code, words in sorted(by_language.items())}
        for source, by_language in groups.items()
    }
    return Report(scores, settings_of(xlit, to) | {"unit": "words", "k": k, "references": counted, "limit": limit})


def _group(
    pairs: Iterable[Pair], to: Direction, choice: LanguageChoice, sources: Sequence[str]
) -> dict[str, dict[str, References]]:
    members = {pool: {name.strip().lower() for name in pool.split("+")} for pool in sources}
    groups: dict[str, dict[str, References]] = {pool: {} for pool in sources}
    names: dict[str, str] = {}
    for pair in pairs:
        if not (code := choice.code_of(pair.lang)):
            continue
        name = names.setdefault(key := (pair.source or "").lower(), pair.source or "")
        word, right = (pair.roman, pair.native) if to == "native" else (pair.native, pair.roman)
        pools = [pool for pool, held in members.items() if key in held or "all" in held] if sources else [name]
        for pool in pools:
            groups.setdefault(pool, {}).setdefault(code, {}).setdefault(comparable(word), []).append(right)
    if names and (unknown := sorted(set().union(*members.values()) - names.keys() - {"all"})):
        present = ", ".join(sorted(filter(None, names.values()))) or "none"
        raise XlitError(f"No chosen pair has the source {unknown[0]!r}. Their sources are: {present}.")
    choice.require_found({code for by_language in groups.values() for code in by_language}, "pairs")
    return groups if sources else dict(sorted(groups.items()))


def _load_tokenize(path: str) -> Tokenize | None:
    """None if the tokens are single characters."""
    tokenizer = Tokenizer.from_file(path)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    added = tokenizer.get_added_tokens_decoder()
    if all(len(token) == 1 or token_id in added for token, token_id in tokenizer.get_vocab().items()):
        return None
    return lambda texts: [encoding.ids for encoding in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
