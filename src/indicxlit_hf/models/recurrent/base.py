"""What the two recurrent models share: their state between steps, padding, and the hooks of `generate()`."""

from dataclasses import dataclass
from typing import Any, Self, get_type_hints

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from transformers import PretrainedConfig, PreTrainedModel

from ...errors import XlitError
from ..compatibility import CACHE
from ..tokenizer import IGNORED

_PASSED = (CACHE, "use_cache", "encoder_outputs", "output_attentions")


@dataclass
class RecurrentCache:
    """All that a model remembers of the tokens so far."""

    state: Tensor
    """Shaped (parts, layers, batch, width). An LSTM's state has two parts, the others' one."""
    length: int = 0
    keys: Tensor | None = None
    """The source as additive attention compares it, which is worked out only once."""

    def reorder_cache(self, rows: Tensor) -> None:
        self.state = self.state[:, :, rows]
        self.keys = None if self.keys is None else self.keys[rows]

    def get_seq_length(self) -> int:
        return self.length


def run(rnn: nn.RNNBase, inputs: Tensor, state: Tensor | None, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Run any kind of layer from a stacked state, skipping the masked positions on whichever side they are."""
    is_lstm = isinstance(rnn, nn.LSTM)
    start = None if state is None else tuple(state.contiguous()) if is_lstm else state[0].contiguous()
    if mask is None or mask.all():
        outputs, end = rnn(inputs, start)
    else:
        order = mask.long().argsort(dim=1, descending=True, stable=True)
        lengths = mask.sum(1).clamp(min=1).cpu()
        packed = pack_padded_sequence(reordered(inputs, order), lengths, batch_first=True, enforce_sorted=False)
        packed, end = rnn(packed, start)
        outputs = pad_packed_sequence(packed, batch_first=True, total_length=inputs.shape[1])[0]
        outputs = reordered(outputs, order.argsort())
    return outputs, torch.stack(end) if is_lstm else end[None]


def reordered(sequences: Tensor, order: Tensor) -> Tensor:
    """Each sequence's vectors in that row's order. Whole vectors move, which is far quicker than `gather`."""
    starts = torch.arange(0, order.numel(), order.shape[1], device=order.device)
    return sequences.flatten(0, 1).index_select(0, (order + starts[:, None]).flatten()).view_as(sequences)


def cross_entropy(logits: Tensor, labels: Tensor, count: Tensor | int | None = None) -> Tensor:
    """The mean over the labels, or over `count` of them where `Trainer` adds several batches up."""
    total = nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="sum")
    return total / ((labels != IGNORED).sum() if count is None else count)


class RecurrentBaseConfig(PretrainedConfig):
    @classmethod
    def checked(cls, changes: dict[str, Any], **fixed: Any) -> Self:
        """A config with a user's `changes`. Transformers would take a misspelt field, or any value, in silence."""
        kinds = {name: kind for name, kind in get_type_hints(cls.__init__).items() if kind in (int, float, str)}
        for name, value in changes.items():
            if name not in kinds or name in fixed:
                raise XlitError(f"The config has no field {name!r}, only {', '.join(sorted(kinds.keys() - fixed))}.")
            if kinds[name] is int and not (type(value) is int and value >= 1):
                raise XlitError(f"{name} must be a whole number, 1 or more, not {value!r}.")
            if kinds[name] is float and not (type(value) in (int, float) and 0 <= value <= 1):
                raise XlitError(f"{name} must be from 0 to 1, not {value!r}.")
        return cls(**fixed | changes)


class RecurrentPreTrainedModel(PreTrainedModel):
    _is_stateful = True  # the state cannot be wound back, so assisted decoding is refused

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear | nn.RNNBase | nn.Embedding):
            module.reset_parameters()

    @classmethod
    def _supports_default_dynamic_cache(cls) -> bool:
        return False

    def prepare_inputs_for_generation(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        """Feed only the tokens that the cache has not seen."""
        seen = kwargs[CACHE].length if kwargs.get(CACHE) else 0
        name = "decoder_input_ids" if self.config.is_encoder_decoder else "input_ids"
        passed = {key: kwargs[key] for key in _PASSED if key in kwargs}
        return {name: input_ids[:, seen:], "attention_mask": attention_mask, **passed}
