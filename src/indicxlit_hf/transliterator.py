"""The way of a sentence: split, normalise, search, rank, put back together."""

import math
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from .converter import Converter
from .errors import XlitError
from .languages import Direction, Language, commonest_languages, find_language
from .lookup import Lookup
from .models.folder import ModelFolder
from .ranking.choices import Choices, Context, best_combinations
from .ranking.dictionary import DictionarySource, Entry, read_entries
from .ranking.runs import hear_neighbours, last_run
from .route import Route
from .search.decoder import Decoder
from .text.splitting import Sentence, roman_splitter

MOST_SUGGESTIONS = MOST_BEAMS = 64
_CONTEXT_CHARACTERS = 200


class Suggestion(NamedTuple):
    text: str
    probability: float


@dataclass(frozen=True)
class Settings:
    device: str = "cpu"
    threads: int | None = None
    beam_width: int | None = None
    fast: bool = False
    rank: bool = True
    context_model: Context | None = None

    def __post_init__(self) -> None:
        for name, most in (("threads", 1024), ("beam_width", MOST_BEAMS)):
            if (value := getattr(self, name)) is not None:
                _check_range(name, value, most)


class Transliterator:
    """Converts text between Roman letters and native scripts. One instance may serve many threads."""

    def __init__(self, folder: ModelFolder, settings: Settings, entries: list[Entry]) -> None:
        self.folder, self.settings, self._entries = folder, settings, entries
        self.languages = _languages(folder)
        self._converters: dict[Path | None, Converter] = {None: self._load(folder, settings.fast)}
        self._routes: dict[tuple[Direction, str | None], Route] = {}
        self._loading = threading.Lock()

    @classmethod
    def from_pretrained(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        device: Any = "cpu",
        threads: int | None = None,
        beam_width: int | None = None,
        fast: bool = False,
        rank: bool = True,
        dictionary: DictionarySource | None = None,
        keep: Iterable[str] = (),
        context_model: Context | None = None,
        **hub_arguments: Any,
    ) -> "Transliterator":
        """Load the bundled model, a model folder or a Hub id.

        Args:
            device: "cpu", or a torch device such as "cuda" or "mps".
            threads: CPU threads; all cores by default.
            beam_width: How many candidates compete for each word.
            fast: Use only the decoder's first layers.
            rank: False gives the model alone, without word models or sentence context.
            dictionary: A mapping or a pairs file of spellings that always win.
            keep: Words and phrases to leave as typed.
            context_model: Replaces the bundled word pairs as the sentence context.
            hub_arguments: `revision`, `token`, `cache_dir`, `local_files_only` or `force_download`.
        """
        settings = Settings(str(device), threads, beam_width, fast, rank, context_model)
        folder = ModelFolder.open(model, **hub_arguments)
        return cls(folder, settings, read_entries(dictionary, keep, _languages(folder)))

    @overload
    def to_native(self, text: str, lang: str, *, numerals: bool = ..., punctuation: bool = ...) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def to_native(
        self, text: Iterable[str], lang: str, *, numerals: bool = ..., punctuation: bool = ...
    ) -> list[str]: ...
    def to_native(self, text: Any, lang: str, *, numerals: bool = False, punctuation: bool = False) -> Any:
        """Write the Roman words of a text, or of each of many, in the script of `lang`.

        Digits and punctuation stay unless `numerals` or `punctuation` asks for the language's own.
        """
        return self._convert(text, self._route("native", lang), numerals, punctuation)

    @overload
    def to_roman(self, text: str, lang: str | None = None) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def to_roman(self, text: Iterable[str], lang: str | None = None) -> list[str]: ...
    def to_roman(self, text: Any, lang: str | None = None) -> Any:
        """Write native words in Roman letters: those in the script of `lang`, or without it those of every script."""
        return self._convert(text, self._route("roman", lang))

    @overload
    def suggest(self, text: str, lang: str | None = None, k: int = 5, **options: Any) -> list[Suggestion]: ...
    @overload
    def suggest(
        self, text: Iterable[str], lang: str | None = None, k: int = 5, **options: Any
    ) -> list[list[Suggestion]]: ...
    def suggest(  # type: ignore[misc]
        self,
        text: Any,
        lang: str | None = None,
        k: int = 5,
        *,
        context: str | Iterable[str] = "",
        to: Direction | None = None,
        numerals: bool = False,
        punctuation: bool = False,
    ) -> Any:
        """Up to `k` outputs for a word or a phrase, or for each of many, led by the usual answer.

        Text with a Roman word goes to native script and any other to Roman, unless `to` says. `context` is the text
        typed before, in either script: one for all texts, or one for each.
        """
        _check_range("k", k, MOST_SUGGESTIONS)
        if to not in ("native", "roman", None):
            raise XlitError(f"`to` is 'native' or 'roman', not {to!r}.")
        texts = _as_list(text)
        contexts = [context] * len(texts) if isinstance(context, str) else _as_list(context)
        if len(contexts) != len(texts):
            raise XlitError(f"There are {len(texts)} texts, but {len(contexts)} contexts.")
        by_direction = defaultdict(list)
        for at, each in enumerate(texts):
            is_roman = to is None and (each.isascii() or roman_splitter().split(each).words)
            by_direction[to or ("native" if is_roman else "roman")].append(at)
        results: list[list[Suggestion]] = [[] for _ in texts]
        for direction, places in by_direction.items():
            route = self._route(direction, lang)
            before = self._last_words([contexts[at] for at in places], route) if direction == "native" else None
            chosen = self._choose((texts[at] for at in places), route, k, before)
            for at, (sentence, choices) in zip(places, chosen, strict=True):
                distinct: dict[str, float] = {}
                for score, outputs in best_combinations(choices, k):
                    distinct.setdefault(route.join(sentence, outputs, numerals, punctuation), math.exp(score))
                results[at] = list(map(Suggestion._make, distinct.items()))
        return results[0] if isinstance(text, str) else results

    def token_log_probabilities(
        self, sources: Iterable[str], targets: Iterable[str], lang: str, to: Direction
    ) -> list[np.ndarray]:
        """The model's log-probability for each token of each target word, its end last; -inf if it has no such."""
        language = self.language(lang)
        return self._converter(language).score(sources, targets, to, language)

    def folder_of(self, language: Language) -> ModelFolder:
        """The folder of the model that serves a language."""
        return self._converter(language).folder

    def language(self, name: str) -> Language:
        """The language of that code or name, among this model's."""
        return find_language(name, self.languages)

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        """Copy the model and its ranking data to a folder. The dictionary and the settings are not part of it."""
        self.folder.copy_to(Path(folder).expanduser())

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """Upload the model in one commit, and return the commit's address. See `hub.pushing.push_model`."""
        from .hub.pushing import push_model

        return push_model(self.folder.path, repo_id, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the model's address, not its weights. The bundled one is found again wherever it is installed."""
        return _reopen, (
            type(self),
            None if self.folder.is_bundled else str(self.folder.path),
            self.settings,
            self._entries,
        )

    def _convert(self, text: Any, route: Route, numerals: bool = False, punctuation: bool = False) -> Any:
        texts = [each.split("\n") for each in _as_list(text)]
        done = (
            route.join(sentence, [each.texts[0] for each in choices], numerals, punctuation)
            for sentence, choices in self._choose((line for lines in texts for line in lines), route)
        )
        results = ["\n".join(islice(done, len(lines))) for lines in texts]
        return results[0] if isinstance(text, str) else results

    def _choose(
        self, lines: Iterator[str], route: Route, wanted: int = 1, before: Iterator[list[Choices]] | None = None
    ) -> Iterator[tuple[Sentence, list[Choices]]]:
        """Each line, split, with the ranked outputs for each of its words."""
        context = self._context(route.languages[0]) if route.to == "native" else None
        with self._converters[None].decoder.crew() as crew:
            for sentences, choices in Lookup(route, wanted, self._converter, crew).batches(lines):
                if context:
                    hear_neighbours(context, route.languages[0], sentences, choices, before or repeat([]))
                yield from zip(sentences, choices, strict=True)

    def _last_words(self, contexts: list[str], route: Route) -> Iterator[list[Choices]]:
        """For each context, the native words that run up to the caret."""
        ends = list({context[-_CONTEXT_CHARACTERS:] for context in contexts if context})
        runs: dict[str, list[Choices]] = {"": []}
        runs |= {
            end: last_run(route.native_splitter.split(converted))
            for end, converted in zip(ends, self._convert(ends, route), strict=True)
        }
        return (runs[context[-_CONTEXT_CHARACTERS:]] for context in contexts)

    def _context(self, language: Language) -> Context | None:
        own = self.settings.context_model
        return own if own and own.knows(language) and self.settings.rank else self._converter(language).context

    def _route(self, to: Direction, lang: str | None) -> Route:
        if lang is None and to == "native":
            raise XlitError("Going to native script needs a language, such as 'hi'.")
        language = None if lang is None else self.language(lang)
        if (key := (to, language.code if language else None)) not in self._routes:
            (self._converter(language).folder if language else self.folder).require_direction(to)
            languages = (language,) if language else tuple(commonest_languages(self.languages))
            self._routes[key] = Route(to, languages, self._entries)
        return self._routes[key]

    def _converter(self, language: Language) -> Converter:
        """The main model, or the bundled companion that serves the language, loaded on first use."""
        path = self.folder.companions.get(language)
        if path not in self._converters:
            with self._loading:
                if path not in self._converters:
                    self._converters[path] = self._load(ModelFolder.open(path), fast=False)
        return self._converters[path]

    def _load(self, folder: ModelFolder, fast: bool) -> Converter:
        settings = self.settings
        decoder = Decoder.load(folder, device=settings.device, threads=settings.threads, fast=fast)
        return Converter(folder, decoder, settings.beam_width, settings.rank, fast)


def _languages(folder: ModelFolder) -> list[Language]:
    return sorted([*folder.languages, *folder.companions], key=lambda language: language.code)


def _reopen(kind: type[Transliterator], path: str | None, settings: Settings, entries: list[Entry]) -> Transliterator:
    return kind(ModelFolder.open(path), settings, entries)


def _as_list(text: str | Iterable[str]) -> list[str]:
    texts = [text] if isinstance(text, str | bytes) or not isinstance(text, Iterable) else list(text)
    for at, each in enumerate(texts):
        if not isinstance(each, str):
            raise TypeError(
                f"Expected a string or a list of strings, but item {at} is {type(each).__name__}: {each!r:.40}"
            )
    return texts


def _check_range(name: str, value: int, most: int) -> None:
    if not hasattr(value, "__index__") or not 1 <= value <= most:
        raise XlitError(f"{name} must be a whole number from 1 to {most}, not {value!r}.")
