"""From a stream of lines to the ranked outputs for their words. Each distinct word of a batch is converted once."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .batches import take
from .converter import Converter
from .languages import Language
from .ranking.choices import Choices
from .route import Route
from .search.crew import Crew
from .text.schemes import is_scholarly
from .text.splitting import Sentence

_MOST_LINES, _MOST_CHARACTERS = 20_000, 100_000

Found = dict[bool, dict[str, Choices]]
"""By whether a word's line follows a scholarly scheme, and then by the word as typed."""


class _Batch(NamedTuple):
    sentences: list[Sentence]
    schemes: list[bool]
    typed: dict[bool, set[str]]
    under_way: list[tuple[bool, Callable[[], dict[str, Choices]]]]


@dataclass(frozen=True)
class Lookup:
    route: Route
    wanted: int
    converter_of: Callable[[Language], Converter]
    crew: Crew

    def batches(self, lines: Iterator[str]) -> Iterator[tuple[list[Sentence], list[list[Choices]]]]:
        """Work a batch ahead, so that the other threads decode while this one splits and joins lines."""
        found: Found = {False: {}, True: {}}
        batch = self._begin(lines, None)
        while batch:
            following = self._begin(lines, batch)
            found = _finish(batch, found)
            yield batch.sentences, [_settled(*each, found) for each in zip(batch.sentences, batch.schemes, strict=True)]
            batch = following

    def _begin(self, lines: Iterator[str], previous: _Batch | None) -> _Batch | None:
        """Split the next lines, and start on those of their words that the previous batch will not give."""
        if not (sentences := list(map(self.route.split, take(lines, _MOST_LINES, len, _MOST_CHARACTERS)))):
            return None
        schemes = [self.route.to == "native" and len(each.words) > 1 and is_scholarly(each.words) for each in sentences]
        batch = _Batch(sentences, schemes, {False: set(), True: set()}, [])
        for sentence, scholarly in zip(sentences, schemes, strict=True):
            batch.typed[scholarly].update(sentence.words)
        for scholarly, words in batch.typed.items():
            by_language = defaultdict(list)
            for word in words - previous.typed[scholarly] if previous else words:
                by_language[self.route.language_of(word)].append(word)
            batch.under_way.extend((scholarly, self._begin_words(*group, scholarly)) for group in by_language.items())
        return batch

    def _begin_words(self, language: Language, typed: list[str], scholarly: bool) -> Callable[[], dict[str, Choices]]:
        converter, to = self.converter_of(language), self.route.to
        words = converter.read(typed, to, language, scholarly)
        finish = converter.begin({word for word in words if word.spelling}, to, language, self.wanted, self.crew)

        def by_typed() -> dict[str, Choices]:
            converted = finish()
            return {each: converted.get(word) or Choices.only(each) for each, word in zip(typed, words, strict=True)}

        return by_typed


def _finish(batch: _Batch, previous: Found) -> Found:
    found = {
        scholarly: {word: known[word] for word in batch.typed[scholarly].intersection(known)}
        for scholarly, known in previous.items()
    }
    for scholarly, finish in batch.under_way:
        found[scholarly] |= finish()
    return found


def _settled(sentence: Sentence, scholarly: bool, found: Found) -> list[Choices]:
    """The choices for each word, behind any answer that a rule has settled."""
    choices = list(map(found[scholarly].__getitem__, sentence.words))
    for at, output in sentence.settled.items():
        choices[at] = choices[at].after(output) if len(choices) == 1 else Choices.only(output)
    return choices
