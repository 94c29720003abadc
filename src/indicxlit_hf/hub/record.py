"""`card.json`: how the model in a folder was made, and what was measured on it.

Each fact is stored with a hash of the files that it is about. So a record that was copied beside other weights, or
that outlived a change of the ranking data, says nothing instead of something false.
"""

import filecmp
import json
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ..errors import XlitError
from ..models.folder import RANKING, RECORD, ModelFolder, damaged, model_dir, read_json
from .credits import RANKING_CREDITS, SHARE_ALIKE, credit_key, is_share_alike
from .ids import dataset_id

_FORMAT = 1
# Only these settings of a report are kept: the others may name the user's files.
_PUBLIC_SETTINGS = ("split", "to", "rank", "fast", "beam", "k", "references", "unit", "limit", "device", "version")

Method = Literal["trained", "fine-tuned", "imported"]


@dataclass(frozen=True)
class Provenance:
    method: Method | None = None
    base: str | None = None
    """The model that training started from: a Hub id, "bundled", or "local"."""
    datasets: list[str] = field(default_factory=list)
    """Hub ids."""
    local_data: bool = False
    credit: list[str] = field(default_factory=list)
    """Keys of `CREDITS`, or Markdown."""
    license: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Paragraphs on how it was trained."""
    limits: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Result:
    """One test set, under one choice of settings."""

    source: str | None
    settings: dict[str, Any]
    languages: dict[str, dict[str, float]]

    @property
    def question(self) -> tuple[object, ...]:
        """What it measures. A card has one answer to each."""
        settings = {key: value for key, value in self.settings.items() if key not in ("k", "device", "version")}
        return self.source, settings, sorted(self.languages)


@dataclass(frozen=True)
class Record:
    folder: ModelFolder
    provenance: Provenance
    results: list[Result]

    @classmethod
    def read(cls, folder: ModelFolder) -> "Record":
        """What is still true of the folder's model."""
        record, path = cls(folder, Provenance(), []), folder.path / RECORD
        if not path.exists():
            return record
        stored = read_json(path)
        if stored.get("format") != _FORMAT:
            raise XlitError(f"{path} has format {stored.get('format')!r}, and this version reads only {_FORMAT}.")
        try:
            if stored["weights"] == folder.weights_digest():
                record = replace(record, provenance=Provenance(**stored["provenance"]))
            if stored["fingerprint"] == folder.fingerprint():
                record = replace(record, results=[Result(**result) for result in stored["results"]])
        except (KeyError, TypeError) as error:
            raise damaged(path, error) from error
        return record

    def with_report(self, report: Mapping[str, Any]) -> "Record":
        """Add what `indicxlit evaluate --json` printed. It replaces earlier results of the same measurement."""
        try:
            settings = {key: report["settings"][key] for key in _PUBLIC_SETTINGS if key in report["settings"]}
            added = [Result(each["source"], settings, _figures(each["languages"])) for each in report["results"]]
            measured_on = report["settings"].get("model")
        except (KeyError, TypeError, AttributeError) as error:
            raise XlitError("These results are not in the form that `indicxlit evaluate --json` prints.") from error
        if measured_on and measured_on.rpartition("@")[2] != (own := self.folder.fingerprint()):
            raise XlitError(f"These results are of the model {measured_on}, but {self.folder.path} holds @{own}.")
        replaced = [result.question for result in added]
        kept = [result for result in self.results if result.question not in replaced]
        return replace(self, results=kept + added)

    def with_credit(self, lines: Iterable[str] = (), license: str | None = None) -> "Record":
        """Add the publisher's credit and licence, and those that come with any of the bundled ranking data."""
        borrowed = RANKING_CREDITS if _has_bundled_ranking(self.folder) else ()
        credit = list(dict.fromkeys([*lines, *self.provenance.credit, *borrowed]))
        settled = SHARE_ALIKE if is_share_alike(credit) else self.provenance.license
        if settled == SHARE_ALIKE and (license or settled).lower() != settled:
            raise XlitError(f"This model builds on share-alike work, so its licence is {settled}, not {license}.")
        return replace(
            self, provenance=replace(self.provenance, credit=credit, license=(license or "").lower() or settled)
        )

    def to_json(self) -> str:
        stored = {
            "format": _FORMAT,
            "weights": self.folder.weights_digest(),
            "provenance": asdict(self.provenance),
            "fingerprint": self.folder.fingerprint(),
            "results": [asdict(result) for result in self.results],
        }
        return json.dumps(stored, indent=1, ensure_ascii=False) + "\n"

    def save(self) -> None:
        # Replacing, and not writing into, spares the Hub's cache when the old file is a link to it.
        draft = self.folder.path / f".{RECORD}"
        draft.write_text(self.to_json(), encoding="utf-8")
        draft.replace(self.folder.path / RECORD)


