"""`indicxlit build-words` and `indicxlit fit-ranker`, which make a model folder's ranking data."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..errors import XlitError
from ..progress import Progress
from . import options

if TYPE_CHECKING:
    from ..models.folder import ModelFolder

commands = typer.Typer()

Folder = Annotated[
    Path, Argument(help="The model folder to change. If there is none, the bundled model is copied there.")
]
Languages = Annotated[list[str] | None, Option("--lang", "-l", help="Only these languages, as in hi,en.")]
Sentences = Annotated[Path | None, Option(help="Aligned sentences: Parquet or JSON Lines with token lists.")]


@commands.command()
def build_words(
    folder: Folder,
    lang: Languages = None,
    words: Annotated[
        Path | None, Option(help="A table with word, zipf and lang, or IndicXlit's word_prob_dicts folder.")
    ] = None,
    text: Annotated[
        list[str] | None, Option(help="Prose: a text file, a table with text, or a Hub data set. May be repeated.")
    ] = None,
    data_dir: Annotated[str | None, Option(help="The part of a Hub data set to stream, such as verified/hin.")] = None,
    sentences: Sentences = None,
    typed: Annotated[Path | None, Option(help="Pairs with a count of how often people typed each.")] = None,
    typed_source: Annotated[str | None, Option(help="Take only this source's pairs from --typed.")] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Build word models from word lists and prose. Of a file with splits, only the train split is read."""
    from ..data.prose import Prose
    from ..evaluation import read_sentences
    from ..files.pairs import language_code, read_pairs_file
    from ..languages import ENGLISH, find_language
    from ..ranking.building.word_lists import read_word_lists
    from ..ranking.building.word_models import build_word_model
    from ..ranking.storage import RankingFiles

    names = [str(language_code(name)) for name in options.split_names(lang)]
    lists = read_word_lists(words, names, encoding) if words else {}
    if not (codes := names or sorted(lists)):
        raise XlitError("Name the language with --lang, or give --words with a column 'lang'.")
    aligned = read_sentences(sentences, "train") if sentences else []
    known = [*_existing(folder).languages, ENGLISH]
    languages, only = [find_language(code, known) for code in codes], [typed_source] if typed_source else None

    def prose(code: str) -> Iterator[str]:
        yield from (" ".join(each.native) for each in aligned if language_code(each.lang) in (code, None))
        for source in text or ():
            yield from Prose(source, code, data_dir, encoding=encoding).documents()

    with Progress("Building") as bar:
        built = {}
        for language in bar.track(languages):
            code = language.code
            pairs = (
                read_pairs_file(typed, encoding=encoding, split="train", langs=[code], sources=only) if typed else ()
            )
            built[code] = build_word_model(language, lists.pop(code, {}), prose(code), pairs)
    files = RankingFiles(_created(folder).path)
    for code, word_model in built.items():
        files.write(code, word_model.tensors())
    files.complete_from(RankingFiles(_existing(None).path))


@commands.command()
def fit_ranker(
    folder: Folder,
    pairs: Annotated[Path, Option(help="Pairs that the model was not trained on.")],
    sentences: Sentences = None,
    rare_source: Annotated[
        str | None, Option(help="The source in --pairs that stands for rare words and names.")
    ] = None,
    lang: Languages = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Fit the ranker to a model and its word models. Of a file with splits, only the dev split is read."""
    from ..data.pairs import read_pairs
    from ..evaluation import read_sentences
    from ..files.pairs import language_code
    from ..ranking.building import fitting

    rows = list(read_pairs(pairs, split="dev", lang=options.split_names(lang), encoding=encoding))
    codes = {str(pair.lang) for pair in rows}
    aligned = [
        each._replace(lang=code)
        for each in (read_sentences(sentences, "dev") if sentences else ())
        if (code := language_code(each.lang) or min(codes, default=None)) in codes
    ]
    with Progress("Fitting") as bar:
        fitting.fit_ranker(_created(folder), rows, aligned, rare_source, bar.track)


def _existing(folder: Path | None) -> "ModelFolder":
    from ..models.folder import ModelFolder

    return ModelFolder.open(folder if folder and folder.exists() else None)


def _created(folder: Path) -> "ModelFolder":
    from ..files.output import whole_folder

    if not folder.exists():
        with whole_folder(folder) as draft:
            _existing(None).copy_to(draft)
    return _existing(folder)
