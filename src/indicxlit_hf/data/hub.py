"""Data sets on the Hub: their names, files and failures."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import XlitError, require_extra
from ..hub.ids import dataset_id


def split_id(source: str) -> tuple[str, str | None]:
    """The repository and its subset. A mistyped file name fails here, without being sent to the Hub."""
    if not (found := dataset_id(source)):
        raise XlitError(f"There is no file or folder {source!r}. A Hub data set has the form owner/name.")
    return found


def repository_files(source: str) -> list[str]:
    return [file.rfilename for file in repository(source).siblings or ()]


def repository(source: str) -> Any:
    from huggingface_hub import HfApi

    name = split_id(source)[0]
    try:
        return HfApi().dataset_info(name)
    except Exception as error:  # the Hub's client lets its HTTP library's errors through
        raise XlitError(f"{source!r} is no file or folder, and asking the Hub failed: {_cause(error)}") from error


@contextmanager
def hub_errors(source: object) -> Iterator[None]:
    """Turn what `datasets` raises on missing or malformed data, or on a lost connection, into one line."""
    require_extra("train")
    try:
        yield
    except XlitError:
        raise
    except Exception as error:  # those of the HTTP library, zlib and Arrow have no narrower base in common
        raise XlitError(f"Cannot read {source}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
