"""The thread pools of the numerical libraries."""

import scipy.linalg  # noqa: F401 (it loads the BLAS that Numba uses, for `threadpool_limits` to find)
import torch
from threadpoolctl import threadpool_limits


def set_thread_count(thread_count: int) -> None:
    """Limit torch, BLAS and OpenMP to `thread_count` threads each."""
    torch.set_num_threads(thread_count)
    threadpool_limits(thread_count)
