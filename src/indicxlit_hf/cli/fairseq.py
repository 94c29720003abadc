"""`indicxlit import-fairseq`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from . import options

commands = typer.Typer()


@commands.command("import-fairseq")
def import_fairseq(
    source: Annotated[
        Path, Argument(exists=True, help="A release of IndicXlit: its zip file, or the unpacked folder.")
    ],
    folder: Annotated[Path, Argument(help="The model folder to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Convert a fairseq model of IndicXlit's to a Transformers folder."""
    from ..files.output import check_output

    target = check_output(folder, overwrite, folder=True)

    from ..hub.record import write_provenance
    from ..models.export import export_model
    from ..models.fairseq import load_fairseq

    model, tokenizer = load_fairseq(source)
    write_provenance(export_model(model, tokenizer, target, storage="float32"), "imported")
    abilities = model.config.transliteration
    way = "to native script" if abilities["directions"] == ["native"] else "to Roman"
    typer.echo(f"Wrote {folder}, which converts {way}: {', '.join(abilities['languages'])}.")
