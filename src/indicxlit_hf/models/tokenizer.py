"""The character tokenizer: a language tag, one token for each code point, and `</s>`."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, processors
from transformers import PreTrainedTokenizerFast

from ..languages import find_language, new_language, served_by, serving_tag, tag

SPECIAL_TOKENS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
POSITIONS = 64
IGNORED = -100
"""The label of a position that counts for nothing, such as padding."""
STOCK_CLASS = "PreTrainedTokenizerFast"


class CharacterTokenizer(PreTrainedTokenizerFast):
    """Adds training and `lang=` to the stock class. What it saves needs only the stock class to load."""

    @classmethod
    def train(cls, pairs: Iterable[Sequence[Any]], languages: Iterable[str]) -> "CharacterTokenizer":
        """Learn the letters of `(roman, native, …)` pairs, and add a tag for each language code."""
        letters: set[str] = set()
        normaliser = _normaliser()
        for roman, native, *_ in pairs:
            letters.update(normaliser.normalize_str(f"{roman}{native}"))
        tags = [tag(code) for code in sorted(set(languages))]
        return cls.from_tokens([*SPECIAL_TOKENS.values(), *tags, *sorted(letters)], tags)

    @classmethod
    def from_tokens(
        cls, tokens: Sequence[str], tags: Sequence[str], positions: int = POSITIONS
    ) -> "CharacterTokenizer":
        """Number `tokens` in order. They include `tags` and the four special tokens."""
        ids = {token: number for number, token in enumerate(tokens)}
        core = Tokenizer(models.BPE(ids, [], unk_token="<unk>"))  # without merges, BPE cuts into code points
        core.normalizer = _normaliser()
        core.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", ids["</s>"])])
        core.decoder = decoders.Fuse()
        return cls(
            tokenizer_object=core,
            additional_special_tokens=list(tags),
            model_max_length=positions,
            model_input_names=["input_ids", "attention_mask"],
            **SPECIAL_TOKENS,
        )

    def __call__(self, text: Any = None, *arguments: Any, lang: str | None = None, **options: Any) -> Any:
        """As the stock tokenizer. `lang`, a code or a name, puts its tag before `text`, not before `text_target`."""
        if lang is not None and text is not None:
            prefix = self.language_tag(lang)
            text = prefix + text if isinstance(text, str) else [prefix + word for word in text]
        return super().__call__(text, *arguments, **options)

    def language_tag(self, lang: str) -> str:
        codes = [token[2:-2] for token in self.get_added_vocab() if token == tag(token[2:-2])]
        listed = served_by(codes)
        taught = [new_language(code, "Zzzz") for code in codes if all(code != each.code for each in listed)]
        return serving_tag(find_language(lang, listed + taught), codes)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **_: Any) -> tuple[str, ...]:
        return tuple(map(str, save_tokenizer(self, Path(save_directory))))


def copy_core(tokenizer: Any) -> Tokenizer:
    """The `tokenizers` object inside a fast tokenizer, without the padding that its last call left switched on."""
    core = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    core.no_padding()
    core.no_truncation()
    return core


def save_tokenizer(tokenizer: Any, folder: Path) -> tuple[Path, Path]:
    """Write any fast tokenizer in the words that Transformers 4 and 5 both know."""
    core = copy_core(tokenizer)
    named = {role: token for role, token in tokenizer.special_tokens_map.items() if isinstance(token, str)}
    added = [token.content for _, token in sorted(core.get_added_tokens_decoder().items()) if token.special]
    settings = named | {
        "additional_special_tokens": [token for token in added if token not in named.values()],
        "model_input_names": tokenizer.model_input_names,
        "model_max_length": tokenizer.model_max_length,
        "padding_side": tokenizer.padding_side,
        "tokenizer_class": STOCK_CLASS,
    }
    folder.mkdir(parents=True, exist_ok=True)
    paths = folder / "tokenizer.json", folder / "tokenizer_config.json"
    core.save(str(paths[0]))
    paths[1].write_text(json.dumps(settings, indent=2, sort_keys=True) + "\n", encoding="utf-8")
    return paths


def _normaliser() -> normalizers.Normalizer:
    return normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase(), normalizers.Replace(Regex(r"\s"), "")])
