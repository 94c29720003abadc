"""The search's steps on the int8 kernels, and the memory that they work in."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident

import numpy as np

from ...models.folder import ModelFolder
from .kernels import COUNT, FIRST, PATH, POSITION, run_stack
from .lanes import LANES
from .product import SPARE_ROWS
from .weights import Checkpoint, Linear, Products, aligned_zeros, pack

_ENCODER_ROWS = 144  # what fits a core's own cache


class Int8Network:
    batch_words = 32

    def __init__(self, folder: ModelFolder, decoder_layers: int, threads: int) -> None:
        config, checkpoint = folder.config, Checkpoint(folder)
        self.workers, self.layers, self.width = threads, decoder_layers, checkpoint.width
        self.inner = max(config["encoder_ffn_dim"], config["decoder_ffn_dim"], self.width)
        self.positions: int = config["max_position_embeddings"]
        self.encoder = checkpoint.stack("encoder", config["encoder_layers"])
        self.decoder = checkpoint.stack("decoder", decoder_layers)
        self.memory = tuple(checkpoint.memory(decoder_layers))
        self._logits = checkpoint.logits()
        self._heads: dict[tuple[int, ...], Products] = {}
        # Kept, because touching fresh memory costs as much as filling it; by thread, whose core may still cache it.
        self._idle: dict[int, Int8Steps] = {}

    @contextmanager
    def start(self, sources: np.ndarray, lengths: np.ndarray, outputs: tuple[int, ...]) -> Iterator["Int8Steps"]:
        if outputs not in self._heads:
            weight, bias = (part[list(outputs)] for part in self._logits)
            # What all rows share does not change a softmax, and would only add rounding noise.
            self._heads[outputs] = pack([Linear(weight - weight.mean(axis=0), bias)])
        try:
            steps = self._idle.pop(get_ident(), None) or self._idle.popitem()[1]
        except KeyError:
            steps = Int8Steps(self)
        steps.encode(sources, lengths, self._heads[outputs])
        yield steps
        self._idle[get_ident()] = steps


class _Store:
    """Keys and values, with the same number of rows for each layer. In half precision, a batch's fit the cache."""

    def __init__(self, layers: int, width: int) -> None:
        self._layers = aligned_zeros((layers, 0, 2 * width), np.uint16)

    def holding(self, rows: int, kept: int = 0) -> np.ndarray:
        layers, room, width = self._layers.shape
        if rows + SPARE_ROWS > room:
            old, self._layers = self._layers, aligned_zeros((layers, 2 * rows + SPARE_ROWS, width), np.uint16)
            self._layers[:, :kept] = old[:, :kept]
        return self._layers.reshape(-1, width)


class Int8Steps:
    def __init__(self, network: Int8Network) -> None:
        self._network = network
        self._encoder_store = _Store(1, network.width)
        self._own_store = _Store(network.layers, network.width)
        self._source_store = _Store(network.layers, network.width)
        self._room = 0
        self._logits = aligned_zeros((0, 0))

    def encode(self, sources: np.ndarray, lengths: np.ndarray, head: Products) -> None:
        network, ends = self._network, lengths.cumsum()
        if sources.shape[1] > network.positions:
            raise ValueError(f"The model reads at most {network.positions} tokens.")
        words, positions = np.nonzero(np.arange(sources.shape[1]) < lengths[:, None])
        tokens, starts = sources[words, positions], ends - lengths
        self._trails = np.zeros((len(sources), PATH + network.positions), np.int32)
        self._trails[:, POSITION], self._trails[:, FIRST], self._trails[:, COUNT] = -1, starts, lengths
        self._memory = self._source_store.holding(len(tokens))
        trails, together = self._trails[words], max(1, _ENCODER_ROWS // sources.shape[1])
        trails[:, POSITION] += positions
        for word in range(0, len(sources), together):
            start, end = starts[word], ends[min(word + together, len(sources)) - 1]
            trails[start:end, FIRST] -= start  # the encoder's own store holds only these words
            own, scratch = self._encoder_store.holding(end - start), self._scratch(end - start)
            run_stack(network.encoder, network.memory, scratch, tokens[start:end], trails[start:end],
                      False, own, 0, own, self._memory, start)  # fmt: skip
        self._head, self._step, self._used = tuple(head), 0, 0

    def advance(self, parents: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        rows, used = len(tokens), self._used
        if self._step >= self._network.positions:
            raise ValueError(f"The model writes at most {self._network.positions} tokens.")
        self._trails, self._step, self._used = self._trails.take(parents, axis=0), self._step + 1, used + rows
        scratch, columns = self._scratch(rows), self._head[1].shape[1]
        if self._logits.shape != (self._room, columns):
            self._logits = aligned_zeros((self._room, columns))
        run_stack(self._network.decoder, self._head, scratch, tokens, self._trails,
                  True, self._own_store.holding(used + rows, used), used, self._memory, self._logits, 0)  # fmt: skip
        return self._logits[:rows]

    def _scratch(self, rows: int) -> tuple[np.ndarray, ...]:
        if rows + SPARE_ROWS > self._room:
            network, room = self._network, 2 * rows + SPARE_ROWS
            # An odd number of cache lines a row keeps a tile's rows in different cache sets.
            self._room, self._arrays = room, (
                aligned_zeros((room, network.width)),
                aligned_zeros((room, network.width)),
                aligned_zeros((room, network.inner + LANES)),
                aligned_zeros((1, network.inner)),
                aligned_zeros((network.positions, LANES)),
                aligned_zeros((room, network.inner + 64), np.int8),
                aligned_zeros((room,)),
            )  # fmt: skip
        return self._arrays
