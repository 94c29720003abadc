"""Where the supported releases of Transformers differ."""

from typing import Any

from transformers.modeling_outputs import Seq2SeqLMOutput

from ..errors import XlitError

CACHE = "cache" if "cache" in Seq2SeqLMOutput.__dataclass_fields__ else "past_key_values"
"""The name of the argument, and of the output, that carries a decoder's state."""


def enable_checkpointing(model: Any) -> None:
    """Make a model compute its activations twice, to save memory."""
    if not model.supports_gradient_checkpointing:
        raise XlitError(f"A {type(model).__name__} cannot be trained with --gradient_checkpointing.")
    getattr(model, "activation_checkpointing_enable", model.gradient_checkpointing_enable)()
