"""The LSTM language model, on streamed prose."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Annotated, Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, GenerationConfig

from ...data.cache import digest
from ...data.prose import Prose, Window
from ...errors import XlitError
from ...hub.record import Result
from ...languages import find_language
from ...models.config import token_settings
from ...models.recurrent import RecurrentForCausalLM, RecurrentLMConfig
from ...models.subwords import Kind, train_subwords
from ...models.tokenizer import IGNORED, copy_core
from .. import settings as common
from ..task import Batch, Task

_DOCUMENTS_AT_ONCE = 1024
_EVALUATED_TOGETHER = 16


@dataclass(frozen=True, kw_only=True)
class Settings(common.Settings):
    data: Annotated[str, "A Hub data set, a table with a 'text' column, or a text file."] = ""
    data_dir: Annotated[str | None, "The folder to read within a data set."] = None
    lang: Annotated[str, "The language of the text."] = ""
    tokenizer: Annotated[Kind, "What a token is."] = "bpe"
    vocab_size: Annotated[int, "The most tokens to learn."] = 24_000
    sequence_length: Annotated[int, "Tokens in an example."] = 256
    window_characters: Annotated[
        int, "The text that is shuffled together. The first window gives the tokenizer and the held-out sets."
    ] = 50_000_000
    held_out: Annotated[int, "One document in this many is for validation, and one for the test."] = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("given", bool, "data", "lang")
        self.require("1 or more", lambda value: value >= 1, "vocab_size", "sequence_length", "window_characters")
        self.require("3 or more", lambda value: value >= 3, "held_out")


class LanguageModelTask(Task):
    Settings = Settings
    auto_class = AutoModelForCausalLM
    metric = "perplexity"

    def __init__(self, settings: Any, accelerator: Any) -> None:
        super().__init__(settings, accelerator)
        self._lang = find_language(settings.lang).code
        self._prose = Prose(
            settings.data,
            self._lang,
            settings.data_dir,
            settings.window_characters,
            settings.held_out,
            settings.encoding,
        )
        self._first = self._prose.window()
        if not all(self._first.documents.values()):
            count = sum(map(len, self._first.documents.values()))
            raise XlitError(
                f"{settings.data} starts with {count} documents in {self._lang}: too few to hold one in "
                f"{settings.held_out} out. Give more text, or lower --held_out."
            )
        self._place: dict[str, Any] = {"window": 0, "start": None, "taken": 0}

    def new_model(self) -> tuple[Any, Any]:
        settings = self.settings
        tokenizer = train_subwords(
            settings.tokenizer, [self._first.documents["train"]], settings.vocab_size, causal=True
        )
        shape = token_settings(tokenizer) | {"text_languages": {"target": self._lang}}
        model = RecurrentForCausalLM(RecurrentLMConfig.checked(settings.config_changes, **shape))
        ids = {name: shape[name] for name in ("bos_token_id", "pad_token_id", "eos_token_id")}
        model.generation_config = GenerationConfig(
            do_sample=True, temperature=0.8, top_k=50, top_p=0.9, max_new_tokens=60, **ids
        )
        return model, tokenizer

    def fingerprint(self) -> str:
        """Of the first window, which gives the tokenizer and the validation text."""
        return digest([digest(text) for texts in self._first.documents.values() for text in texts])

    def state_dict(self) -> dict[str, Any]:
        return dict(self._place)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._place = dict(state)
        self._sequences = self._endless_sequences()

    def batches(self, step: int) -> Iterable[Batch]:
        return map(self._batch, self.share(list(islice(self._sequences, self.settings.batch_size))))

    def dev_batches(self) -> Iterable[Batch]:
        return self._dev[self.accelerator.process_index :: self.accelerator.num_processes]

    def sources(self) -> list[str]:
        return [self.settings.data]

    def results(self, figures: dict[str, float]) -> list[Result]:
        return [Result(None, {"split": "validation"}, {self._lang: {"perplexity": figures["perplexity"]}})]

    @cached_property
    def _dev(self) -> list[Batch]:
        """Each document from its own start, and each of its tokens once."""
        length, documents = self.settings.sequence_length, self._encoded(self._first.documents["dev"])
        pieces = sorted(
            (ids[at : at + length + 1] for ids in documents for at in range(0, len(ids) - 1, length)), key=len
        )
        return [self._batch(pieces[at : at + _EVALUATED_TOGETHER]) for at in range(0, len(pieces), _EVALUATED_TOGETHER)]

    def _endless_sequences(self) -> Iterator[np.ndarray]:
        """Window after window, epoch after epoch. The order within one follows from its number, so it can resume."""
        place, length = self._place, self.settings.sequence_length
        held: Window | None = None
        while True:
            window = self._prose.window(place["start"]) if place["start"] else self._first
            if window is not held:  # a text of one window is encoded only once
                held, documents = window, self._encoded(window.documents["train"])
            if documents:
                random = np.random.default_rng([self.settings.seed, place["window"]])
                ids = np.concatenate([documents[at] for at in random.permutation(len(documents))])
                for start in random.permutation(np.arange(0, len(ids) - 1, length))[place["taken"] :]:
                    place["taken"] += 1
                    yield ids[start : start + length + 1]
            place.update(window=place["window"] + 1, start=window.end, taken=0)

    def _encoded(self, documents: list[str]) -> list[np.ndarray]:
        core, end = copy_core(self.tokenizer), self.tokenizer.eos_token_id
        core.encode_special_tokens = True  # "</s>" in a page's text is text
        return [
            np.array([*encoding.ids, end], np.int32)
            for at in range(0, len(documents), _DOCUMENTS_AT_ONCE)
            for encoding in core.encode_batch_fast(documents[at : at + _DOCUMENTS_AT_ONCE])
        ]

    def _batch(self, sequences: Sequence[np.ndarray]) -> Batch:
        """Padding follows all that counts, so it needs no mask. That `<s>` comes after `</s>` is not worth learning."""
        padding, start = self.tokenizer.pad_token_id, self.tokenizer.bos_token_id
        ids = pad_sequence([torch.from_numpy(each) for each in sequences], True, padding).long()
        labels = ids[:, 1:]
        return {
            "input_ids": ids[:, :-1],
            "labels": labels.masked_fill((labels == padding) | (labels == start), IGNORED),
        }


TASK = LanguageModelTask
