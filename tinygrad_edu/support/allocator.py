"""The one setting of the whole process that we change, because a hand-written loop has no start or end."""

import ctypes
import functools
import os
import sys

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
MOST_KEPT, LARGEST_KEPT = 256 * 2**20, 32 * 2**20  # bytes in all, and in one array


@functools.cache
def keep_freed_memory() -> None:
    """Spare each training step thousands of page faults, which can double its time.

    Linux's allocator hands freed memory straight back to the system, and the next step has to ask for it all
    again. If you have set `MALLOC_TRIM_THRESHOLD_` yourself, your choice stands.
    """
    is_ours_to_set = sys.platform == "linux" and "MALLOC_TRIM_THRESHOLD_" not in os.environ
    if is_ours_to_set and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(M_MMAP_THRESHOLD, LARGEST_KEPT)
        set_option(M_TRIM_THRESHOLD, MOST_KEPT)
