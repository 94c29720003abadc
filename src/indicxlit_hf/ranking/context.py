"""Sentence context from counts of adjacent words, and of adjacent word endings, which catch agreement."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np

from ..batches import take
from ..hashing import pair_keys, word_keys
from ..languages import Language
from .choices import Choices
from .features import Knowledge
from .scorer import Examples, Groups, Scorer
from .word_model import WordModel, counts_in

_ENDING = 2
_ENDING_SALT = np.uint64(1 << 60)
_ALL = np.array([1 << 59], np.uint64)
"""The key under which the number of words in the prose is counted, in thousands."""
_WORDS_AT_ONCE = 4000


class NeighbourContext:
    def __init__(self, scorer: Scorer, knowledge: Callable[[Language], Knowledge | None]) -> None:
        self._scorer, self._knowledge = scorer, knowledge

    def knows(self, language: Language) -> bool:
        return True

    def rescore(self, runs: list[list[Choices]], language: Language) -> list[list[Choices]]:
        if not (knowledge := self._knowledge(language)):
            return runs
        # A long run is cut into pieces, each with one more word on either side, which is all that a word hears.
        most, heard = _WORDS_AT_ONCE, list[Choices]()
        pieces = ((run[max(at - 1, 0) : at + most + 1], at > 0) for run in runs for at in range(0, len(run), most))
        while some := take(pieces, most, lambda piece: len(piece[0]), most):
            examples = describe_neighbours([words for words, _ in some], knowledge.native)
            scores = examples.groups.split(self._scorer.log_probabilities(examples, language))
            for words, borrows in some:
                heard += list(map(Choices.rescored, words, scores))[borrows : borrows + most]
        in_order = iter(heard)
        return [list(islice(in_order, len(run))) for run in runs]


def describe_neighbours(runs: Sequence[Sequence[Choices]], word_model: WordModel) -> Examples:
    """For each candidate: how much more often than by chance it stands beside each neighbour's likeliest two."""
    words = [word for run in runs for word in run]
    groups = Groups([len(word.texts) for word in words], [word.contenders for word in words])
    scores = np.maximum([score for word in words for score in word.running_scores], -30)
    views = _views([text for word in words for text in word.texts])

    order = np.lexsort((-scores, ~groups.contending, groups.owners))
    has_second = np.array([word.contenders > 1 for word in words])
    likeliest = np.column_stack([order[groups.starts], order[groups.starts + has_second]])
    shares = np.exp(scores[likeliest])
    shares[:, 1] *= has_second
    shares /= shares.sum(axis=1, keepdims=True)

    table, run_of = word_model.neighbours, np.repeat(np.arange(len(runs)), list(map(len, runs)))
    prose_size = max(1000 * counts_in(table, _ALL)[0], 1000)
    counts = [np.maximum(counts_in(table, keys), 0.7) for keys in views]
    columns = [scores, scores - groups.top(scores), word_model.common_zipfs(views[0]), np.log(counts[0])]
    for side in (-1, 1):
        beside = np.clip(groups.owners + side, 0, len(words) - 1)
        present = (beside != groups.owners) & (run_of[beside] == run_of[groups.owners])
        theirs, weights = likeliest[beside], shares[beside]
        columns.append(present)
        for keys, count in zip(views, counts, strict=True):
            together = counts_in(table, pair_keys(*(keys[:, None], keys[theirs])[::side]))
            by_chance = count[:, None] * count[theirs] / prose_size
            for smoothing in (0.02, 1.0):
                lift = ((together + smoothing) / (by_chance + smoothing) * weights).sum(axis=1)
                columns.append(np.log(lift) * present)
    features = np.column_stack(columns)
    relative = groups.above_mean(features[:, 2:], np.exp(scores))
    return Examples(np.column_stack([features, relative]).astype(np.float32), groups)


class NeighbourCounts:
    """Counts prose in bounded memory, keeping the `most` entries that are worth the most."""

    def __init__(self, most: int) -> None:
        self._most, self._words = most, 0
        self._keys = np.zeros(0, np.uint64)
        self._counts: np.ndarray = np.zeros(0)
        self._worths: np.ndarray = np.zeros(0)

    def add(self, runs: Iterable[Sequence[str]]) -> None:
        texts = [word for run in runs for word in (*run, "")]
        present = np.array(list(map(bool, texts)), bool)
        adjacent, (words, endings) = present[:-1] & present[1:], _views(texts)
        _, kinds, uses = np.unique(words, return_inverse=True, return_counts=True)
        commonness = np.log(uses[kinds])
        # A pair of words tells the most, above all one of common words, which is likelier to come again.
        seen = [
            (pair_keys(words[:-1], words[1:])[adjacent], 1 + 0.05 * (commonness[:-1] + commonness[1:])[adjacent]),
            (pair_keys(endings[:-1], endings[1:])[adjacent], 0.4),
            (words[present], 0.6),
            (endings[present], 0.6),
        ]
        self._words += int(present.sum())
        keys, places = np.unique(np.concatenate([self._keys, *(new for new, _ in seen)]), return_inverse=True)
        counts = np.bincount(places, np.append(self._counts, np.ones(len(places) - len(self._keys))))
        worths = np.bincount(places, np.concatenate([self._worths, *(np.full(len(new), worth) for new, worth in seen)]))
        kept = np.argsort(-worths, kind="stable")[: 30 * self._most]
        self._keys, self._counts, self._worths = keys[kept], counts[kept], worths[kept]

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        keys, counts = self._keys[: self._most], self._counts[: self._most]
        return np.append(keys, _ALL), np.append(counts, max(1, self._words / 1000))


def _views(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    return word_keys(words), word_keys([word[-_ENDING:] for word in words]) + _ENDING_SALT
