"""What a trained model adds to the data of its next run: back-transliterated word lists, and doubts about pairs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from ..data.cache import PairStore, digest, version, write_pairs
from ..data.examples import word_pairs
from ..data.mixture import Part
from ..files.output import whole_file
from ..files.pairs import Pair
from ..languages import ENGLISH, LATIN, Direction, Language, Script, find_language
from ..models.folder import ModelFolder
from ..models.loading import load_tokenizer
from ..ranking.building.word_lists import read_words
from ..search.decoder import Decoder
from ..text.normalising import normalise_native
from .encoding import WordEncoder
from .journal import log

_LONGEST = 24
_LEAST_FIT = -1.0
"""Mean log-probability of a token, both ways. Pairs below it are translations or misaligned."""
_LEAST_CHANCE = 4.0
"""Sampling passes over tokens this many nats less likely than the best."""


class Teacher:
    """Its work is kept in the run's folder, language by language, and shared out among the processes."""

    def __init__(
        self,
        base: ModelFolder,
        settings: Any,
        accelerator: Any,
        autocast: Callable[[], AbstractContextManager[Any]],
        data: str,
    ) -> None:
        self._base, self._settings, self._accelerator, self._autocast = base, settings, accelerator, autocast
        words = settings.words and version(settings.words)
        name = digest(base.fingerprint(), data, words, settings.words_limit, settings.scarce_languages,
                      settings.borrowed_tags, settings.noisy_sources, settings.seed)  # fmt: skip
        self._folder = Path(settings.output_dir).expanduser() / "teacher" / name

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder.load(self._base, device=str(self._accelerator.device), threads=torch.get_num_threads())

    @cached_property
    def _tags(self) -> dict[str, str]:
        return {language.code: self._base.tag(language) for language in self._base.languages}

    @cached_property
    def _encoder(self) -> WordEncoder:
        return WordEncoder(load_tokenizer(self._base), self._tags)

    def _language(self, code: str) -> Language:
        return find_language(code, self._base.languages)

    def doubts(self, pairs: pa.RecordBatch) -> np.ndarray:
        """Which pairs the model finds too unlikely."""
        path = self._folder / "doubts.npy"
        if self._accelerator.is_main_process and not path.exists():
            log.info("Scoring %s pairs of noisy sources.", f"{len(pairs):,}")
            doubted = np.zeros(len(pairs), bool)
            for code in self._tags.keys() & set(pc.unique(pairs["lang"]).to_pylist()):
                rows = pc.indices_nonzero(pc.equal(pairs["lang"], code)).to_numpy()
                roman, native = (pairs[side].take(rows).to_pylist() for side in ("roman", "native"))
                with self._autocast():
                    there = self._decoder.score(roman, native, self._tags[code], self._language(code).script)
                    back = self._decoder.score(native, roman, self._tags[code], LATIN)
                doubted[rows] = [np.concatenate(both).mean() < _LEAST_FIT for both in zip(there, back, strict=True)]
            with whole_file(path) as draft:
                np.save(draft, doubted)
        self._accelerator.wait_for_everyone()
        return np.load(path)

    def back_transliterations(self, codes: Sequence[str], held: set[str]) -> list[Part]:
        """Pairs for the direction whose target is a real word. No side of any is in `held`."""
        jobs = [(to, code) for to in self._settings.directions for code in codes if code in self._tags]
        paths = {job: self._folder / "to-{}-{}.arrow".format(*job) for job in jobs}
        for to, code in jobs[self._accelerator.process_index :: self._accelerator.num_processes]:
            if not paths[to, code].exists():
                log.info("Back-transliterating words for %s, to %s.", code, to)
                pairs = word_pairs(self._make_pairs(to, code), lambda *_: None, self._language)
                write_pairs(paths[to, code], (pair for pair in pairs if held.isdisjoint(pair[:2])))
        self._accelerator.wait_for_everyone()
        return [Part(PairStore.open(path), to) for (to, _), path in paths.items()]

    def _make_pairs(self, to: Direction, code: str) -> Iterator[Pair]:
        settings, language = self._settings, self._language(code)
        random = np.random.default_rng([settings.seed, *f"{to}{code}".encode()])
        words, zipf = read_words(settings.words, code if to == "native" else ENGLISH.code)
        lengths = pc.utf8_length(words).to_numpy()
        if to == "native":  # common words are typed in more ways
            times = 1 + (zipf > 3) + (zipf > 4) + (code in settings.scarce_languages)
        else:
            times = (zipf > 2.7) & (lengths > 3) & (random.random(len(words)) < 0.4)
        chosen = random.permutation(np.repeat(np.arange(len(words)), times * (lengths <= _LONGEST)))
        chosen = chosen[: settings.words_limit]
        chosen = chosen[np.argsort(lengths[chosen], kind="stable")]
        tags = [tag for tag in settings.borrowed_tags.get(code, []) if to == "native" and tag in self._tags] or [code]
        # This bounds a batch's tokens, for memory, and its rows, of which CUDA's attention takes at most 65,535.
        batch = np.cumsum(np.maximum(12, lengths[chosen] + 2)) // (96 * self._decoder.network.batch_words)
        for rows in np.split(chosen, np.flatnonzero(np.diff(batch)) + 1) if len(chosen) else ():
            real, langs = words.take(rows), pa.array(tags).take(random.integers(len(tags), size=len(rows)))
            if to == "native":
                real = pa.array([normalise_native(word, language) for word in real.to_pylist()])
                sources = np.where(zipf[rows] > 2, "romanised-common", "romanised-rare").tolist()
                for row in zip(self._sample(real, langs, LATIN, 0.9, random), real.to_pylist(), sources, strict=True):
                    yield Pair(row[0], row[1], code, row[2])
            else:
                spelt = self._sample(real, langs, language.script, 0.7, random)
                for roman, native in zip(real.to_pylist(), spelt, strict=True):
                    yield Pair(roman, native, code, "english-spelt")

    def _sample(
        self, words: pa.Array, langs: pa.Array, script: Script, temperature: float, random: np.random.Generator
    ) -> list[str]:
        """One random spelling of each word, by the search's own steps. One that does not end in time is empty."""
        decoder, sources = self._decoder, self._encoder.encode(words, langs)
        alphabet, ids = decoder.vocabulary.alphabet(script), sources.padded(self._base.config["pad_token_id"])
        written = np.zeros((len(words), min(2 * ids.shape[1] + 6, decoder.positions - 1)), np.int32)
        live = parents = np.arange(len(words))
        columns, tokens = np.zeros_like(live), np.full(len(words), alphabet.start_id)
        with self._autocast(), decoder.network.start(ids, sources.lengths, alphabet.outputs) as steps:
            for step in range(written.shape[1]):
                logits = steps.advance(parents, tokens)[: len(live), : len(alphabet.token_ids)]
                logits = np.where(alphabet.follows[columns], logits, -np.inf)
                logits -= logits.max(axis=1, keepdims=True)
                chances = (np.exp(logits / temperature) * (logits > -_LEAST_CHANCE)).cumsum(axis=1)
                columns = (chances > random.random((len(live), 1)) * chances[:, -1:]).argmax(axis=1)
                written[live, step], parents = columns, np.flatnonzero(columns)
                live, columns = live[parents], columns[parents]
                tokens = alphabet.token_ids[columns]
                if not len(live):
                    break
        written[live] = 0
        return alphabet.spell(written)
