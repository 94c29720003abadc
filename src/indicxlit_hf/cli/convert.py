"""The converting commands: `to-native`, `to-roman`, `suggest` and `languages`."""

import json
import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..errors import XlitError
from ..files.formats import BINARY, DOCUMENTS, MARKED_UP, TABLES, format_of
from ..files.output import open_output
from ..files.source import BOM, Source, open_source
from ..progress import Progress
from . import options

if TYPE_CHECKING:
    from ..files.columns import ColumnChoice, Conversion
    from ..transliterator import Suggestion, Transliterator

commands = typer.Typer()

Text = Annotated[list[str] | None, Argument(metavar="TEXT", help="Without it, --input or standard input is read.")]
Input = Annotated[Path | None, Option("--input", "-i", help="The file to read.", show_default="standard input")]
Output = Annotated[Path | None, Option("--output", "-o", help="The file to write.", show_default="standard output")]
Format = Annotated[
    str | None,
    Option("--format", help=f"The input's format: {', '.join(DOCUMENTS + TABLES)}.", show_default="by its name"),
]
Columns = Annotated[list[str] | None, Option("--column", "-c", help="A table's column to convert. May be repeated.")]
LangColumn = Annotated[str | None, Option("--lang-column", help="The column that names each row's language.")]
Replace = Annotated[bool, Option("--replace", help="Put the result in the column itself, not in a new one.")]
Alternatives = Annotated[int, Option("--alternatives", min=0, max=63, help="Add so many columns of other spellings.")]
Confidence = Annotated[bool, Option("--confidence", help="Add a column with the result's probability.")]
NoHeader = Annotated[bool, Option("--no-header", help="The table has no header; columns are numbered from 1.")]
Sheet = Annotated[
    str | None, Option("--sheet", help="The sheet of a workbook.", show_default="the first with --column")
]
Numerals = Annotated[bool, Option("--numerals", help="Going to native script, write its digits.")]
Punctuation = Annotated[bool, Option("--punctuation", help="Going to native script, write its punctuation.")]


@commands.command("to-roman", help="Write native script in Roman letters. Without --lang, every script is converted.")
@commands.command("to-native", help="Write Roman letters in the script of a language.")
def convert(
    command: typer.Context,
    text: Text = None,
    lang: options.Lang = None,
    path: Input = None,
    output: Output = None,
    overwrite: options.Overwrite = False,
    kind: Format = None,
    encoding: options.Encoding = "utf-8",
    columns: Columns = None,
    lang_column: LangColumn = None,
    replace: Replace = False,
    alternatives: Alternatives = 0,
    confidence: Confidence = False,
    no_header: NoHeader = False,
    sheet: Sheet = None,
    numerals: Numerals = False,
    punctuation: Punctuation = False,
    dictionary: options.Dictionary = None,
    keep: options.Keep = None,
    model: options.Model = None,
    fast: options.Fast = False,
    rank: options.Rank = True,
    beam_width: options.BeamWidth = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
) -> None:
    from ..files.columns import ColumnChoice, Conversion

    to_native, typed = command.info_name == "to-native", _typed(text, path)
    path, output = _file(path), _file(output)
    if to_native and not lang and not lang_column:
        raise XlitError("Name the language, as in --lang hi. `indicxlit languages` lists them.")
    kind = kind.lower() if kind else format_of(path)
    if kind not in (*DOCUMENTS, *TABLES, None):
        raise XlitError(f"Unknown format {kind!r}. The known ones are {', '.join(DOCUMENTS + TABLES)}.")
    is_table = kind in TABLES or any((columns, lang_column, replace, alternatives, confidence, no_header, sheet))
    if is_table and (typed is not None or not (columns or kind in TABLES) or kind in MARKED_UP):
        raise XlitError("The options for tables need a table, such as --input names.csv --column name.")
    saved_as = format_of(output)
    if not is_table and (saved_as in BINARY or (kind in MARKED_UP and saved_as not in (kind, "text", None))):
        raise XlitError(f"{kind or 'text'} cannot be saved as {output}. Only tables can change their format.")

    conversion = Conversion(_load(command), "native" if to_native else "roman", lang, numerals, punctuation)
    if lang or not to_native:
        conversion.convert([])  # a wrong language is reported before any input is awaited
    if typed is not None:
        with open_output(output, overwrite) as file:
            file.write(f"{conversion.convert([typed])[0]}\n".encode())
    elif is_table:
        choice = ColumnChoice(columns or (), lang_column, replace, alternatives, confidence, not no_header)
        _convert_table(conversion, choice, path, output, overwrite, kind, encoding, sheet)
    else:
        from ..files.documents import convert_document

        with open_source(path, encoding) as source:
            _stream(source, convert_document(source, kind or "text", conversion.convert), output, overwrite)


