"""What the loop needs of a task. The defaults suit any Transformers model whose `forward` gives logits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar

import torch
from transformers import AutoModelForSeq2SeqLM

from ..errors import XlitError
from ..hub.record import Result
from ..models.folder import ModelFolder
from ..models.loading import load_model, load_tokenizer
from ..models.tokenizer import IGNORED
from . import settings as common
from .losses import score_batch

Batch = dict[str, torch.Tensor]


class Task(ABC):
    """The loop calls `__init__`; for a new run `create`, in one process; then `start`, and `batches` for each step."""

    Settings: ClassVar[Any] = common.Settings
    auto_class: ClassVar[Any] = AutoModelForSeq2SeqLM
    metric = "loss"
    """The figure of `evaluate` that picks the best model."""
    higher_is_better = False
    fixed_shapes = False
    """Every training batch has one shape, and `totals` never waits for the device: a CUDA graph can replay it."""

    def __init__(self, settings: Any, accelerator: Any) -> None:
        """Subclasses read their data here, in every process."""
        self.settings, self.accelerator = settings, accelerator
        self.precision = precision(settings.mixed_precision, accelerator.device)

    @abstractmethod
    def new_model(self) -> tuple[Any, Any]:
        """An untrained model, with `settings.config_changes` in its config, and its tokenizer."""

    @abstractmethod
    def batches(self, step: int) -> Iterable[Batch]:
        """This process's share of a step, on the CPU, in parts (see `share`). Steps count from 0 and come in order.

        `labels` line up with the logits, and are `IGNORED` in padding. All else goes to the model.
        """

    @abstractmethod
    def dev_batches(self) -> Iterable[Batch]:
        """This process's share of the validation data."""

    @cached_property
    def base(self) -> ModelFolder | None:
        """The model that the run continues from."""
        name = self.settings.model
        return ModelFolder.open(None if name == "bundled" else name) if name else None

    def create(self) -> tuple[Any, Any]:
        """The model and tokenizer of step 0. They are saved, and every process starts from that copy."""
        if not self.base:
            return self.new_model()
        model = load_model(self.base, self.auto_class)
        for name, value in self.settings.config_changes.items():
            if "drop" not in name and value != getattr(model.config, name, None):
                raise XlitError(f"The {name} of a trained model cannot change. Leave out either it or --model.")
        model.config.update(self.settings.config_changes)
        return model, load_tokenizer(self.base)

    def start(self, model: Any, tokenizer: Any) -> None:
        """Take the model, which is on its device."""
        self.model, self.tokenizer = model, tokenizer

    def parameters(self) -> list[torch.nn.Parameter]:
        return [each for each in self.model.parameters() if each.requires_grad]

    def totals(self, batch: Batch) -> torch.Tensor:
        """The `token_totals` of a batch."""
        return score_batch(self.model, batch, self.settings.label_smoothing)[0]

    def before_update(self) -> None:  # noqa: B027
        """Called when the step's gradients are complete."""

    def after_update(self) -> None:  # noqa: B027
        """Called when the optimizers have changed the weights."""

    def evaluate(self) -> dict[str, float]:
        """Validation figures, the same in every process. The model is in evaluation mode, without gradients."""
        totals = torch.zeros(4, device=self.accelerator.device)
        for batch in self.dev_batches():
            with self.autocast():
                totals += self.totals({name: value.to(totals.device) for name, value in batch.items()})
        return token_figures(self.accelerator.reduce(totals))

    def fingerprint(self) -> str:
        """Changes with the data. A run does not resume on other data."""
        return ""

    def state_dict(self) -> dict[str, Any]:
        """Where a stream stands, as JSON. It is the main process's, and every process gets it back."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:  # noqa: B027
        """Called after `start`, also for a new run: then with what `state_dict` gave after `create`."""

    def sources(self) -> list[str]:
        """The data as the user named it, for the model card."""
        return []

    def credit(self) -> list[str]:
        """Whom the card thanks for public data: keys of `hub.credits.CREDITS`, or Markdown."""
        return self.settings.credit

    def results(self, figures: dict[str, float]) -> list[Result]:
        """What the model card shows of the best model's validation figures."""
        return []

    def share(self, examples: Any) -> list[Any]:
        """This process's slices of a step's list or array of examples. Together the processes get each once."""
        each = self.settings.gradient_accumulation_steps
        first, count = self.accelerator.process_index * each, self.accelerator.num_processes * each
        edges = [len(examples) * part // count for part in range(first, first + each + 1)]
        return [examples[start:end] for start, end in pairwise(edges) if end > start]

    def autocast(self) -> AbstractContextManager[Any]:
        # A cache of cast weights would not survive in a CUDA graph.
        mixed = self.precision != torch.float32
        return torch.autocast(self.accelerator.device.type, torch.bfloat16, mixed, cache_enabled=not self.fixed_shapes)


def token_figures(totals: torch.Tensor) -> dict[str, float]:
    """`loss` is plain cross-entropy for each token, whatever else training adds to it."""
    _, entropy, right, count = totals.tolist()
    loss = entropy / count if count else math.nan
    return {"loss": loss, "perplexity": math.exp(min(loss, 50)), "token_accuracy": 100 * right / max(1, count)}


def seq2seq_batch(sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]], config: Any) -> Batch:
    """Pad lists of token ids, each ending in `</s>`, for an encoder-decoder."""

    def padded(rows: Sequence[Sequence[int]], filler: int) -> torch.Tensor:
        longest = max(map(len, rows))
        return torch.tensor([[*row, *[filler] * (longest - len(row))] for row in rows])

    return {
        "input_ids": padded(sources, config.pad_token_id),
        "attention_mask": padded([[1] * len(row) for row in sources], 0),
        "decoder_input_ids": padded(
            [[config.decoder_start_token_id, *row[:-1]] for row in targets], config.pad_token_id
        ),
        "labels": padded(targets, IGNORED),
    }


def precision(choice: str, device: torch.device) -> torch.dtype:
    """Where bfloat16 is emulated it is far slower than float32."""
    if choice != "auto":
        native = choice == "bf16"
    elif device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()  # no public test in torch 2.6
    return torch.bfloat16 if native else torch.float32
