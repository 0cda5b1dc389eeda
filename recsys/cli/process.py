"""Tunes the whole process for speed. The command line does this, but a library call must not."""

import atexit
import ctypes
import gc
import os
import platform
import warnings
from functools import cache

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


@cache
def prepare_process() -> None:
    # Idle OpenMP threads spin before they sleep. Their default wait makes jobs that share cores many times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "100000")
    for switch in ("THP_MEM_ALLOC_ENABLE", "POLARS_THP"):  # torch and Polars ask Linux for huge pages: fewer faults
        os.environ.setdefault(switch, "1")
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
    # joblib replaces a worker between jobs once it has grown, which loses nothing. A worker that dies is an error.
    warnings.filterwarnings("ignore", message="A worker stopped while some jobs were given to the executor")
    # Importing torch, Lightning and MLflow makes millions of objects, and collecting among them takes seconds.
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)
    if platform.libc_ver()[0] == "glibc":
        # Each step frees and allocates tables of many megabytes. Memory that glibc keeps costs no page faults.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(M_MMAP_THRESHOLD, 1 << 27)  # larger blocks would leave gigabytes of holes in the heap
