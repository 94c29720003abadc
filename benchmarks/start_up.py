"""How long the command line takes to start, beside importing torch."""

import statistics
import sys
import tempfile
from functools import partial

from baseline import COMMAND, run, seconds

from indicxlit_hf.evaluation.report import markdown_table


def main():
    answer = [*COMMAND, "to-native", "-l", "hi", "mera bharat mahan"]
    with tempfile.TemporaryDirectory() as nothing_compiled:
        times = {"first answer ever": seconds(partial(run, *answer, NUMBA_CACHE_DIR=nothing_compiled))}
    for name, command in {
        "first answer": answer,
        "--help": [*COMMAND, "--help"],
        "import torch": [sys.executable, "-c", "import torch"],
    }.items():
        times[name] = statistics.median(seconds(partial(run, *command)) for _ in range(5))
    print(markdown_table([{"start-up": name, "seconds": f"{taken:.2f}"} for name, taken in times.items()]))


if __name__ == "__main__":
    main()
