"""Romanize all the Hindi prose of text.parquet through the command line, against CTranslate2 int8.

    python benchmarks/corpus.py [--lines N]

Ours is timed as a whole process, from start to finished file. CTranslate2 is timed only on decoding each distinct word
once, at its best batch size: it pays nothing for starting, reading, splitting or writing. Linux only.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.parquet as pq
from baseline import BATCH_SIZES, COMMAND, CTranslate2, data_folder

from indicxlit_hf.languages import find_language
from indicxlit_hf.text.normalising import normalise_native
from indicxlit_hf.text.splitting import native_splitter

HINDI, ROUNDS = find_language("hi"), 5
# A process's peak memory starts at that of its parent, so a small one starts the command and reports on it.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run_ours(text: Path, output: Path, cores: list[int], *flags: str) -> tuple[float, float]:
    """Seconds and peak megabytes, with the default number of threads on those cores."""
    command = [*COMMAND, "to-roman", "-l", "hi", "-i", text, "-o", output, "--overwrite"]
    os.sched_setaffinity(0, cores)
    start = time.perf_counter()
    kibibytes = subprocess.check_output([sys.executable, "-c", MEASURE, *command, *flags])
    return time.perf_counter() - start, int(kibibytes) * 1024 / 1e6


def run_ctranslate2(words: list[str], core: int) -> tuple[float, int]:
    os.sched_setaffinity(0, [core])
    engine = CTranslate2()

    def seconds(some: list[str], batch_size: int) -> float:
        engine.batch_size, start = batch_size, time.perf_counter()
        engine.candidates(some, "hi")
        return time.perf_counter() - start

    trial = random.Random(0).sample(words, min(1000, len(words)))
    seconds(trial[:100], BATCH_SIZES[0])
    best = min(BATCH_SIZES, key=lambda size: seconds(trial, size))
    return seconds(words, best), best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--lines", type=int, help="use only so many lines, for a rehearsal")
    table = pq.read_table(data_folder() / "text.parquet", columns=["text"], filters=[("lang", "=", "hi")])
    lines = table["text"].to_pylist()[: parser.parse_args().lines]
    splitter = native_splitter((HINDI.script,), HINDI.inner_apostrophe)
    words = [word for line in lines for word in splitter.split(line).words]
    distinct = sorted({normalise_native(word, HINDI)[:45] for word in set(words)} - {""})
    cores = sorted(os.sched_getaffinity(0))
    print(f"{len(lines):,} lines, {len(words):,} words, {len(distinct):,} distinct\n")

    def show(name: str, seconds: float, megabytes: float | None = None) -> None:
        memory = "" if megabytes is None else f"{megabytes:.0f}"
        print(
            f"| {name} | {seconds:.1f} | {len(words) / seconds:,.0f} | {baseline / seconds:.2f}x | {memory} |",
            flush=True,
        )

    baseline, batch_size = run_ctranslate2(distinct, cores[0])
    print("| Run | Seconds | Words a second | Speed | Peak MB |\n|---|---|---|---|---|")
    show(f"CTranslate2 int8, 1 core, batches of {batch_size}", baseline)
    with tempfile.TemporaryDirectory() as folder:
        text, first, second = (Path(folder) / f"{name}.txt" for name in ("text", "first", "second"))
        text.write_text(lines[0], encoding="utf-8")
        run_ours(text, first, cores)  # the first run after installing compiles the kernels
        text.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        show("indicxlit --no-rank, 1 core", *run_ours(text, first, cores[:1], "--no-rank"))
        # In turns, so that a slow spell of the machine falls on both alike.
        rounds = [(run_ours(text, first, cores[:1]), run_ours(text, second, cores[:2])) for _ in range(ROUNDS)]
        one, two = (sorted(runs)[ROUNDS // 2] for runs in zip(*rounds, strict=True))
        show("indicxlit, 1 core", *one)
        if len(cores) > 1:
            show("indicxlit, 2 cores", *two)
            output = "the same" if first.read_bytes() == second.read_bytes() else "DIFFERENT"
            print(f"\nTwo cores are {one[0] / two[0]:.2f}x one, and their output is {output}.")
            print("Round by round:", ", ".join(f"{one[0] / two[0]:.2f}x" for one, two in rounds))


if __name__ == "__main__":
    main()
