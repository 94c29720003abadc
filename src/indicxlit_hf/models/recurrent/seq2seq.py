"""A recurrent encoder-decoder, with Bahdanau's attention, Luong's or none."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import GenerationMixin
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput

from ...errors import XlitError
from ..compatibility import CACHE
from ..tokenizer import IGNORED
from .base import RecurrentBaseConfig, RecurrentCache, RecurrentPreTrainedModel, cross_entropy, reordered, run

_CELLS = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
_ATTENTIONS = ("none", "bahdanau", "luong")


class RecurrentConfig(RecurrentBaseConfig):
    """The shape of a `RecurrentForConditionalGeneration`.

    Args:
        cell: "rnn", "gru" or "lstm".
        attention: "bahdanau" (additive; the context feeds the cell, a step at a time), "luong" (multiplicative,
            after the cell, so that whole sequences train at once) or "none".
        hidden_size: The decoder's width, and that of the encoder's two directions together.
        teacher_forcing: In training, the chance that the decoder is fed the right token and not its own guess.
    """

    model_type = "indicxlit_recurrent"

    def __init__(
        self,
        vocab_size: int = 256,
        cell: str = "gru",
        attention: str = "luong",
        embedding_size: int = 128,
        hidden_size: int = 256,
        encoder_layers: int = 1,
        decoder_layers: int = 1,
        dropout: float = 0.1,
        teacher_forcing: float = 1.0,
        **kwargs: Any,
    ) -> None:
        for name, value, known in (("cell", cell, _CELLS), ("attention", attention, _ATTENTIONS)):
            if value not in known:
                raise XlitError(f"{name} is one of {', '.join(known)}, not {value!r}.")
        if hidden_size % 2:
            raise XlitError(f"hidden_size must be even, to be shared by two directions, not {hidden_size}.")
        self.vocab_size, self.cell, self.attention = vocab_size, cell, attention
        self.embedding_size, self.hidden_size = embedding_size, hidden_size
        self.encoder_layers, self.decoder_layers = encoder_layers, decoder_layers
        self.dropout, self.teacher_forcing = dropout, teacher_forcing
        tokens = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}
        super().__init__(**tokens | kwargs | {"is_encoder_decoder": True, "tie_word_embeddings": False})


class RecurrentEncoder(nn.Module):
    """Each direction is a layer of its own, which meets the padding last.

    torch's bidirectional layers would need packed sequences, whose ever-changing shapes halve the speed on a CPU.
    """

    main_input_name = "input_ids"

    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__()
        self.embed_tokens = nn.Embedding(config.vocab_size, config.embedding_size)
        widths = [config.embedding_size] + [config.hidden_size] * (config.encoder_layers - 1)
        self.rightward, self.leftward = (
            nn.ModuleList(_CELLS[config.cell](width, config.hidden_size // 2, batch_first=True) for width in widths)
            for _ in range(2)
        )
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None = None, **_: Any) -> BaseModelOutput:
        rows, length = input_ids.shape
        places = torch.arange(length, device=input_ids.device).expand(rows, -1)
        padding = 0 if attention_mask is None else (attention_mask == 0) * 2 * length
        orders = (padding + places).argsort(), (padding - places).argsort()
        hidden = self.embed_tokens(input_ids)
        for directions in zip(self.rightward, self.leftward, strict=True):
            hidden = self.dropout(hidden)
            halves = [
                reordered(layer(reordered(hidden, order))[0], order.argsort())
                for layer, order in zip(directions, orders, strict=True)
            ]
            hidden = torch.cat(halves, dim=2)
        return BaseModelOutput(last_hidden_state=hidden)


class RecurrentDecoder(nn.Module):
    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__()
        self.attention, width = config.attention, config.hidden_size
        self.embed_tokens = nn.Embedding(config.vocab_size, config.embedding_size)
        self.bridge = nn.Linear(width, config.decoder_layers * width)
        inputs = config.embedding_size + (width if self.attention == "bahdanau" else 0)
        between = config.dropout if config.decoder_layers > 1 else 0.0
        self.rnn = _CELLS[config.cell](inputs, width, config.decoder_layers, batch_first=True, dropout=between)
        if self.attention != "none":
            self.query = nn.Linear(width, width, bias=False)
        if self.attention == "bahdanau":
            self.key, self.energy = nn.Linear(width, width), nn.Linear(width, 1, bias=False)
        self.readout = nn.Linear(width if self.attention == "none" else 2 * width, width)
        self.dropout = nn.Dropout(config.dropout)

    def start(self, memory: Tensor, mask: Tensor) -> RecurrentCache:
        """The first state, from where each of the encoder's directions ended."""
        rows, half = torch.arange(len(memory), device=memory.device), memory.shape[2] // 2
        first, last = mask.long().argmax(1), mask.cumsum(1).argmax(1)
        summary = torch.cat([memory[rows, last, :half], memory[rows, first, half:]], dim=1)
        state = self.bridge(summary).tanh().unflatten(1, (self.rnn.num_layers, -1)).transpose(0, 1)[None]
        if isinstance(self.rnn, nn.LSTM):
            state = torch.cat([state, state])
        return RecurrentCache(state, keys=self.key(memory) if self.attention == "bahdanau" else None)

    def forward(
        self, tokens: Tensor, cache: RecurrentCache, memory: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """Advance `cache` over the tokens. Return the output and the attention weights at each."""
        inputs, weights = self.dropout(self.embed_tokens(tokens)), None
        cache.length += tokens.shape[1]
        if self.attention == "bahdanau":
            steps = []
            for token in inputs.split(1, dim=1):
                energies = self.energy((self.query(cache.state[0, -1])[:, None] + cache.keys).tanh())
                weights, context = _attend(energies.mT, memory, mask)
                output, cache.state = run(self.rnn, torch.cat([token, context], dim=2), cache.state)
                steps.append((torch.cat([output, context], dim=2), weights))
            outputs, weights = (torch.cat(parts, dim=1) for parts in zip(*steps, strict=True))
        else:
            outputs, cache.state = run(self.rnn, inputs, cache.state)
            if self.attention == "luong":
                weights, context = _attend(self.query(outputs) @ memory.mT * memory.shape[2] ** -0.5, memory, mask)
                outputs = torch.cat([outputs, context], dim=2)
        return self.dropout(self.readout(outputs).tanh()), weights


def _attend(scores: Tensor, memory: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    weights = scores.masked_fill(mask[:, None] == 0, -torch.inf).softmax(dim=2)
    return weights, weights @ memory


class RecurrentForConditionalGeneration(RecurrentPreTrainedModel, GenerationMixin):
    config_class = RecurrentConfig

    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__(config)
        self.encoder, self.decoder = RecurrentEncoder(config), RecurrentDecoder(config)
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size)
        self.post_init()

    def get_encoder(self) -> RecurrentEncoder:
        return self.encoder

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embed_tokens

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        shifted = nn.functional.pad(labels[:, :-1], (1, 0), value=self.config.decoder_start_token_id)
        return shifted.masked_fill(shifted == IGNORED, self.config.pad_token_id)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        encoder_outputs: BaseModelOutput | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        **kwargs: Any,
    ) -> Seq2SeqLMOutput:
        """As other encoder-decoders. `cross_attentions` holds one layer of one head, if the model has attention."""
        memory = (encoder_outputs or self.encoder(input_ids, attention_mask))[0]
        mask = memory.new_ones(memory.shape[:2], dtype=torch.long) if attention_mask is None else attention_mask
        tokens = self.prepare_decoder_input_ids_from_labels(labels) if decoder_input_ids is None else decoder_input_ids
        cache = kwargs.get(CACHE) or self.decoder.start(memory, mask)
        if self.training and self.config.teacher_forcing < 1:
            logits, weights = self._logits_with_guesses(tokens, cache, memory, mask), None
        else:
            outputs, weights = self.decoder(tokens, cache, memory, mask)
            logits = self.lm_head(outputs)
        return Seq2SeqLMOutput(
            loss=None if labels is None else cross_entropy(logits, labels, kwargs.get("num_items_in_batch")),
            logits=logits,
            cross_attentions=(weights[:, None],) if weights is not None and kwargs.get("output_attentions") else None,
            **{CACHE: cache if use_cache else None},
        )

    def _logits_with_guesses(self, tokens: Tensor, cache: RecurrentCache, memory: Tensor, mask: Tensor) -> Tensor:
        forced = torch.rand(tokens.shape, device=tokens.device) < self.config.teacher_forcing
        logits: list[Tensor] = []
        for token, is_forced in zip(tokens.split(1, dim=1), forced.split(1, dim=1), strict=True):
            fed = token.where(is_forced, logits[-1].argmax(2)) if logits else token
            logits.append(self.lm_head(self.decoder(fed, cache, memory, mask)[0]))
        return torch.cat(logits, dim=1)
