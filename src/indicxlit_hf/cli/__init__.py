"""The `indicxlit` command. Its modules import the heavy parts inside their commands, to keep `--help` quick."""

import atexit
import gc
import os
import signal
import sys
from pathlib import Path

import typer

from ..errors import XlitError
from . import convert, corpus, evaluate, fairseq, generate, ranking, serve

app = typer.Typer(
    help="Transliterate between Roman letters and 21 Indic languages.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _group in (convert, evaluate, serve, ranking, fairseq, corpus, generate):
    app.add_typer(_group.commands)


def main() -> None:
    # Converting makes millions of small objects and no cycles, so look for cycles seldom, and not at all on exit.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # A decoding thread needs the GIL for a moment at each step, and would wait 5 ms for the thread that splits lines.
    sys.setswitchinterval(1e-4)
    run(app)


def run(program: typer.Typer) -> None:
    """Run a command line, ending on one line of text for whatever the user can mend.

    Typer itself ends quietly on Ctrl-C and on a closed pipe.
    """
    # Unwinding, which being killed would skip, removes half-written output.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # None if the shell closed it  # noqa: SIM115
    try:
        status = program(standalone_mode=False)
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except BrokenPipeError:
        status = 1
    except MemoryError:
        status = _fail("Out of memory.")
    except XlitError as error:
        status = _fail(str(error))
    except OSError as error:
        status = _fail(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    except Exception as error:
        # A usage error, whose class comes from Click or from Typer's copy of it, depending on the version.
        if not hasattr(error, "format_message"):
            raise
        if type(error).__name__ == "NoArgsIsHelpError":
            typer.echo(error.format_message())
        else:
            _fail(f"{error.format_message()} See --help.")
        status = 2
    try:
        sys.stdout.flush()
    except OSError:  # or else Python would try again on its way out, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str) -> int:
    typer.echo(f"Error: {' '.join(line.strip() for line in message.splitlines())}", err=True)
    return 1
