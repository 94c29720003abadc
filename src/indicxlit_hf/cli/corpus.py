"""`indicxlit check`, `mine` and `dataset`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from ..errors import XlitError
from ..progress import Progress
from . import options

commands = typer.Typer()

Table = Annotated[
    Path | None,
    Option("--output", "-o", help="A CSV, TSV, xlsx, JSON Lines or Parquet file.", show_default="standard output"),
]


@commands.command()
def check(
    source: Annotated[str, Argument(help="A file of roman and native words, a corpus folder or a Hub data set.")],
    lang: options.Lang = None,
    output: Table = None,
    overwrite: options.Overwrite = False,
    encoding: options.Encoding = "utf-8",
    model: options.Model = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
) -> None:
    """Add a score, a verdict and a reason to each pair."""
    from ..data.checking import check_file
    from ..transliterator import Transliterator

    xlit = Transliterator.from_pretrained(model, device=device, threads=threads, rank=False)
    with Progress("Checking") as bar:
        outcomes = check_file(
            source, output, lang, xlit=xlit, encoding=encoding, overwrite=overwrite, advance=bar.advance
        )
    good = outcomes.pop("ok", 0)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in outcomes.most_common())
    typer.echo(f"{good:,} ok, {outcomes.total():,} bad{reasons and f' ({reasons})'}", err=True)


@commands.command()
def mine(
    lang: Annotated[str, Option("--lang", "-l", help="The native side's language, such as hi.")],
    sentences: Annotated[str | None, Argument(help="A table of English sentences and their translations.")] = None,
    english: Annotated[Path | None, Option(help="An English word list, or any English text.")] = None,
    native: Annotated[Path | None, Option(help="A native word list, or any native text.")] = None,
    aligned: Annotated[
        bool, Option("--aligned", help="--english and --native translate each other line by line.")
    ] = False,
    output: Table = None,
    source: Annotated[str, Option(help="What to write in the source column.")] = "mined",
    min_score: Annotated[
        float | None, Option(help="Higher gives fewer and surer pairs.", show_default="1 in sentences, 5 in lists")
    ] = None,
    overwrite: options.Overwrite = False,
    encoding: options.Encoding = "utf-8",
    model: options.Model = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
) -> None:
    """Find pairs in parallel sentences, or between two word lists."""
    from ..data.mining import mine_sentences, mine_words, read_aligned, read_lines
    from ..data.pairs import read_pairs
    from ..files.rows import write_rows
    from ..transliterator import Transliterator

    xlit = Transliterator.from_pretrained(model, device=device, threads=threads, rank=False)
    limit, found = {} if min_score is None else {"min_score": min_score}, 0
    with Progress("Mining lines") as bar:
        if sentences and not (english or native):
            pairs = read_pairs(sentences, lang=lang, encoding=encoding)
            mined = mine_sentences(bar.track(pair[:2] for pair in pairs), lang, xlit=xlit, **limit)
        elif sentences or not (english and native):
            raise XlitError("Give either a table of sentences, or both --english and --native.")
        elif aligned:
            mined = mine_sentences(bar.track(read_aligned(english, native, encoding)), lang, xlit=xlit, **limit)
        else:
            lines = bar.track(read_lines(native, encoding))
            mined = mine_words(read_lines(english, encoding), lines, lang, xlit=xlit, **limit)

        def rows() -> Iterator[tuple[object, ...]]:
            nonlocal found
            for pair in mined:
                found += 1
                yield *pair, source

        columns = {"roman": str, "native": str, "lang": str, "count": int, "score": float, "source": str}
        write_rows(output, columns, rows(), overwrite=overwrite)
    typer.echo(f"Pairs found: {found:,}", err=True)


@commands.command()
def dataset(
    sources: Annotated[list[str], Argument(help="Files of pairs, corpus folders or Hub data sets.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write.")],
    format: Annotated[Literal["parquet", "aksharantar", "ulca", "indicxlit"], Option(help="The layout.")] = "parquet",
    lang: Annotated[
        list[str] | None,
        Option("--lang", "-l", help="Keep only these, as in hi,kn. One is needed for files without a lang column."),
    ] = None,
    dev: Annotated[list[str] | None, Option(help="A source of dev pairs. May be repeated.")] = None,
    test: Annotated[list[str] | None, Option(help="A source of test pairs. May be repeated.")] = None,
    dev_share: Annotated[float, Option(help="The share of words drawn for dev, where none is given.")] = 0.05,
    test_share: Annotated[float, Option(help="The share of words drawn for test, where none is given.")] = 0.05,
    dropped: Annotated[Path | None, Option(help="A table to list the dropped pairs in, with reasons.")] = None,
    license: Annotated[str | None, Option(help="For the card or for ULCA, such as cc-by-4.0.")] = None,
    submitter: Annotated[str | None, Option(help="Your name, which ULCA's format requires.")] = None,
    overwrite: options.Overwrite = False,
    encoding: options.Encoding = "utf-8",
    as_json: options.Json = False,
) -> None:
    """Merge, clean and split pairs into a corpus."""
    from ..data.building import build_dataset
    from ..evaluation.report import markdown_table

    with Progress("Reading pairs") as bar:
        summary = build_dataset(
            sources,
            output,
            format=format,
            lang=options.split_names(lang),
            dev=dev or (),
            test=test or (),
            dev_share=dev_share,
            test_share=test_share,
            dropped=dropped,
            license=license,
            submitter=submitter,
            encoding=encoding,
            overwrite=overwrite,
            track=bar.track,
        )
    sizes = {code: size._asdict() for code, size in summary.languages.items()}
    if as_json:
        typer.echo(json.dumps({"languages": sizes, "dropped": summary.dropped}, indent=2))
        return
    rows = [
        {"lang": code} | {name.replace("_", " "): f"{figure:,}" for name, figure in size.items()}
        for code, size in sizes.items()
    ]
    drops = [{"dropped": reason, "pairs": f"{count:,}"} for reason, count in summary.dropped.items()]
    typer.echo(f"{markdown_table(rows)}\n\n{markdown_table(drops) if drops else 'Nothing was dropped.'}")
