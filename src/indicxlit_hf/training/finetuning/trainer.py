"""`Seq2SeqTrainer`, with the loss that keeps `fast` working, and the settings that suit a small set of pairs."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from accelerate.utils import parse_flag_from_env
from datasets import Dataset
from torch.nn.functional import cross_entropy
from transformers import EarlyStoppingCallback, Seq2SeqTrainer, Seq2SeqTrainingArguments, TrainerCallback

from ...errors import XlitError
from ...files.pairs import Pair
from ...languages import tag
from ...models.extending import token_tables
from ...models.loading import no_progress_bars
from ...models.tokenizer import IGNORED, copy_core
from ..losses import score_batch
from ..task import Batch, precision, seq2seq_batch

PATIENCE = 5
DEFAULTS: dict[str, Any] = {
    "learning_rate": 3e-5,
    "num_train_epochs": 10,
    "per_device_train_batch_size": 16,
    "per_device_eval_batch_size": 64,
    "train_sampling_strategy": "group_by_length",
    "eval_strategy": None,
    "logging_strategy": None,
    "logging_steps": None,
    "save_strategy": None,
    "save_steps": None,
    "save_total_limit": 5,
    "load_best_model_at_end": None,
    "metric_for_best_model": "calibrated_loss",
    "remove_unused_columns": False,
    "bf16": None,
    "use_cpu": None,
}
"""Where they differ from Transformers'. None means that the value follows from the others, or from the machine."""
_NEW_ROW_PACE = 100
_TEMPERATURES = (1.0, 1.1, 1.2, 1.35, 1.5)


def training_arguments(**given: Any) -> Seq2SeqTrainingArguments:
    values = {name: value for name, value in (DEFAULTS | given).items() if value is not None}
    if values.get("push_to_hub"):
        raise XlitError("--push_to_hub would upload checkpoints. Run push_to_hub.py on the finished folder instead.")
    if values["metric_for_best_model"].removeprefix("eval_") not in ("loss", "calibrated_loss"):
        raise XlitError("--metric_for_best_model is calibrated_loss or loss.")
    if values.get("predict_with_generate") or values.get("prediction_loss_only") or values.get("batch_eval_metrics"):
        raise XlitError("--predict_with_generate, --prediction_loss_only and --batch_eval_metrics do not apply here.")
    if values.get("max_steps") == 0 or values["num_train_epochs"] <= 0:
        raise XlitError("--max_steps and --num_train_epochs must be above 0.")

    every = values.get("eval_steps") or values.get("save_steps")
    rhythm = "steps" if every or "steps" in (values.get("eval_strategy"), values.get("save_strategy")) else "epoch"
    evaluating = values.setdefault("eval_strategy", rhythm) != "no"
    saving = values.setdefault("save_strategy", rhythm) != "no"
    values.setdefault("logging_strategy", "steps" if "logging_steps" in values else rhythm)
    for name in ("eval_steps", "save_steps", "logging_steps"):
        values.setdefault(name, every or values.get("logging_steps", 500))
    values.setdefault("load_best_model_at_end", evaluating and saving)
    values.setdefault("disable_tqdm", not sys.stderr.isatty())

    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    # `accelerate launch --cpu` says so only in the environment.
    on_cpu = values.setdefault("use_cpu", accelerator is None or parse_flag_from_env("ACCELERATE_USE_CPU"))
    device = torch.device("cpu") if on_cpu or accelerator is None else accelerator
    chosen = values.get("fp16") or os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no"
    values.setdefault("bf16", not chosen and precision("auto", device) == torch.bfloat16)
    try:
        return Seq2SeqTrainingArguments(**values)
    except ValueError as error:
        raise XlitError(" ".join(str(error).split())) from error


class FineTuner(Seq2SeqTrainer):
    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        arguments: Seq2SeqTrainingArguments,
        train: list[Pair],
        validation: list[Pair],
        *,
        new_tokens: Sequence[str] = (),
        patience: int = PATIENCE,
    ) -> None:
        if arguments.use_cpu:
            model.set_attn_implementation("eager")  # on words, the fused kernel's backward pass takes 40% of a step
        # Otherwise every checkpoint that is loaded warns that its tied weights are missing.
        model._keys_to_ignore_on_save = set(model.all_tied_weights_keys)
        directions = model.config.transliteration["directions"]
        callbacks = [EarlyStoppingCallback(patience)] if arguments.load_best_model_at_end else []
        if new_tokens:
            callbacks.append(_HastenNewRows(model, tokenizer.convert_tokens_to_ids(list(new_tokens))))
        super().__init__(
            model,
            arguments,
            data_collator=partial(_collate, copy_core(tokenizer), model.config),
            train_dataset=_examples(train, directions),
            eval_dataset=_examples(validation, directions),
            processing_class=tokenizer,
            callbacks=callbacks,
            preprocess_logits_for_metrics=_tempered_losses,
            compute_metrics=_calibrated_loss,
        )
        self.model_accepts_loss_kwargs = False  # each batch's loss is its own mean

    def save_model(self, *arguments: Any, **options: Any) -> None:
        """Without a progress bar for every checkpoint, which would bury the one that matters."""
        with no_progress_bars():
            super().save_model(*arguments, **options)

    def compute_loss(self, model: Any, inputs: Batch, return_outputs: bool = False, **_: Any) -> Any:
        """Validation counts only the full decoder's cross-entropy."""
        layer = self.model.config.transliteration.get("early_exit_layer")
        (loss, entropy, _, count), logits = score_batch(model, inputs, self.args.label_smoothing_factor, layer)
        mean = (loss if model.training else entropy) / count.detach()
        return (mean, {"logits": logits}) if return_outputs else mean


def _tempered_losses(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Each word's cross-entropy at each temperature."""
    losses = (cross_entropy(logits.float().mT / each, labels, reduction="none").sum(1) for each in _TEMPERATURES)
    return torch.stack(list(losses), dim=1)


def _calibrated_loss(outcome: Any) -> dict[str, float]:
    """The loss at the best temperature. Plain loss rises with mere overconfidence, while accuracy is still growing."""
    return {"calibrated_loss": float(outcome.predictions.sum(0).min() / (outcome.label_ids != IGNORED).sum())}


class _HastenNewRows(TrainerCallback):
    """Lengthens the steps of new tokens' embeddings: a rate that spares trained weights would never get them there."""

    def __init__(self, model: Any, rows: list[int]) -> None:
        self._model, self._rows = model, rows

    def on_pre_optimizer_step(self, *_: Any, **__: Any) -> None:
        self._before = [table.data[self._rows] for table in token_tables(self._model)]

    def on_optimizer_step(self, *_: Any, **__: Any) -> None:
        for table, before in zip(token_tables(self._model), self._before, strict=True):
            table.data[self._rows] = before.lerp(table.data[self._rows], _NEW_ROW_PACE)


def _examples(pairs: list[Pair], directions: Sequence[str]) -> Dataset:
    columns: dict[str, list[Any]] = {"source": [], "target": [], "length": []}
    for to in directions:
        for pair in pairs:
            source, target = (pair.roman, pair.native) if to == "native" else (pair.native, pair.roman)
            columns["source"].append(tag(str(pair.lang)) + source)
            columns["target"].append(target)
            columns["length"].append(max(len(source), len(target)))
    return Dataset.from_dict(columns)


def _collate(core: Any, config: Any, examples: list[dict[str, Any]]) -> Batch:
    sources, targets = ([core.encode(each[side]).ids for each in examples] for side in ("source", "target"))
    return seq2seq_batch(sources, targets, config)