def write_provenance(
    folder: str | os.PathLike[str],
    method: Method,
    *,
    data: Iterable[str | os.PathLike[str]] = (),
    base: ModelFolder | None = None,
    settings: Mapping[str, Any] | None = None,
    credit: Iterable[str] = (),
    results: Iterable[Result] = (),
) -> None:
    """Record how the model that was just written to `folder` came about.

    Args:
        data: The sources as the user gave them. Hub ids are kept; of local paths, only that there were some.
        base: The model that training started from. Its credit and licence carry over.
        settings: Shown on the card.
        credit: For public data that was read from local files: keys of `CREDITS`, or Markdown.
        results: What training measured on this very model.
    """
    sources = [os.fspath(source) for source in data]
    datasets = [found[0] for source in sources if (found := dataset_id(source)) and not Path(source).exists()]
    parent = Record.read(base).provenance if base else Provenance()
    own = [credit_key(name) or f"[{name}](https://huggingface.co/datasets/{name})." for name in datasets]
    credits = list(dict.fromkeys([*own, *credit, *parent.credit]))
    provenance = Provenance(
        method=method,
        base=_base_name(base) if base else None,
        datasets=datasets,
        local_data=len(sources) > len(datasets),
        credit=credits,
        license=parent.license or (SHARE_ALIKE if is_share_alike(credits) else None),
        settings={key: _without_folders(value) for key, value in (settings or {}).items()},
    )
    measured = [replace(result, languages=_figures(result.languages)) for result in results]
    Record(ModelFolder.open(Path(folder)), provenance, measured).save()


def add_results(folder: str | os.PathLike[str], report: Mapping[str, Any]) -> None:
    """Keep a report, in the form of `indicxlit evaluate --json`, for the card of the model in `folder`."""
    Record.read(ModelFolder.open(Path(folder))).with_report(report).save()


def read_report(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise XlitError(f"{path} is not the JSON that `indicxlit evaluate --json` prints: {error}.") from error


def _has_bundled_ranking(folder: ModelFolder) -> bool:
    bundled = Path(model_dir(), RANKING).glob("*.safetensors")
    pairs = ((path, folder.path / RANKING / path.name) for path in bundled)
    return any(copy.exists() and filecmp.cmp(path, copy, shallow=False) for path, copy in pairs)


def _without_folders(setting: Any) -> Any:
    return Path(setting).name if isinstance(setting, str | Path) else setting


def _figures(languages: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, float]]:
    for code, row in languages.items():
        for name, value in row.items():
            if not isinstance(value, int | float) or not math.isfinite(value):
                raise XlitError(f"In these results, {name} for {code} is {value!r:.40}, which is no figure.")
    return {code: {name: round(value, 4) for name, value in languages[code].items()} for code in sorted(languages)}


def _base_name(base: ModelFolder) -> str:
    if base.weights_digest() == ModelFolder(Path(model_dir()), {}).weights_digest():
        return "bundled"
    cached = re.search(r"/models--([^/]+?)--([^/]+)/snapshots/\w+$", base.path.as_posix())
    return "/".join(cached.groups()) if cached else "local"
