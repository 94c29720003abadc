"""What every run can set. Each field is a key of a recipe and a flag of `train.py`; a task's subclass adds its own."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from ..errors import XlitError


@dataclass(frozen=True, kw_only=True)
class Settings:
    recipe: str = ""
    task: str = "words"
    output_dir: Annotated[str, "The folder for the model, checkpoints and logs. A run found there resumes."] = ""
    model: Annotated[str | None, "A model folder, a Hub id or 'bundled' to continue from."] = None
    config: Annotated[dict[str, Any], "Fields of the model's config, as in d_model=128."] = field(default_factory=dict)
    dropout: Annotated[float | None, "The config's dropout."] = None
    encoding: Annotated[str, "The encoding of text files."] = "utf-8"
    seed: Annotated[int, "Decides the first weights, the order of the data and the dropout."] = 0

    batch_size: Annotated[int, "Examples in a step, over all processes and accumulation."] = 1024
    gradient_accumulation_steps: Annotated[int, "Parts in which a process takes its share of a step."] = 1
    gradient_checkpointing: Annotated[bool, "Save memory by computing activations twice."] = False
    max_steps: Annotated[int, "The last step."] = 10_000
    max_minutes: Annotated[float | None, "Shorten the run, and its schedule, to end after about this long."] = None

    optimizer: Annotated[Literal["adamw", "muon"], "Muon takes the layers' matrices and leaves AdamW the rest."] = (
        "adamw"
    )
    learning_rate: Annotated[float, "The peak rate."] = 1e-3
    adam_beta1: Annotated[float, "The decay of Adam's mean."] = 0.9
    adam_beta2: Annotated[float, "The decay of Adam's variance."] = 0.98
    weight_decay: Annotated[float, "Applies to the layers' matrices."] = 0.0
    max_grad_norm: Annotated[float, "Gradients are clipped to this norm; 0 leaves them."] = 0.0
    label_smoothing: Annotated[float, "The share of each label that is spread over all tokens."] = 0.0
    schedule: Annotated[Literal["inverse_sqrt", "cosine", "linear"], "How the rate falls."] = "inverse_sqrt"
    warmup_steps: Annotated[int, "Steps in which the rate rises to its peak."] = 0
    hold: Annotated[float, "The share of the run before a cosine or linear fall begins."] = 0.0
    floor: Annotated[float, "The share of the peak rate at which the fall ends."] = 0.0

    mixed_precision: Annotated[Literal["auto", "bf16", "no"], "auto is bf16 where the hardware has it."] = "auto"
    compile: Annotated[bool, "On CUDA, use torch.compile where the task can."] = True
    cuda_graph: Annotated[bool, "On CUDA, replay each pass as one graph where the task can."] = True

    logging_steps: Annotated[int, "Steps between lines of the log."] = 100
    eval_steps: Annotated[int, "Steps between evaluations."] = 1000
    save_steps: Annotated[int, "Steps between checkpoints. Each evaluation saves one too."] = 1000
    report_to: Annotated[list[str], "Accelerate's trackers, such as tensorboard and wandb, or none."] = field(
        default_factory=lambda: ["tensorboard"]
    )
    credit: Annotated[list[str], "Credit for public data read from files, for the model card."] = field(
        default_factory=list
    )

    def __post_init__(self) -> None:
        self.require("1 or more", lambda value: value >= 1, "batch_size", "gradient_accumulation_steps", "max_steps",
                     "logging_steps", "eval_steps", "save_steps")  # fmt: skip
        self.require("above 0", lambda value: value > 0, "learning_rate", "max_minutes")
        self.require("0 or more", lambda value: value >= 0, "seed", "warmup_steps", "weight_decay", "max_grad_norm")
        self.require("at least 0 and below 1", lambda value: 0 <= value < 1, "dropout", "label_smoothing", "hold",
                     "adam_beta1", "adam_beta2")  # fmt: skip
        self.require("from 0 to 1", lambda value: 0 <= value <= 1, "floor")

    def require(self, rule: str, holds: Any, *names: str) -> None:
        for name in names:
            if (value := getattr(self, name)) is not None and not holds(value):
                raise XlitError(f"{name} must be {rule}, not {value!r}.")

    @property
    def config_changes(self) -> dict[str, Any]:
        return self.config | ({} if self.dropout is None else {"dropout": self.dropout})


FREE_ON_RESUMING = frozenset({
    "recipe", "output_dir", "max_steps", "max_minutes", "gradient_accumulation_steps", "gradient_checkpointing",
    "mixed_precision", "compile", "cuda_graph", "logging_steps", "eval_steps", "save_steps", "report_to", "credit",
    "encoding",
})  # fmt: skip
"""A change to any other setting makes it another run."""
