"""Numba compilation, with a disk cache that is never stale and never required."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast, overload

import numba
from numba.core.dispatcher import Dispatcher

# Infinity and NaN are valid ranges, so the flags that assume finite values stay off.
FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}


@overload
def kernel[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit` with a cache. Use it as `@kernel` or as `@kernel(fastmath=...)`.

    Numba invalidates a cache entry only when the kernel's own file changes. Here the cache directory is named after
    the source of every module whose kernels the file imports, so a changed callee is recompiled too.

    `allocates=False` is for a kernel that creates no array. It then counts no references, which makes a call cheaper.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    if not options.pop("allocates", True):
        options["_nrt"] = False
    dispatcher = numba.njit(function, **{"nogil": True, "error_model": "numpy", **options})
    config = cast(Any, numba.config)
    configured = config.CACHE_DIR
    root = configured or Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "husky_coach")  # noqa: PTH111 (Path's raises without a home directory)
    config.CACHE_DIR = str(Path(root, _hash_sources(function.__module__)))
    try:
        dispatcher.enable_caching()
    except (RuntimeError, AttributeError):  # no directory is writable, or NUMBA_DISABLE_JIT is set
        pass
    finally:
        config.CACHE_DIR = configured
    return dispatcher


@cache
def _hash_sources(module_name: str) -> str:
    module = sys.modules[module_name]
    callee_modules = {value.py_func.__module__ for value in vars(module).values() if isinstance(value, Dispatcher)}
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for name in sorted(callee_modules - {module_name}):
        digest.update(_hash_sources(name).encode())
    return digest.hexdigest()[:16]
