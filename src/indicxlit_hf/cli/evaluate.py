"""`indicxlit evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from ..errors import XlitError
from ..languages import Direction
from ..progress import Progress
from . import options

commands = typer.Typer()


@commands.command()
def evaluate(
    file: Annotated[Path, Argument(help="Pairs: CSV, TSV, xlsx, JSON Lines or Parquet with roman and native columns.")],
    to: Annotated[Direction | None, Option(help="The direction.", show_default="native, if the model can")] = None,
    lang: Annotated[
        list[str] | None,
        Option("--lang", "-l", help="Score only these, as in hi,kn. Needed if the file has no lang column."),
    ] = None,
    split: Annotated[str | None, Option(help="Score only the rows of this split.")] = None,
    source: Annotated[
        list[str] | None,
        Option(help="Score only this source. May be repeated. a+b pools two sources, and 'all' pools every one."),
    ] = None,
    k: Annotated[int, Option("-k", help="How many suggestions count towards top-k and MRR.")] = 5,
    references: Annotated[
        Literal["any", "last"], Option(help="Count any of a word's references, or the last, as IndicXlit does.")
    ] = "any",
    sentences: Annotated[
        bool, Option("--sentences", help="The file holds aligned sentences: print the share of words wrong.")
    ] = False,
    limit: Annotated[
        int | None, Option(min=1, help="Score a fixed sample of this many words a row, or the first so many sentences.")
    ] = None,
    model: options.Model = None,
    rank: options.Rank = True,
    fast: options.Fast = False,
    beam_width: options.BeamWidth = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    as_json: options.Json = False,
) -> None:
    """Score a model on a file of pairs, by source and language."""
    from ..evaluation import Report, evaluate_pairs, evaluate_sentences, read_sentences
    from ..files.pairs import read_pairs_file
    from ..transliterator import Transliterator

    if sentences and (source or references != "any"):
        raise XlitError("--source and --references are for pairs, not for --sentences.")
    languages = options.split_names(lang)
    xlit = Transliterator.from_pretrained(
        model, device=device, threads=threads, beam_width=beam_width, fast=fast, rank=rank
    )
    to = to or min(xlit.folder.abilities["directions"])
    xlit.folder.require_direction(to)
    with Progress("Scoring") as bar:
        chosen: dict[str, Any] = {"to": to, "languages": languages, "limit": limit, "track": bar.track}
        if sentences:
            report: Report = evaluate_sentences(xlit, read_sentences(file, split), **chosen)
        else:
            pairs = read_pairs_file(file, encoding=encoding, split=split, one_split=True, langs=languages)
            report = evaluate_pairs(xlit, pairs, sources=source or (), k=k, counted=references, **chosen)
    report = report.with_settings(split=split)
    typer.echo(json.dumps(report.to_dict(), indent=2, ensure_ascii=False) if as_json else report)
