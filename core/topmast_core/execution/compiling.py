"""Decorators for inner loops. Compiled code runs without the GIL, and is cached on disk."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable, **options: Any) -> Any:
    try:
        return numba.njit(function, nogil=True, cache=True, **options)
    except RuntimeError:  # neither the installation nor the user's home can be written to
        return numba.njit(function, nogil=True, **options)


def compiled_fast(function: Callable) -> Any:
    """Arithmetic may be reordered, and takes no care of NaN or of division by zero."""
    return compiled(function, fastmath=True, error_model="numpy")
