"""Transliterating words, with the transformer or with any other Transformers encoder-decoder."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from transformers import CONFIG_MAPPING, MBartConfig

from ...data.cache import PairStore
from ...data.mixture import Examples
from ...data.sampling import shuffled
from ...errors import XlitError
from ...hub.credits import credit_key
from ...hub.record import Result
from ...languages import LANGUAGES, Language, find_language, tag
from ...models.config import abilities, token_settings, transformer_config, word_generation_config
from ...models.extending import extend, relatives_of, unknown_letters
from ...models.tokenizer import POSITIONS, CharacterTokenizer
from ...ranking.building.word_lists import read_words
from ..embeddings import SharedLetters, initialise
from ..encoding import Encoded, WordEncoder
from ..losses import score_batch
from ..packed_network import PackedNetwork, can_pack
from ..packing import empty_rows, pack
from ..task import Batch, Task, seq2seq_batch
from ..teacher import Teacher
from ..validation import Validation
from ..word_data import WordData
from ..word_settings import WordSettings

_CPU_ROWS = 32
"""A CPU takes a step in parts this small, whose activations stay in its caches."""
_DEV_BATCH = 256


class WordTask(Task):
    """For another network or tokenizer, override `make_tokenizer` and `make_model`."""

    Settings = WordSettings
    metric, higher_is_better = "top_1", True

    def __init__(self, settings: WordSettings, accelerator: Any) -> None:
        super().__init__(settings, accelerator)
        self._entry: dict[str, Any] = {}
        self._languages = dict.fromkeys(LANGUAGES)
        if self.base and "transliteration" in self.base.config:
            self._entry = self.base.abilities
            self._languages |= dict.fromkeys(self.base.languages)
            for to in settings.directions:
                self.base.require_direction(to)
        if settings.words:
            read_words(settings.words, "")  # a wrong file should fail now, not after a first run
        self.data = WordData(settings, self.language)
        self.validation = Validation(self.data.dev, settings.directions, settings.eval_words)

    def language(self, name: str) -> Language:
        return find_language(name, self._languages)

    def make_tokenizer(self, pairs: PairStore) -> Any:
        """Iterating over `pairs` gives each `Pair`."""
        return CharacterTokenizer.train([(letter, "") for letter in pairs.letters()], self.data.codes)

    def make_model(self, tokenizer: Any) -> Any:
        changes = self.settings.config_changes
        if (kind := changes.pop("model_type", "mbart")) not in CONFIG_MAPPING:
            raise XlitError(f"Transformers has no model_type {kind!r}.")
        known = CONFIG_MAPPING[kind]()
        if unknown := [name for name in changes if not hasattr(known, name)]:
            raise XlitError(f"The config of {kind} has no field {unknown[0]!r}.")
        try:
            if not isinstance(known, MBartConfig):
                return self.auto_class.from_config(type(known)(**token_settings(tokenizer) | changes))
            model = self.auto_class.from_config(transformer_config(tokenizer, **changes))
        except Exception as error:  # configs have their own kinds of validation error
            raise XlitError(f"That config makes no encoder-decoder: {' '.join(str(error).split())[:200]}") from error
        initialise(model, SharedLetters(model, tokenizer) if self.settings.shared_letters else None)
        return model

    def new_model(self) -> tuple[Any, Any]:
        tokenizer = self.make_tokenizer(self.data.train)
        return self.make_model(tokenizer), tokenizer

    def create(self) -> tuple[Any, Any]:
        (model, tokenizer), settings = super().create(), self.settings
        layer = self._entry.get("early_exit_layer") if settings.early_exit_layer is None else settings.early_exit_layer
        if layer and not (model.config.model_type == "mbart" and layer < model.config.decoder_layers):
            raise XlitError(f"An early exit at layer {layer} needs an mbart with more decoder layers than that.")
        if not self._entry:
            model.generation_config = word_generation_config(model.config)
        entry = abilities(self._entry.get("languages", self.data.codes), settings.directions, layer)
        kept = {name: value for name, value in self._entry.items() if name != "early_exit_layer"}
        model.config.transliteration = kept | entry
        if self.base and self._entry:
            letters = unknown_letters(tokenizer, self.data.train.letters())
            new = [self.language(code) for code in self.data.codes if code not in entry["languages"]]
            if letters or new:
                tokenizer = extend(model, tokenizer, letters, {each: relatives_of(each, self.base) for each in new})
        return model, tokenizer

    def start(self, model: Any, tokenizer: Any) -> None:
        super().start(model, tokenizer)
        settings, entry, on_gpu = self.settings, model.config.transliteration, model.device.type == "cuda"
        self._exit_layer = entry.get("early_exit_layer")
        self._tags = {code: tag(code) for code in self.data.codes}
        self._encoder = WordEncoder(tokenizer, self._tags)
        self._shared = SharedLetters(model, tokenizer) if settings.shared_letters else None
        teacher = None
        if self.base and {"native", "roman"} <= set(self._entry.get("directions", ())):
            teacher = Teacher(self.base, settings, self.accelerator, self.autocast, self.data.fingerprint)
        elif self.base and settings.words:
            raise XlitError("Back-transliterating --words needs a --model that converts both ways.")
        self.mixture = self.data.mixture(getattr(model.config, "max_position_embeddings", POSITIONS) - 2, teacher)
        self._pool = lru_cache(1)(self._sorted_pool)
        self._network = None
        if can_pack(model) and self._encoder.by_character and not settings.gradient_checkpointing:
            backend = "inductor" if on_gpu and settings.compile else None
            self._network = PackedNetwork(model, self._exit_layer, settings.label_smoothing, self.precision, backend)
            self.fixed_shapes = on_gpu
            self._rows = self.usual_rows() if on_gpu else _CPU_ROWS

    def usual_rows(self) -> int:
        """Enough for nearly every part of a step. One that needs more takes a second pass."""
        needed = [self._pack(part).shape[1] for step in range(24) for part in self._parts(step)] or [1]
        return int(np.ceil(np.mean(needed) + 2.5 * np.std(needed)))

    def batches(self, step: int) -> Iterator[Batch]:
        for part in self._parts(step):
            if not self._network:
                yield self._padded(part)
                continue
            planes = self._pack(part)
            if self.fixed_shapes:
                filler = empty_rows(-planes.shape[1] % self._rows, self.model.config.pad_token_id)
                planes = np.concatenate([planes, filler], axis=1)
            for piece in torch.from_numpy(planes).tensor_split(-(-planes.shape[1] // self._rows), dim=1):
                yield {"planes": piece.contiguous()}

    def dev_batches(self) -> Iterator[Batch]:
        examples, processes = self.validation.examples(), self.accelerator
        order = examples.shortest_first()
        for start in range(0, len(order), _DEV_BATCH)[processes.process_index :: processes.num_processes]:
            yield self._padded(examples.take(order[start : start + _DEV_BATCH]))

    def totals(self, batch: Batch) -> torch.Tensor:
        if self._network and "planes" in batch:
            return self._network.totals(batch["planes"])
        return score_batch(self.model, batch, self.settings.label_smoothing, self._exit_layer)[0]

    def parameters(self) -> list[torch.nn.Parameter]:
        return super().parameters() + ([self._shared.part] if self._shared else [])

    def before_update(self) -> None:
        if self._shared:
            self._shared.collect_gradient()

    def after_update(self) -> None:
        if self._shared:
            self._shared.fold()

    def evaluate(self) -> dict[str, float]:
        accuracy = self.validation.accuracy(self.model, self.tokenizer, self._tags, self.language, self.accelerator)
        return super().evaluate() | accuracy

    def fingerprint(self) -> str:
        return self.data.fingerprint

    def sources(self) -> list[str]:
        return [self.settings.data] + ([self.settings.words] if self.base and self.settings.words else [])

    def credit(self) -> list[str]:
        return [*super().credit(), *filter(None, map(credit_key, self.data.train.distinct("source")))]

    def results(self, figures: dict[str, float]) -> list[Result]:
        results = []
        for to in self.settings.directions:
            languages = {
                code: {"top_1": figures[f"top_1_to_{to}/{code}"], "words": len(words)}
                for (way, code), words in self.validation.groups.items()
                if way == to
            }
            settings = {"split": "validation", "to": to, "rank": False, "limit": self.settings.eval_words}
            results.append(Result(None, settings, languages))
        return results

    def _parts(self, step: int) -> list[Examples]:
        size, pooled = self.settings.batch_size, self.settings.sort_steps
        if pooled == 1:
            return list(map(self.mixture.take, self.share(self.mixture.sampler.examples(step * size, size))))
        pool, place = divmod(step, pooled)
        start = size * int(shuffled(np.array([place]), pooled, self.settings.seed, pool)[0])
        return list(map(self.mixture.take, self.share(self._pool(pool)[start : start + size])))

    def _sorted_pool(self, pool: int) -> np.ndarray:
        size = self.settings.batch_size * self.settings.sort_steps
        numbers = self.mixture.sampler.examples(pool * size, size)
        return numbers[self.mixture.take(numbers).shortest_first()]

    def _encode(self, examples: Examples) -> tuple[Encoded, Encoded]:
        return self._encoder.encode(examples.sources, examples.langs), self._encoder.encode(examples.targets)

    def _pack(self, examples: Examples) -> np.ndarray:
        config = self.model.config
        return pack(*self._encode(examples), config.decoder_start_token_id, config.pad_token_id)

    def _padded(self, examples: Examples) -> Batch:
        sources, targets = self._encode(examples)
        return seq2seq_batch(sources.rows(), targets.rows(), self.model.config)


TASK = WordTask
