"""What only a real process shows: pipes, terminals, signals and limits."""

import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import pytest

from indicxlit_hf import progress

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals, limits and /dev/full")
COMMAND = [sys.executable, "-m", "indicxlit_hf", "to-native", "-l", "hi"]


@pytest.fixture(scope="module", autouse=True)
def compiled(xlit):
    xlit.to_native("bharat", "hi")


def answer(process, line):
    process.stdin.write(line)
    process.stdin.flush()
    assert select.select([process.stdout], [], [], 120)[0], "the answer was not flushed"
    return process.stdout.readline().decode()


def test_each_line_is_answered_at_once_in_any_locale_until_the_pipe_closes():
    ascii_locale = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with subprocess.Popen(COMMAND, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=ascii_locale) as process:
        assert [answer(process, line) for line in (b"bharat\n", b"\n", b"ghar\r\n")] == ["भारत\n", "\n", "घर\r\n"]
        process.stdout.close()
        process.stdin.write(b"bharat\n")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_file(tmp_path, number):
    def default_ctrl_c():  # a shell's background job starts with it ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [*COMMAND, "-o", tmp_path / "out.txt"]
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE, preexec_fn=default_ctrl_c) as process:
        process.stdin.write(b"bharat\n")
        process.stdin.flush()
        while not any(path.stat().st_size for path in tmp_path.iterdir()):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + number)
    assert not any(tmp_path.iterdir())


def test_a_full_disk_gets_one_line_and_keeps_the_old_file(tmp_path):
    import resource

    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, "bharat"], stdout=full, stderr=PIPE)
    assert (done.returncode, done.stderr) == (1, b"Error: No space left on device\n")

    (output := tmp_path / "out.txt").write_text("old")
    done = subprocess.run(
        [*COMMAND, "-o", output, "--overwrite"],
        input=b"bharat\n" * 10_000,
        stderr=PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert (done.returncode, done.stderr.decode()) == (1, f"Error: {output} was not written: File too large.\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("rows", [1, 3000], ids=["while packing", "while writing the sheet"])
def test_a_full_disk_gets_one_line_for_a_workbook_too(tmp_path, rows):
    import resource

    done = subprocess.run(
        [*COMMAND, "--format", "csv", "--column", "name", "-o", output := tmp_path / "out.xlsx"],
        input=b"name\n" + b"bharat\n" * rows,
        stderr=PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert (done.returncode, done.stderr.decode()) == (1, f"Error: {output} was not written: File too large.\n")
    assert not any(tmp_path.iterdir())


def test_appending_to_the_input_is_refused(tmp_path):
    (path := tmp_path / "a.txt").write_text("bharat\n")
    with path.open("ab") as appended:
        done = subprocess.run([*COMMAND, "-i", path], stdout=appended, stderr=PIPE, timeout=120)
    assert b"both read and written" in done.stderr and path.read_text() == "bharat\n"


def test_plain_text_imports_no_library_for_tables_or_terminals():
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:]], input=b"bharat", capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert done.stdout.decode() == "भारत" and "regex" in imported
    assert not imported & {"pyarrow", "openpyxl", "rich", "markdown_it", "pandas", "transformers"}


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_bar_shows_only_on_a_terminal(monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(progress, "_SHOW_AFTER_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress.Progress("Counting", total=4) as bar:
        if bar._timer:
            bar._timer.join()
        assert list(bar.track("abc")) == ["a", "b", "c"]
    output, errors = capsys.readouterr()
    assert not output and ("75%" in errors) == is_terminal
