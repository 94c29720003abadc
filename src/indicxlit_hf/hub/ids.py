"""Telling the id of a Hub data set from the name of a file."""

import re

_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(.+))?")
_FILE_NAME = re.compile(r"(?i)\.(csv|tsv|txt|jsonl?|parquet|xlsx|zip)$")


def dataset_id(source: str) -> tuple[str, str | None] | None:
    """The repository and the subset of `owner/name` or `owner/name:subset`. None for anything else."""
    found = _HUB_ID.fullmatch(source)
    return (found[1], found[2]) if found and not _FILE_NAME.search(source) else None