@commands.command()
def suggest(
    command: typer.Context,
    text: Text = None,
    lang: options.Lang = None,
    k: Annotated[int, Option("-k", help="The most suggestions to give.")] = 5,
    context: Annotated[str, Option("--context", help="The words typed before, in either script.")] = "",
    as_json: options.Json = False,
    path: Input = None,
    output: Output = None,
    overwrite: options.Overwrite = False,
    encoding: options.Encoding = "utf-8",
    numerals: Numerals = False,
    punctuation: Punctuation = False,
    dictionary: options.Dictionary = None,
    keep: options.Keep = None,
    model: options.Model = None,
    fast: options.Fast = False,
    rank: options.Rank = True,
    beam_width: options.BeamWidth = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
) -> None:
    """List the likeliest spellings of a word or phrase, in either direction, with their probabilities.

    From a file or standard input, each line gives one line of spellings and probabilities, parted by tabs.
    """
    typed, path, output = _typed(text, path), _file(path), _file(output)
    if format_of(path) in BINARY or format_of(output) in BINARY:
        raise XlitError("suggest reads and writes lines of text. For a table, use to-native with --alternatives.")
    xlit = _load(command)
    if lang:
        xlit.language(lang)

    def answer(lines: list[str], gap: str) -> str:
        found = xlit.suggest(lines, lang, k, context=context, numerals=numerals, punctuation=punctuation)
        return "".join(f"{_show(each, as_json, gap)}\n" for each in found)

    answer([], "")
    if typed is not None:
        with open_output(output, overwrite) as file:
            file.write(answer([typed], "\n").encode())
        return
    with open_source(path, encoding) as source:
        batches = (chunk.removesuffix("\n").split("\n") for chunk in source.chunks(ending="\n"))
        answers = (answer([line.strip(f"\r{BOM}") for line in lines], "\t") for lines in batches)
        _stream(source, answers, output, overwrite)


@commands.command()
def languages(model: options.Model = None, as_json: options.Json = False) -> None:
    """List the languages of the model, with the codes and names that --lang takes."""
    from ..transliterator import Transliterator

    rows = [
        {"code": each.code, "long_code": each.long_code, "name": each.name, "script": each.script.name,
         "native_name": each.native_name}
        for each in Transliterator.from_pretrained(model, rank=False).languages
    ]  # fmt: skip
    lines = ("{code:5}{long_code:5}{name:11}{script:14}{native_name}".format(**row) for row in rows)
    with open_output(None) as file:
        file.write((json.dumps(rows, ensure_ascii=False) if as_json else "\n".join(lines)).encode() + b"\n")


def _load(command: typer.Context) -> "Transliterator":
    from ..transliterator import Transliterator

    given = command.params
    settings = {name: given[name] for name in ("device", "threads", "beam_width", "fast", "rank")}
    if given["dictionary"]:
        from ..files.pairs import read_pairs_file

        # An encoding such as cp1252 can only be meant for the input, since it has no native letters.
        encoding = given["encoding"] if given["encoding"].lower().startswith("utf") else "utf-8"
        settings["dictionary"] = read_pairs_file(given["dictionary"], encoding=encoding)
    return Transliterator.from_pretrained(given["model"], keep=given["keep"] or (), **settings)


def _file(path: Path | None) -> Path | None:
    return None if str(path) == "-" else path


def _typed(words: list[str] | None, path: Path | None) -> str | None:
    if not words:
        return None
    if path is not None:
        raise XlitError("Give either TEXT or --input, not both.")
    text = " ".join(words)
    try:
        text.encode()
    except UnicodeError as error:
        raise XlitError(f"TEXT has bytes that do not decode as {sys.getfilesystemencoding()}.") from error
    if "." in text and os.path.isfile(text):  # noqa: PTH113 (Path.is_file raises on long text)
        typer.echo(f"Note: this converts the name itself. For the file, pass --input {text}", err=True)
    return text


def _show(suggestions: list["Suggestion"], as_json: bool, gap: str) -> str:
    if as_json:
        return json.dumps([each._asdict() for each in suggestions], ensure_ascii=False)
    return gap.join(f"{each.text}\t{each.probability:.4f}" for each in suggestions if each.text)


def _progress(source: Source, output: Path | None) -> Progress:
    with suppress(OSError):  # standard output need not be a real file
        written = os.fstat(sys.stdout.fileno())
        if (
            output is None
            and stat.S_ISREG(written.st_mode)
            and os.path.samestat(written, os.fstat(source.file.fileno()))
        ):
            raise XlitError(f"{source.name} is both read and written. Use --output with --overwrite.")
    return Progress("Converting", enabled=not source.file.isatty() and not (output is None and sys.stdout.isatty()))


def _advance(bar: Progress, share: float | None, lines: int) -> None:
    if share is None:
        bar.advance(lines)
    else:
        bar.update(share, total=1)


def _stream(source: Source, parts: Iterable[str], output: Path | None, overwrite: bool) -> None:
    with _progress(source, output) as bar, open_output(output, overwrite) as file:
        for part in parts:
            file.write(part.encode())
            file.flush()
            _advance(bar, source.share_read(), part.count("\n"))


def _convert_table(
    conversion: "Conversion",
    choice: "ColumnChoice",
    path: Path | None,
    output: Path | None,
    overwrite: bool,
    kind: str | None,
    encoding: str,
    sheet: str | None,
) -> None:
    from ..files.tables import open_table, save_table

    with open_table(path, choice.find_start, encoding=encoding, kind=kind, sheet=sheet) as table:
        with _progress(table.source, output) as bar:
            edit = choice.edit(table, conversion, lambda rows: _advance(bar, table.share_read(), rows))
            save_table(table, edit, output, overwrite)
        for notice in table.notices:
            typer.echo(f"Note: {notice}", err=True)
