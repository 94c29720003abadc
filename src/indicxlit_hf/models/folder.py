"""A model folder, the only stored format: finding one, and what its config says that it can do."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import XlitError
from ..languages import LANGUAGES, Direction, Language, new_language, served_by, serving_tag

ASSETS = Path(__file__).parent.parent / "assets"
RANKING = "ranking"
RECORD = "card.json"
MODEL_FILES = (
    RECORD,
    "config.json",
    "generation_config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
    "tokenizer.json",
    "tokenizer_config.json",
    f"{RANKING}/*.json",
    f"{RANKING}/*.safetensors",
)
"""Patterns of all that belongs to a model. Whatever else lies in its folder is neither fetched nor copied."""
HUB_ARGUMENTS = ("revision", "token", "cache_dir", "local_files_only", "force_download")


def model_dir() -> str:
    """The folder of the bundled model, for `AutoModelForSeq2SeqLM.from_pretrained` and its like."""
    return str(ASSETS / "model")


def damaged(path: Path, cause: object) -> XlitError:
    """The error for a file of a model folder that cannot be read."""
    return XlitError(f"{path} is missing or damaged ({' '.join(str(cause).split())}). Copy the model again.")


def read_json(path: Path) -> dict[str, Any]:
    """Read one of a model folder's JSON objects."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise damaged(path, getattr(error, "strerror", error)) from error


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    config: dict[str, Any]

    @classmethod
    def open(cls, source: str | os.PathLike[str] | None = None, **hub_arguments: Any) -> "ModelFolder":
        """Open the bundled model, a folder or a Hub id. `hub_arguments` go to `snapshot_download`."""
        if unknown := hub_arguments.keys() - HUB_ARGUMENTS:
            raise TypeError(f"from_pretrained() got an unexpected keyword argument {min(unknown)!r}")
        path = Path(model_dir() if source is None else source).expanduser()
        if not path.is_dir():
            if source is None:
                raise XlitError("This copy of indicxlit-hf has no bundled model. Name a model folder or a Hub id.")
            path = _download(str(source), hub_arguments)
        return cls(path.resolve(), read_json(path / "config.json"))

    @property
    def is_bundled(self) -> bool:
        return self.path == Path(model_dir()).resolve()

    def files(self) -> list[Path]:
        return sorted(path for pattern in MODEL_FILES for path in self.path.glob(pattern))

    def fingerprint(self) -> str:
        """Eight hexadecimal digits that change with any file that decides the model's answers."""
        return _digest(path for path in self.files() if path.name != RECORD)[:8]

    def weights_digest(self) -> str:
        return _digest(path for path in self.files() if path.parent == self.path and path.suffix == ".safetensors")

    def copy_to(self, target: Path) -> None:
        """Replace any model that `target` holds, and leave its other files alone."""
        if target.resolve() != self.path:
            with replacing_model(target) as stage:
                for source in self.files():
                    copy = stage / source.relative_to(self.path)
                    copy.parent.mkdir(exist_ok=True)
                    shutil.copyfile(source, copy)

    @property
    def abilities(self) -> dict[str, Any]:
        """The config's `transliteration` entry: `languages`, `directions`, `early_exit_layer` and `scripts`."""
        entry = self.config.get("transliteration")
        if not isinstance(entry, dict) or not {"languages", "directions"} <= entry.keys():
            raise XlitError(f"{self.path} is no transliteration model: config.json names no languages and directions.")
        return entry

    @cached_property
    def languages(self) -> list[Language]:
        """The languages that it has a tag for, and those that borrow one of these tags."""
        listed = served_by(self.abilities["languages"])
        return listed + [new_language(code, script) for code, script in self.abilities.get("scripts", {}).items()]

    @cached_property
    def companions(self) -> dict[Language, Path]:
        """The languages that other models serve beside this one, and their folders. Only the bundled model has any."""
        folders = {each: ASSETS / each.companion for each in LANGUAGES if each.companion and self.is_bundled}
        return {language: path for language, path in folders.items() if path.is_dir()}

    def tag(self, language: Language) -> str:
        return serving_tag(language, self.abilities["languages"])

    def require_direction(self, to: Direction) -> None:
        if to not in self.abilities["directions"]:
            wanted, offered = ("Roman", "native script") if to == "roman" else ("native script", "Roman")
            raise XlitError(f"The model in {self.path} converts only to {offered}, not to {wanted}.")

    def early_exit_layer(self) -> int:
        if not (layer := self.abilities.get("early_exit_layer")):
            raise XlitError(f"The model in {self.path} was trained without an early exit, so it has no fast mode.")
        return int(layer)

    @cached_property
    def length_penalty(self) -> float:
        """0 where the model ranks by summed log-probability, 1 where by the mean."""
        return float(read_json(self.path / "generation_config.json").get("length_penalty", 1.0))


@contextmanager
def replacing_model(target: Path) -> Iterator[Path]:
    """Give a folder to write a model in. Once complete, it takes the place of any in `target`; other files stay."""
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target, prefix=".export-") as name:
        yield (stage := Path(name))
        stale = set(ModelFolder(target, {}).files())
        for path in ModelFolder(stage, {}).files():
            destination = target / path.relative_to(stage)
            destination.parent.mkdir(exist_ok=True)
            stale.discard(path.replace(destination))
        for path in stale:
            path.unlink()


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _download(repo_id: str, hub_arguments: dict[str, Any]) -> Path:
    # A mistyped folder name should fail at once, without being sent to the Hub.
    if repo_id.count("/") != 1 or repo_id.startswith(("/", ".", "~")):
        raise XlitError(f"There is no model folder {repo_id!r}. A Hub id has the form owner/name.")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repo_id, allow_patterns=list(MODEL_FILES), **hub_arguments))
    except Exception as error:  # the Hub's client lets its HTTP library's errors through
        cause = str(error).strip().partition("\n")[0]
        raise XlitError(f"{repo_id!r} is no folder, and fetching it from the Hub failed: {cause}") from error
