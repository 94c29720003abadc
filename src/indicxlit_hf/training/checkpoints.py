"""A run's folder: the best model at its top, and the last checkpoint, which appears whole or not at all."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from ..errors import XlitError
from ..files.output import whole_folder
from ..models.export import export_model
from ..models.folder import ModelFolder, read_json
from .settings import FREE_ON_RESUMING, Settings


@dataclass
class State:
    """All that a run remembers, but for its weights and optimizers."""

    settings: dict[str, Any]
    last_step: int
    step: int = 0
    seconds: float = 0.0
    best: float | None = None
    best_step: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    data: str = ""
    """The task's `fingerprint`."""
    task: dict[str, Any] = field(default_factory=dict)

    @property
    def finished(self) -> bool:
        return self.step >= self.last_step


class Checkpoints:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.run = Path(settings.output_dir).expanduser()
        self._folder = self.run / "checkpoints"

    def last(self) -> Path | None:
        return max(self._folder.glob("step-*"), key=lambda path: int(path.name.removeprefix("step-")), default=None)

    def state(self) -> State:
        """Where the run stands. Refuses a folder that holds another run or model."""
        now = json.loads(json.dumps(asdict(self._settings)))
        fresh = State(now, now["max_steps"])
        if not (last := self.last()):
            if ModelFolder(self.run, {}).files():
                raise XlitError(f"{self.run} holds a model, but no run to resume. Choose another --output_dir.")
            return fresh
        state = State(**read_json(last / "state.json"))
        for name, value in now.items():
            if name not in FREE_ON_RESUMING and value != (before := state.settings.get(name)):
                if state.step == 0:  # there is nothing to lose
                    return fresh
                raise XlitError(
                    f"{self.run} holds a run with {name} {before!r}, not {value!r}. "
                    "Repeat its settings to resume it, or choose another --output_dir."
                )
        if any(now[name] != state.settings[name] for name in ("max_steps", "max_minutes")):
            state.last_step = max(now["max_steps"], state.step + (not state.finished))
        state.settings = now
        return state

    def save(self, state: State, model: Any, tokenizer: Any, optimizers: Sequence[Any]) -> None:
        """A checkpoint is a float32 model folder with two more files."""
        tensors = {
            f"{number}.{parameter}.{name}": value.cpu()
            for number, optimizer in enumerate(optimizers)
            for parameter, values in optimizer.state_dict()["state"].items()
            for name, value in values.items()
        }
        target = self._folder / f"step-{state.step}"
        with whole_folder(target, overwrite=True) as draft:
            export_model(model, tokenizer, draft, storage="float32")
            save_file(tensors, draft / "optimizers.safetensors")
            (draft / "state.json").write_text(json.dumps(asdict(state)), encoding="utf-8")
        drafts = (*self._folder.glob(".step-*"), *self.run.glob(".export-*"))  # what a killed run left
        for older in {*self._folder.glob("step-*"), *drafts} - {target}:
            shutil.rmtree(older)


def load_optimizers(checkpoint: Path, optimizers: Sequence[torch.optim.Optimizer]) -> None:
    states: list[dict[int, dict[str, torch.Tensor]]] = [{} for _ in optimizers]
    for key, value in load_file(checkpoint / "optimizers.safetensors").items():
        number, parameter, name = key.split(".")
        states[int(number)].setdefault(int(parameter), {})[name] = value.clone()
    for optimizer, state in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
