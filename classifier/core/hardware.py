"""What this computer can do, found out without TensorFlow."""

import os
import timeit
from functools import cache

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

_REFERENCE_MULTIPLICATIONS_PER_SECOND = 38e9


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def has_bfloat16() -> bool:
    """NumPy has already asked the processor, on every system."""
    return bool(__cpu_features__.get("AVX512BF16"))


def has_8_bit_products() -> bool:
    """Without these instructions, 8-bit weights are no quicker than float32."""
    return bool(__cpu_features__.get("AVX512VNNI") or __cpu_features__.get("ASIMDDP"))


@cache
def core_speed() -> float:
    """Of one core, against the reference computer that estimates were fitted on.

    It takes the best of many short tries, so that a busy computer reads the same.
    """
    matrices = np.ones((8, 64, 64), np.float32)  # Too small for BLAS to use threads.
    product = np.empty_like(matrices)
    tries = timeit.repeat(lambda: np.matmul(matrices, matrices, out=product), number=2, repeat=40)
    return 2 * 8 * 64**3 / min(tries) / _REFERENCE_MULTIPLICATIONS_PER_SECOND
