"""The losses of training and fine-tuning."""

from collections.abc import Mapping
from typing import Any

import torch
from accelerate.utils import extract_model_from_parallel
from torch.nn import functional

from ..models.tokenizer import IGNORED

_EXIT_ON_LABELS, _EXIT_ON_DECODER = 0.15, 0.25
_MASKED_BELOW = -1000.0


def token_totals(
    logits: torch.Tensor, labels: torch.Tensor, exit_logits: torch.Tensor | None = None, smoothing: float = 0.0
) -> torch.Tensor:
    """Four sums over the labelled tokens: the loss to minimise, plain cross-entropy, right guesses, and their number.

    Sums, unlike means, add up over processes and parts of a batch to exactly what the whole batch gives.
    An early exit learns from the labels and from the full decoder's distribution.
    """
    labels = labels.flatten()
    counted = labels != IGNORED
    deep = logits.flatten(0, -2).float().log_softmax(-1)
    loss = entropy = functional.nll_loss(deep, labels, ignore_index=IGNORED, reduction="sum")
    if smoothing:
        writable = deep > _MASKED_BELOW  # an imported model masks the tokens that only its encoder knows
        spread = -(deep * writable).sum(-1) / writable.sum(-1)
        loss = (1 - smoothing) * entropy + smoothing * (spread * counted).sum()
    if exit_logits is not None:
        shallow = exit_logits.flatten(0, -2).float().log_softmax(-1)
        on_labels = functional.nll_loss(shallow, labels, ignore_index=IGNORED, reduction="sum")
        on_decoder = -((deep.detach().exp() * shallow).sum(-1) * counted).sum()
        loss = loss + _EXIT_ON_LABELS * on_labels + _EXIT_ON_DECODER * on_decoder
    right = deep.detach().argmax(-1) == labels
    return torch.stack([loss, entropy.detach(), right.sum().float(), counted.sum().float()])


def score_batch(
    model: Any, batch: Mapping[str, torch.Tensor], smoothing: float, exit_layer: int | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    """A padded batch's `token_totals`, and its logits. An MBart in training also exits after `exit_layer` layers."""
    exits = bool(exit_layer) and model.training
    inputs = {name: value for name, value in batch.items() if name != "labels"}
    outputs, exit_logits = model(**inputs, use_cache=False, output_hidden_states=exits), None
    if exits:
        mbart = extract_model_from_parallel(model)
        hidden = mbart.get_decoder().layer_norm(outputs.decoder_hidden_states[exit_layer])
        exit_logits = mbart.lm_head(hidden) + mbart.final_logits_bias
    return token_totals(outputs.logits, batch["labels"], exit_logits, smoothing), outputs.logits
