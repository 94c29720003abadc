"""The commands of the recurrent models."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..errors import XlitError
from .options import Device, Lang, Model, Overwrite

if TYPE_CHECKING:
    from ..generation import Sampling, TextGenerator

commands = typer.Typer()
_COMPARED_TEMPERATURES = (0.0, 0.5, 0.8, 1.2)
_SETTINGS = {":temp": ("temperature", float, "0.8"), ":max": ("max_new_tokens", int, "40")}
_USAGE = "Type a text, or :temp NUMBER, :max TOKENS, :compare [TEXT] (at several temperatures) or :quit."


@commands.command()
def generate(
    model: Annotated[str, Option(help="The folder or Hub id of a sentence translator or a language model.")],
    text: Annotated[list[str] | None, Argument(help="Without it, each line that is typed or piped in.")] = None,
    temperature: Annotated[float | None, Option(help="Higher is more varied; 0 never samples.")] = None,
    top_k: Annotated[int | None, Option(help="Sample among this many tokens; 0 for all.")] = None,
    top_p: Annotated[float | None, Option(help="Sample among the tokens that hold this much probability.")] = None,
    max_new_tokens: Annotated[int | None, Option("--max", help="The most tokens to write.")] = None,
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1, help="Makes sampling repeatable.")] = None,
    device: Device = "cpu",
) -> None:
    """Translate a sentence, or continue a prompt. Settings default to the model's own."""
    import torch

    from ..generation import Sampling, TextGenerator

    sampling = Sampling(temperature, top_k, top_p, max_new_tokens)
    generator = TextGenerator.from_pretrained(model, device=device)
    torch.manual_seed(torch.seed() if seed is None else seed)
    if text:
        typer.echo(generator.generate([" ".join(text)], sampling)[0])
    else:
        _converse(generator, sampling)


def _converse(generator: "TextGenerator", sampling: "Sampling") -> None:
    last_text = ""
    for line in map(str.strip, _typed_lines() if sys.stdin.isatty() else _piped_lines()):
        command, _, rest = line.partition(" ")
        try:
            if (command := command.lower()) == ":quit":
                return
            if command in _SETTINGS:
                sampling = _changed(sampling, command, rest)
            elif command == ":compare":
                last_text = rest.strip() or last_text
                for temperature in _COMPARED_TEMPERATURES:
                    (output,) = generator.generate([last_text], replace(sampling, temperature=temperature))
                    typer.echo(f"{temperature}\t{output}")
            elif command.startswith(":"):
                raise XlitError(f"There is no command {command}. {_USAGE}")
            else:
                last_text = line or last_text
                typer.echo(line and generator.generate([line], sampling)[0])
        except XlitError as error:
            if not sys.stdin.isatty():
                raise
            typer.echo(f"Error: {error}", err=True)


def _changed(sampling: "Sampling", command: str, typed: str) -> "Sampling":
    name, kind, example = _SETTINGS[command]
    try:
        value = kind(typed)
    except ValueError:
        raise XlitError(f"{command} takes a number, as in {command} {example}.") from None
    return replace(sampling, **{name: value})


def _piped_lines() -> Iterator[str]:
    return (line.decode("utf-8-sig", "surrogateescape") for line in sys.stdin.buffer)


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):  # gives `input` arrow keys, and a Backspace that takes a whole letter
        import readline  # noqa: F401
    typer.echo(_USAGE, err=True)
    while True:
        try:
            yield input("> ")
        except EOFError:
            typer.echo(err=True)
            return


@commands.command()
def attention(
    word: Annotated[str, Argument(help="One word, in either script.")],
    output: Annotated[Path, Option("--output", "-o", help="The SVG file to write.")],
    lang: Lang = None,
    model: Model = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw where a recurrent model looks as it writes each letter of a word."""
    from ..files.output import whole_file
    from ..models.recurrent.attention_map import attention_map

    if output.suffix.lower() != ".svg":
        raise XlitError(f"The map is an SVG picture, so {output.name} should end in .svg.")
    with whole_file(output, overwrite) as path:
        drawn = attention_map(word, lang, model)
        path.write_text(drawn.svg(), encoding="utf-8")
    typer.echo(drawn.output)
