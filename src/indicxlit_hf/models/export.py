"""The one way in which a model is written."""

import json
import os
import shutil
from pathlib import Path
from typing import Any, Literal

import torch
from safetensors.torch import save_file

from ..errors import XlitError
from .folder import RANKING, ModelFolder, replacing_model
from .tokenizer import STOCK_CLASS, save_tokenizer


def export_model(
    model: Any,
    tokenizer: Any,
    folder: str | os.PathLike[str],
    *,
    storage: Literal["float16", "float32"] = "float16",
    ranking_from: str | os.PathLike[str] | None = None,
) -> Path:
    """Write a Transformers model as a folder that loads, as float32, in Transformers 4.51 and 5.

    `save_pretrained` would name a tokenizer class that version 4 lacks, double the size, and keep the `use_cache=False`
    that a `Trainer` leaves behind. The model in memory is not changed. A model already in `folder` is replaced, once
    the new one is complete; other files there stay.

    Args:
        storage: float32 keeps every digit, at twice the size.
        ranking_from: A model folder whose ranking data comes along. It may be `folder` itself.
    """
    target = Path(folder).expanduser()
    weights = _weights(model, getattr(torch, storage))
    with replacing_model(target) as stage:
        _write_json(stage / "config.json", _config(model))
        if model.can_generate():
            _write_json(stage / "generation_config.json", _generation_config(model))
        save_tokenizer(tokenizer, stage)
        save_file(weights, stage / "model.safetensors", metadata={"format": "pt"})
        shutil.copymode(stage / "config.json", stage / "model.safetensors")  # safetensors lets only the owner read
        for path in ModelFolder(Path(ranking_from), {}).files() if ranking_from else ():
            if path.parent.name == RANKING:
                (stage / RANKING).mkdir(exist_ok=True)
                shutil.copyfile(path, stage / RANKING / path.name)
    return target


def _weights(model: Any, storage: torch.dtype) -> dict[str, torch.Tensor]:
    """Each tensor once: a tied one goes under its first name, from which loading ties the rest."""
    weights, seen = {}, set()
    # Transformers 4 shares an untied MBart's embeddings too, and 5 would not fill in the missing names.
    is_tied = getattr(model.config, "tie_word_embeddings", True)
    for name, tensor in model.state_dict().items():
        if (place := (tensor.data_ptr(), tensor.shape)) not in seen or not is_tied:
            seen.add(place)
            kind = storage if tensor.is_floating_point() else tensor.dtype
            weights[name] = tensor.to("cpu", kind, copy=True).contiguous()
            if not weights[name].isfinite().all():
                raise XlitError(f"The model was not written: {name} has values that are no {storage} numbers.")
    return weights


def _config(model: Any) -> dict[str, Any]:
    config = json.loads(model.config.to_json_string())
    config.pop("torch_dtype", None)
    config |= {"architectures": [type(model).__name__], "dtype": "float32", "use_cache": True}
    if config["model_type"] == "mbart":  # CTranslate2's converter reads these two
        config |= {"normalize_before": True, "tokenizer_class": STOCK_CLASS}
    return config


def _generation_config(model: Any) -> dict[str, Any]:
    settings = json.loads(model.generation_config.to_json_string())
    return {name: value for name, value in settings.items() if name not in ("use_cache", "_from_model_config")}


def _write_json(path: Path, settings: dict[str, Any]) -> None:
    path.write_text(json.dumps(settings, indent=2, sort_keys=True) + "\n", encoding="utf-8")
