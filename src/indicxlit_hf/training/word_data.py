"""The pairs of a run on words: what it learns from, what it is checked on, and what must stay out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.cache import PairStore, cached_pairs, digest
from ..data.mixture import Mixture, Part, Rule, matching
from ..data.sampling import shuffled
from ..errors import XlitError
from ..languages import Language
from .journal import log
from .teacher import Teacher

_DEV_SHARE = 0.05
_LEAST_SHARE = 0.08
"""In a noisy source, a spelling with less than this share of its word's count is a slip."""


class WordData:
    def __init__(self, settings: Any, language_of: Callable[[str], Language]) -> None:
        self._settings, self._language_of = settings, language_of
        self._wanted = sorted({language_of(name).code for name in settings.languages})
        self.train = self._read(settings.data, "train")
        self.codes = self.train.distinct("lang")
        if (missing := sorted(set(self._wanted) - set(self.codes))) or not self.codes:
            where = f" in {', '.join(missing)}" if missing else ""
            raise XlitError(f"{settings.data} has no word pairs to train on{where}.")
        self._set_aside = pa.array([], pa.string())
        dev = self._read(settings.dev_data, "dev") if settings.dev_data else self._read(settings.data, "dev", True)
        self.dev = dev.where("lang", pa.array(self.codes))
        if not len(self.dev):
            if settings.dev_data:
                raise XlitError(f"{settings.dev_data} has no word pairs in {', '.join(self.codes)}.")
            self.dev = self._split_off()
        self.fingerprint = digest(self.train.checksum(), self.dev.checksum())
        log.info("%s training pairs and %s for validation, in %s.", f"{len(self.train):,}", f"{len(self.dev):,}",
                 ", ".join(self.codes))  # fmt: skip

    def mixture(self, longest: int, teacher: Teacher | None) -> Mixture:
        """`longest` is the most characters that the model takes."""
        settings = self._settings
        parts = [Part(self.train, to) for to in settings.directions]
        dropped = self._noise(teacher)
        if teacher and settings.words:
            stores = self.dev, self._read(settings.data, "test", True)
            made = teacher.back_transliterations(
                self.codes, {word for store in stores for pair in store for word in pair[:2]}
            )
            log.info("%s back-transliterated pairs join them.", f"{sum(len(part.pairs) for part in made):,}")
            parts += made
        elif teacher or settings.words:
            log.info("Nothing is back-transliterated: this run has no %s.", "--words" if teacher else "--model")

        def usable(store: PairStore, at: int) -> np.ndarray:
            block = store.blocks[at]
            rows = np.maximum(*(pc.utf8_length(block[side]).to_numpy() for side in ("roman", "native"))) <= longest
            if store is self.train:
                start, end = store.starts[at : at + 2]
                rows[dropped[(dropped >= start) & (dropped < end)] - start] = False
                rows &= ~pc.is_in(block["native"], self._set_aside).to_numpy(zero_copy_only=False)
            return rows

        (scratch := Path(settings.output_dir).expanduser()).mkdir(parents=True, exist_ok=True)
        return Mixture(
            parts, list(map(Rule.parse, settings.weights)), usable, settings.temperature, settings.seed, scratch
        )

    def _read(self, source: str, split: str, only_if_named: bool = False) -> PairStore:
        settings = self._settings
        return cached_pairs(source, split, self._wanted, only_if_named=only_if_named, encoding=settings.encoding,
                            cache_dir=settings.cache_dir, language_of=self._language_of)  # fmt: skip

    def _split_off(self) -> PairStore:
        """By native word, so that no spelling of a validation word is trained on."""
        count = min(max(1, int(_DEV_SHARE * len(self.train))), self._settings.eval_words * len(self.codes))
        self._set_aside = self.train.take(shuffled(np.arange(count), len(self.train), seed=0))["native"]
        return self.train.where("native", self._set_aside)

    def _noise(self, teacher: Teacher | None) -> np.ndarray:
        """The rows of noisy sources that are slips, or that the teacher doubts."""
        patterns, store = self._settings.noisy_sources, self.train
        found = [start + np.flatnonzero(matching(block["source"], patterns))
                 for block, start in zip(store.blocks, store.starts, strict=False) if patterns]  # fmt: skip
        if not len(rows := np.concatenate([np.zeros(0, np.int64), *found])):
            return rows
        pairs = store.take(rows)
        keys = pc.binary_join_element_wise(pairs["source"].fill_null(""), pairs["lang"], pairs["native"], "\t")
        words, counts = keys.dictionary_encode().indices.to_numpy(), pairs["count"].to_numpy()
        noise = counts < _LEAST_SHARE * np.bincount(words, counts)[words]
        if teacher:
            noise |= teacher.doubts(pairs)
        log.info("Left out %s of the %s pairs of noisy sources.", f"{noise.sum():,}", f"{len(rows):,}")
        return rows[noise]
