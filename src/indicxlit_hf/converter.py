"""From words to ranked outputs with one model: the search, the extra readings, the ranker, and a cache."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .languages import LATIN, Direction, Language, Script
from .models.folder import ModelFolder
from .ranking.choices import Choices, best_combinations
from .ranking.ranker import Ranker
from .ranking.readings import with_readings
from .search.beam import Beam
from .search.crew import Crew
from .search.decoder import Candidates, Decoder
from .text.words import Word, read_word

CACHED_WORDS = 100_000
PLAIN_BEAM = Beam(width=4, gaps=(3.0, 3.0, 3.0))
RANKED_BEAMS = {"native": Beam(width=12, gaps=(1.5, 6.5, 10.0)), "roman": Beam(width=4, gaps=(2.0, 3.5, 4.0))}
FAST_BEAMS = RANKED_BEAMS | {"native": Beam(width=8, gaps=(1.0, 5.0, 9.0))}
_SHORTHAND = 1
"""A word of so few letters may stand for many others, and gets twice the default beam."""

Purpose = tuple[Direction, str, int]
"""The direction, the language's code and the number of outputs wanted."""


class Converter:
    def __init__(
        self, folder: ModelFolder, decoder: Decoder, beam_width: int | None, rank: bool, fast: bool = False
    ) -> None:
        self.folder, self.decoder, self._beam_width = folder, decoder, beam_width
        self._ranked_beams = FAST_BEAMS if fast else RANKED_BEAMS
        self.ranker = Ranker(folder.path) if rank else None
        self.context = self.ranker.context if self.ranker else None
        self._cache: OrderedDict[tuple[Word, Purpose], Choices] = OrderedDict()
        self._cache_lock = threading.Lock()

    def read(self, typed: Iterable[str], to: Direction, language: Language, scholarly: bool = False) -> list[Word]:
        return [read_word(word, to, language, self.decoder.vocabulary.letters, scholarly) for word in typed]

    def begin(
        self, words: set[Word], to: Direction, language: Language, wanted: int, crew: Crew
    ) -> Callable[[], dict[Word, Choices]]:
        """Start on the words. Calling the result gives `wanted` outputs or more for each, if the model finds them."""
        self.folder.require_direction(to)
        long_words = {word: word.pieces() for word in words if word.is_long}
        short_words, purpose = words.difference(long_words).union(*long_words.values()), (to, language.code, wanted)
        found = self._recall(short_words, purpose)
        # Longest first, so that the threads end together.
        new = sorted(short_words.difference(found), key=lambda word: -len(word.spelling))
        results = self.decoder.begin(partial(self._decode, to=to, language=language, wanted=wanted), new, crew)

        def finish() -> dict[Word, Choices]:
            self._remember(decoded := dict(zip(new, results, strict=True)), purpose)
            found.update(decoded)
            for word, parts in long_words.items():
                ways = best_combinations([found[part] for part in parts], wanted)
                scores = [score for score, _ in ways]
                found[word] = Choices(["".join(texts) for _, texts in ways], scores, scores, 1)
            return found

        return finish

    def candidates(self, words: Sequence[Word], to: Direction, language: Language, wanted: int = 1) -> list[Candidates]:
        """What the ranker chooses from. Where it has word models, the search is wider and follows them."""
        starts = self.ranker.known_starts(to, language) if self.ranker else None
        beam = PLAIN_BEAM if starts is None else self._ranked_beams[to]
        beam = replace(beam, width=self._beam_width or beam.width, wanted=wanted, known_starts=starts)
        by_width, is_default = defaultdict(list), starts is not None and to == "native" and not self._beam_width
        for word in words:
            by_width[beam.width * (2 if is_default and len(word.spelling) <= _SHORTHAND else 1)].append(word)
        tag, script = self.folder.tag(language), _target(to, language)
        by_word: dict[Word, Candidates] = {}
        for width, some in by_width.items():
            spellings = [word.spelling for word in some]
            by_word |= zip(some, self.decoder.search(spellings, tag, script, replace(beam, width=width)), strict=True)
        found = [by_word[word] for word in words]
        if not self.ranker:
            return found
        return [with_readings(word, each, language) for word, each in zip(words, found, strict=True)]

    def score(
        self, sources: Iterable[str], targets: Iterable[str], to: Direction, language: Language
    ) -> list[np.ndarray]:
        self.folder.require_direction(to)
        back: Direction = "roman" if to == "native" else "native"
        pairs = list(zip(self.read(sources, to, language), self.read(targets, back, language), strict=True))

        def score_some(some: Sequence[tuple[Word, Word]]) -> list[np.ndarray]:
            sources, targets = ([word.spelling for word in side] for side in zip(*some, strict=True))
            return self.decoder.score(sources, targets, self.folder.tag(language), _target(to, language))

        return self.decoder.share_out(score_some, pairs)

    def _decode(self, words: Sequence[Word], to: Direction, language: Language, wanted: int) -> list[Choices]:
        found = self.candidates(words, to, language, wanted)
        ranked = self.ranker and self.ranker.rank([word.spelling for word in words], found, to, language)
        return ranked or [Choices(each.texts, each.scores, each.scores, each.contenders) for each in found]

    def _recall(self, words: Iterable[Word], purpose: Purpose) -> dict[Word, Choices]:
        found = {}
        with self._cache_lock:
            for word in words:
                if cached := self._cache.get(key := (word, purpose)):
                    self._cache.move_to_end(key)
                    found[word] = cached
        return found

    def _remember(self, decoded: dict[Word, Choices], purpose: Purpose) -> None:
        with self._cache_lock:
            self._cache.update(((word, purpose), choices) for word, choices in decoded.items())
            while len(self._cache) > CACHED_WORDS:
                self._cache.popitem(last=False)


def _target(to: Direction, language: Language) -> Script:
    return language.script if to == "native" else LATIN
