"""A word's outputs in their final order."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Protocol

from ..languages import Language


@dataclass(slots=True)
class Choices:
    texts: list[str]
    scores: list[float]
    """Log-probabilities for the word by itself. The first is the answer's."""
    running_scores: list[float]
    """The same for the word in running text, before its neighbours are heard."""
    contenders: int
    """How many, from the first, may be the answer. The rest only fill up a list of suggestions."""

    @classmethod
    def only(cls, text: str, score: float = 0.0) -> "Choices":
        return cls([text], [score], [score], 1)

    @classmethod
    def ordered(cls, texts: list[str], scores: list[float], running_scores: list[float], contenders: int) -> "Choices":
        """Put the best contender first."""
        if best := max(range(contenders), key=scores.__getitem__):
            order = [best, *range(best), *range(best + 1, len(texts))]
            texts, scores, running_scores = (
                [texts[i] for i in order],
                [scores[i] for i in order],
                [running_scores[i] for i in order],
            )
        return cls(texts, scores, running_scores, contenders)

    def rescored(self, scores: list[float]) -> "Choices":
        """With new log-probabilities, unless the answer was settled by a rule."""
        return self.ordered(self.texts, scores, scores, self.contenders) if self.scores[0] < 0 else self

    def after(self, text: str) -> "Choices":
        """These as mere suggestions behind a settled answer."""
        others = [other for _, other in self.best(len(self.texts)) if other != text]
        scores = [0.0] + [-inf] * len(others)
        return Choices([text, *others], scores, scores, 1)

    def best(self, count: int) -> list[tuple[float, str]]:
        """The answer, then the likeliest others, none of which counts as likelier than the answer."""
        scores, texts = self.scores, self.texts
        others = sorted(range(1, len(texts)), key=scores.__getitem__, reverse=True)[: count - 1]
        return [(min(scores[at], scores[0]), texts[at]) for at in (0, *others)]


class Context(Protocol):
    def knows(self, language: Language) -> bool: ...

    def rescore(self, runs: list[list[Choices]], language: Language) -> list[list[Choices]]:
        """Weigh each word's `running_scores` against its neighbours in a run of two or more adjacent native words.

        Return each word's `rescored` choices. Only contenders may sway a neighbour.
        """


def best_combinations(words: Sequence[Choices], count: int) -> list[tuple[float, list[str]]]:
    """The likeliest ways to pick an output for each word, the answer first."""
    if len(words) == 1:
        return [(score, [text]) for score, text in words[0].best(count)]
    firsts = [word.texts[0] for word in words]
    ways: list[tuple[float, dict[int, str]]] = [(0.0, {})]
    for at, word in enumerate(words):
        grown = [
            (total + score, changes | {at: text} if rank else changes)
            for total, changes in ways
            for rank, (score, text) in enumerate(word.best(count))
        ]
        ways = heapq.nlargest(count, grown, key=lambda way: way[0])
    return [(total, [changes.get(at, first) for at, first in enumerate(firsts)]) for total, changes in ways]
