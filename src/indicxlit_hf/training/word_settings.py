"""What a run on word pairs can set."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from ..data.aksharantar import AKSHARANTAR
from ..data.mixture import Rule
from .settings import Settings


@dataclass(frozen=True, kw_only=True)
class WordSettings(Settings):
    data: Annotated[str, "A pairs file, a corpus folder or a Hub data set."] = AKSHARANTAR
    dev_data: Annotated[str | None, "Validation pairs, in place of the data's own or of words split off it."] = None
    languages: Annotated[list[str], "Codes or names; all of the data's by default."] = field(default_factory=list)
    directions: Annotated[list[Literal["native", "roman"]], "What the model learns to write."] = field(
        default_factory=lambda: ["native", "roman"]
    )
    cache_dir: Annotated[str | None, "Where pairs are kept once read; by default under HF_HOME."] = None
    temperature: Annotated[float, "1 draws languages by their size, and more evens them out."] = 1.5
    weights: list[dict[str, Any]] = field(default_factory=list)
    sort_steps: Annotated[int, "Regroup the examples of this many steps by length, for models that pad."] = 1
    eval_words: Annotated[int, "Validation words for each language and direction."] = 500

    early_exit_layer: Annotated[int | None, "Also train this many decoder layers as the fast model; 0 for none."] = None
    shared_letters: Annotated[bool, "Let like letters of the Brahmic scripts share a part of their embedding."] = False

    words: Annotated[str | None, "Parquet word lists (lang, word, zipf) for --model to back-transliterate."] = None
    words_limit: Annotated[int | None, "The most words to back-transliterate for a language and direction."] = None
    noisy_sources: Annotated[list[str], "Sources to rid of slips, and of pairs that --model doubts."] = field(
        default_factory=list
    )
    scarce_languages: list[str] = field(default_factory=list)
    borrowed_tags: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("1 or more", lambda value: value >= 1, "temperature", "sort_steps", "eval_words", "words_limit")
        self.require("0 or more", lambda value: value >= 0, "early_exit_layer")
        self.require("native, roman or both", lambda value: 0 < len(value) == len(set(value)), "directions")
        for rule in self.weights:
            Rule.parse(rule)
