"""What the benchmarks share: CTranslate2 int8 on the bundled weights, and real words to time."""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ctranslate2

from indicxlit_hf import model_dir

BATCH_SIZES = (16, 32, 64, 128)
COMMAND = [sys.executable, "-m", "indicxlit_hf"]


def data_folder() -> Path:
    if not (shared := os.environ.get("INDICXLIT_SHARED")):
        sys.exit("Set INDICXLIT_SHARED to the folder that holds data/ (see docs/development.md).")
    return Path(shared) / "data"


def converted_model() -> Path:
    """The bundled model in CTranslate2's format, converted once."""
    digest = hashlib.sha256((Path(model_dir()) / "model.safetensors").read_bytes()).hexdigest()[:12]
    folder = Path(tempfile.gettempdir()) / f"indicxlit-ct2-{digest}"
    if not (folder / "model.bin").exists():
        converter = [sys.executable, "-m", "ctranslate2.converters.transformers", "--force", "--quantization", "int8"]
        subprocess.run([*converter, "--model", model_dir(), "--output_dir", folder], check=True, capture_output=True)
    return folder


class CTranslate2:
    """Beam 4 on normalised words. Several threads each take their own batches, which is its quickest way."""

    def __init__(self, threads: int = 1, batch_size: int = 32) -> None:
        self.batch_size = batch_size
        self._engine = ctranslate2.Translator(
            str(converted_model()), compute_type="int8", inter_threads=threads, intra_threads=1
        )

    def candidates(self, words: list[str], lang: str, k: int = 1) -> list[list[str]]:
        results = self._engine.translate_batch(
            [[f"__{lang}__", *word, "</s>"] for word in words],
            beam_size=max(4, k),
            num_hypotheses=k,
            length_penalty=0,
            max_batch_size=self.batch_size,
            max_decoding_length=62,
        )
        return [["".join(tokens) for tokens in result.hypotheses] for result in results]

    def score(self, pairs: list[tuple[str, ...]], lang: str) -> None:
        """Each side of each pair given the other, which is the model's share of `indicxlit check`."""
        for source, target in ((0, 1), (1, 0)):
            sources = [[f"__{lang}__", *pair[source], "</s>"] for pair in pairs]
            self._engine.score_batch(sources, [list(pair[target]) for pair in pairs], max_batch_size=self.batch_size)


def quickest_ctranslate2(words: list[str], lang: str, threads: int) -> CTranslate2:
    """At its best batch size for these words."""
    engine, times = CTranslate2(threads), {}
    for engine.batch_size in BATCH_SIZES * 2:
        taken = seconds(lambda: engine.candidates(words, lang))
        times[engine.batch_size] = min(taken, times.get(engine.batch_size, taken))
    engine.batch_size = min(times, key=times.get)
    return engine


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(*command: object, **environment: str) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, env=os.environ | environment)
    if done.returncode:
        sys.exit(done.stderr.decode())
