"""Compiling hot loops with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np

Array = np.ndarray


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on its first call, to run without the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled.enable_caching()
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """Like `kernel`, for a function that only kernels call. Having no entry from Python, it compiles sooner."""
    return numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
