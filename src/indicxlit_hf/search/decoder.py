"""Words in, candidates out: batching, tokens and the search around one network."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeVar

import numpy as np

from ..batches import equal_parts
from ..errors import XlitError
from ..languages import Script
from ..models.folder import ModelFolder, damaged
from ..text.spelling import tidy
from .beam import Beam, force, search
from .crew import Crew
from .int8.network import Int8Network
from .int8.weights import can_run
from .network import Network
from .vocabulary import Vocabulary

Item = TypeVar("Item")
Result = TypeVar("Result")
Job = Callable[[Sequence[Item]], list[Result]]
_JOB_BATCHES, _FEWEST_TO_SHARE = 3, 8
_MOST_ROWS = 16_384
"""Hypotheses in a batch. It bounds a GPU's memory, whatever the beam."""


@dataclass(slots=True)
class Candidates:
    """The outputs found for one word, with their log-probabilities under the model."""

    texts: list[str] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    contenders: int = 0
    """How many, from the first, may be the answer. The rest only fill up a list of suggestions."""


@dataclass(frozen=True)
class Decoder:
    network: Network
    vocabulary: Vocabulary
    positions: int = 64
    length_penalty: float = 0.0

    @classmethod
    def load(
        cls, folder: ModelFolder, *, device: str = "cpu", threads: int | None = None, fast: bool = False
    ) -> "Decoder":
        """Use the int8 kernels where they fit, and torch elsewhere."""
        early_exit = folder.early_exit_layer() if fast else None
        try:
            vocabulary = Vocabulary.load(folder)
            if device == "cpu" and can_run(folder):
                network: Network = Int8Network(
                    folder, early_exit or folder.config["decoder_layers"], threads or _cores()
                )
            else:
                from .torch_network import TorchNetwork

                network = TorchNetwork.load(folder, early_exit, device, threads)
        except KeyError as error:
            raise damaged(folder.path / "config.json", f"it lacks {error}") from error
        return cls(network, vocabulary, folder.config.get("max_position_embeddings", 64), folder.length_penalty)

    def search(self, words: Sequence[str], tag: str, script: Script, beam: Beam) -> list[Candidates]:
        """Write normalised words in `script`, on the calling thread. Every word gets at least one candidate."""
        alphabet = self.vocabulary.alphabet(script)
        if len(alphabet.pieces) < 2 or not alphabet.follows[0].any():
            raise XlitError(f"The model has no {script.name} letters.")
        results = [Candidates() for _ in words]
        for batch in _batches(words, min(self.network.batch_words, _MOST_ROWS // max(beam.width, beam.wanted))):
            spellings = [words[index] for index in batch]
            lengths = np.array([max(1, len(word)) for word in spellings])
            with self.network.start(*self.vocabulary.sources(spellings, tag), alphabet.outputs) as steps:
                found = search(steps, lengths, self.positions, alphabet, beam, self.length_penalty)
            texts = tidy(alphabet.spell(found.columns))
            for word, text, score, spare in zip(
                found.words.tolist(), texts, found.scores.tolist(), found.spare.tolist(), strict=True
            ):
                result = results[batch[word]]
                contends = not spare and result.contenders < beam.width
                if text not in result.texts and (contends or beam.wanted > 1):
                    result.texts.append(text)
                    result.scores.append(score)
                    result.contenders += contends
        if not all(result.contenders for result in results):
            raise XlitError("The model is damaged: its scores are not numbers.")
        return results

    def score(self, sources: Sequence[str], targets: Sequence[str], tag: str, script: Script) -> list[np.ndarray]:
        """The log-probability of each token of each target, its end last: minus infinity if it cannot be written."""
        alphabet, results = self.vocabulary.alphabet(script), [np.array([-np.inf])] * len(sources)
        for batch in _batches(sources, 3 * self.network.batch_words):
            ids, source_lengths = self.vocabulary.sources([sources[at][: self.positions] for at in batch], tag)
            columns, lengths = self.vocabulary.targets([targets[at][: self.positions] for at in batch], script)
            fit = (columns >= 0).all(axis=1) & (np.maximum(lengths, source_lengths) <= self.positions)
            if fit.any():
                source_lengths, lengths = source_lengths[fit], lengths[fit]
                with self.network.start(ids[fit, : source_lengths.max()], source_lengths, alphabet.outputs) as steps:
                    scores = force(steps, columns[fit], lengths, alphabet)
                for at, row, length in zip(np.array(batch)[fit], scores, lengths, strict=True):
                    results[at] = row[:length]
        return results

    def crew(self) -> Crew:
        return Crew(self.network.workers)

    def share_out(self, job: Job[Item, Result], items: Sequence[Item]) -> list[Result]:
        """Run `job` over slices of `items` on the network's threads, and join the results in order."""
        with self.crew() as crew:
            return list(self.begin(job, items, crew))

    def begin(self, job: Job[Item, Result], items: Sequence[Item], crew: Crew) -> Iterator[Result]:
        """As `share_out`, but without waiting."""
        workers = self.network.workers
        rounds = -(-len(items) // (workers * self.network.batch_words * _JOB_BATCHES))
        slices = equal_parts(items, min(workers * rounds, -(-len(items) // _FEWEST_TO_SHARE)))
        return chain.from_iterable(crew.map(job, slices))


def _batches(words: Sequence[str], most: int) -> list[Sequence[int]]:
    """Indexes, in batches of like length."""
    return equal_parts(sorted(range(len(words)), key=lambda index: len(words[index])), -(-len(words) // most))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
