"""Tune the whole process for batch work. Only the command does this, and never a library call."""

import atexit
import ctypes
import gc
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    # Our matrices are small, and numpy would start a thread for each core as it is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The work makes millions of small objects and almost no cycles, so the usual collections only cost time.
    gc.set_threshold(200_000, 20, 100)
    # At exit the collector would walk all of Dagster's classes, for half a second.
    atexit.register(gc.freeze)
    if platform.libc_ver()[0] == "glibc":
        # Each batch frees what the next one needs. Memory that went back to the system is faulted in anew.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)
        # With one heap for all threads, and for Arrow too, any of them can use what another has freed.
        mallopt(_M_ARENA_MAX, 1)
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
