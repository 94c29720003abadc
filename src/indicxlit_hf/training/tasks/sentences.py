"""Translating sentences with the recurrent encoder-decoder."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Annotated, Any

import numpy as np
from sacrebleu.metrics import CHRF
from transformers import GenerationConfig

from ...data.cache import digest
from ...data.pairs import read_pairs
from ...data.prose import split_of
from ...errors import XlitError
from ...evaluation.metrics import bleu
from ...generation import TextGenerator
from ...hub.record import Result
from ...languages import ENGLISH, find_language
from ...models.config import token_settings
from ...models.recurrent import RecurrentConfig, RecurrentForConditionalGeneration
from ...models.subwords import Kind, train_subwords
from .. import settings as common
from ..task import Batch, Task, seq2seq_batch

_LONGEST_SENTENCE = 200
"""In tokens. Longer ones are cut."""

Translations = dict[str, list[str]]


@dataclass(frozen=True, kw_only=True)
class Settings(common.Settings):
    data: Annotated[str, "A file, a folder or a Hub data set of English sentences and their translations."] = ""
    lang: Annotated[str, "The language to translate into."] = ""
    tokenizer: Annotated[Kind, "What a token is."] = "bpe"
    vocab_size: Annotated[int, "The most tokens to learn for each side, or for both with --joint."] = 1000
    joint: Annotated[bool, "Learn the tokens of both sides together."] = False
    held_out: Annotated[int, "One sentence in this many is for validation, and one for the test."] = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("given", bool, "data", "lang")
        self.require("1 or more", lambda value: value >= 1, "vocab_size")
        self.require("3 or more", lambda value: value >= 3, "held_out")


class SentencesTask(Task):
    Settings = Settings
    metric = "chrf"
    higher_is_better = True

    def __init__(self, settings: Any, accelerator: Any) -> None:
        super().__init__(settings, accelerator)
        self._lang = find_language(settings.lang).code
        self._splits = read_translations(settings.data, self._lang, settings.held_out, settings.encoding)

    def new_model(self) -> tuple[Any, Any]:
        settings, sides = self.settings, _sides(self._splits["train"])
        tokenizer = train_subwords(
            settings.tokenizer, [chain(*sides)] if settings.joint else sides, settings.vocab_size
        )
        ids = token_settings(tokenizer)
        languages = {"source": ENGLISH.code, "target": self._lang}
        config = RecurrentConfig.checked(settings.config_changes, text_languages=languages, **ids)
        model = RecurrentForConditionalGeneration(config)
        del ids["vocab_size"]
        longest = min(_LONGEST_SENTENCE, 2 * max(map(len, tokenizer(sides[1]).input_ids)))
        model.generation_config = GenerationConfig(num_beams=4, max_new_tokens=longest, no_repeat_ngram_size=4, **ids)
        return model, tokenizer

    def start(self, model: Any, tokenizer: Any) -> None:
        super().start(model, tokenizer)
        self._train, self._dev = self._encoded("train"), self._encoded("dev")

    def batches(self, step: int) -> Iterable[Batch]:
        size, count = self.settings.batch_size, len(self._train)
        epoch, batch = divmod(step, max(1, count // size))
        order = np.random.default_rng([self.settings.seed, epoch]).permutation(count)
        return map(self._batch, self.share([self._train[at] for at in order[batch * size : (batch + 1) * size]]))

    def dev_batches(self) -> Iterable[Batch]:
        size = self.settings.batch_size
        parts = (part for at in range(0, len(self._dev), size) for part in self.share(self._dev[at : at + size]))
        return map(self._batch, parts)

    def evaluate(self) -> dict[str, float]:
        dev = self._splits["dev"]
        outputs = TextGenerator(self.model, self.tokenizer).generate(list(dev))
        return super().evaluate() | score_translations(outputs, dev)

    def fingerprint(self) -> str:
        return digest(*map(_sides, self._splits.values()))

    def sources(self) -> list[str]:
        return [self.settings.data]

    def results(self, figures: dict[str, float]) -> list[Result]:
        scores = {"sentences": len(self._splits["dev"]), "bleu": figures["bleu"], "chrf": figures["chrf"]}
        return [Result(None, {"split": "validation"}, {self._lang: scores})]

    def _encoded(self, split: str) -> list[tuple[list[int], list[int]]]:
        sides = _sides(self._splits[split])
        sources, targets = (self.tokenizer(side, truncation=True, max_length=_LONGEST_SENTENCE) for side in sides)
        return list(zip(sources.input_ids, targets.input_ids, strict=True))

    def _batch(self, examples: Sequence[tuple[list[int], list[int]]]) -> Batch:
        sources, targets = zip(*examples, strict=True)
        return seq2seq_batch(sources, targets, self.model.config)


def read_translations(source: str, lang: str, held_out: int, encoding: str = "utf-8") -> dict[str, Translations]:
    """The "train", "dev" and "test" splits. A sentence keeps all its translations in one of them."""
    splits: dict[str, Translations] = {split: defaultdict(list) for split in ("train", "dev", "test")}
    for pair in read_pairs(source, lang=lang, encoding=encoding):
        letters = "".join(filter(str.isalnum, pair.roman.lower()))  # "Jump." and "jump!" fall together
        splits[split_of(letters, held_out)][pair.roman].append(pair.native)
    if not all(splits.values()):
        raise XlitError(
            f"{source} has {sum(map(len, splits.values()))} sentences: too few to hold one in {held_out} out. "
            "Give more, or lower --held_out."
        )
    return splits


def _sides(translations: Translations) -> list[list[str]]:
    return [[source for source, targets in translations.items() for _ in targets], [*chain(*translations.values())]]


def score_translations(outputs: list[str], translations: Translations) -> dict[str, float]:
    """BLEU's "intl" tokenizer is the one that parts a danda from its word."""
    references = list(translations.values())
    chrf = CHRF().corpus_score(outputs, list(zip_longest(*references))).score
    return {"bleu": bleu(outputs, references, "intl"), "chrf": chrf}


TASK = SentencesTask
