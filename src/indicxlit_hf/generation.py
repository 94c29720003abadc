"""Writing text with a model folder: translating sentences, or continuing a prompt."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from .errors import XlitError
from .models.folder import ModelFolder
from .models.loading import load_model, load_tokenizer
from .text.splitting import roman_splitter
from .transliterator import Transliterator

MOST_TOKENS = 2048
"""In a text that is read, and in one that is written."""
_BATCH = 32


@dataclass(frozen=True)
class Sampling:
    """How tokens are chosen. What is left at None stays as the model's `generation_config.json` has it."""

    temperature: float | None = None
    """0 never samples."""
    top_k: int | None = None
    """0 keeps every token."""
    top_p: float | None = None
    max_new_tokens: int | None = None

    def __post_init__(self) -> None:
        for name, value, least, most in (
            ("The temperature", self.temperature, 0, 100),
            ("top-k", self.top_k, 0, math.inf),
            ("top-p", self.top_p, 0, 1),
            ("The number of new tokens", self.max_new_tokens, 1, MOST_TOKENS),
        ):
            if value is not None and not least <= value <= most:
                bounds = f"{least} or more" if most == math.inf else f"from {least} to {most}"
                raise XlitError(f"{name} must be {bounds}, not {value}.")

    def options(self) -> dict[str, Any]:
        """As arguments of `generate()`."""
        length = {"max_new_tokens": self.max_new_tokens} if self.max_new_tokens else {}
        if self.temperature is not None and self.temperature < 1e-3:  # any lower, and the scaled logits overflow
            return length | {"do_sample": False, "temperature": 1.0, "top_k": None, "top_p": 1.0}
        given = {
            name: value for name in ("temperature", "top_k", "top_p") if (value := getattr(self, name)) is not None
        }
        if "temperature" in given:
            given["temperature"] = float(given["temperature"])
        return length | given | ({"do_sample": True, "num_beams": 1, "length_penalty": 1.0} if given else {})


class TextGenerator:
    """A sentence translator or a language model. Its config's `text_languages` name the `source` and the `target`."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer

    @classmethod
    def from_pretrained(
        cls, model: str | os.PathLike[str], *, device: str = "cpu", **hub_arguments: Any
    ) -> "TextGenerator":
        """Load a model folder or a Hub id."""
        folder = ModelFolder.open(model, **hub_arguments)
        if "transliteration" in folder.config:
            raise XlitError(f"The model in {folder.path} transliterates words: use it with to-native or to-roman.")
        auto_class = AutoModelForSeq2SeqLM if folder.config.get("is_encoder_decoder") else AutoModelForCausalLM
        return cls(load_model(folder, auto_class, device), load_tokenizer(folder))

    @property
    def translates(self) -> bool:
        return bool(self.model.config.is_encoder_decoder)

    @property
    def lang(self) -> str | None:
        """The language that it writes."""
        return getattr(self.model.config, "text_languages", {}).get("target")

    def generate(self, texts: Sequence[str], sampling: Sampling | None = None) -> list[str]:
        """Translate each text, or return it with a continuation. A prompt's Roman words are transliterated first."""
        if isinstance(texts, str):
            raise TypeError("Expected a list of texts, not one string.")
        try:
            "".join(texts).encode()
        except UnicodeEncodeError:
            raise XlitError("The text has bytes that do not decode as UTF-8.") from None
        if not self.translates and self.lang and any(roman_splitter().split(text).words for text in texts):
            texts = self._transliterator.to_native(texts, self.lang)
        options = (sampling or Sampling()).options()
        batches = (list(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH))
        return [output for batch in batches for output in self._write(batch, options)]

    @cached_property
    def _transliterator(self) -> Transliterator:
        return Transliterator.from_pretrained()

    def _write(self, texts: list[str], options: dict[str, Any]) -> list[str]:
        inputs = self.tokenizer(texts, padding=True, return_tensors="pt").to(self.model.device)
        if (length := inputs.input_ids.shape[1]) > MOST_TOKENS:
            raise XlitError(f"A text has {length:,} tokens, and the most is {MOST_TOKENS:,}.")
        ids = self.model.generate(**inputs, suppress_tokens=[self.tokenizer.unk_token_id], **options)
        outputs = self.tokenizer.batch_decode(ids, skip_special_tokens=True)
        if self.translates:
            return [output if text.strip() else "" for text, output in zip(texts, outputs, strict=True)]
        # The prompt stays as it was typed, even where the tokenizer lacks some of its letters.
        prompts = self.tokenizer.batch_decode(inputs.input_ids, skip_special_tokens=True)
        return [
            text.rstrip() + output[len(prompt) :] for text, prompt, output in zip(texts, prompts, outputs, strict=True)
        ]
