"""Has glibc reuse the memory of tiles and of tasks' temporaries.

By default it hands such blocks back to the kernel as they are freed, and faulting them in again can
take longer than the arithmetic on them.
"""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
LARGEST_REUSED_BLOCK = 32 << 20  # the most that glibc accepts
KEPT_FREE_BYTES = 128 << 20


def reuse_freed_blocks() -> None:
    tuned_by_user = any(name.startswith(("MALLOC_", "GLIBC_TUNABLES")) for name in os.environ)
    if platform.libc_ver()[0] == "glibc" and not tuned_by_user:
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, LARGEST_REUSED_BLOCK)
        mallopt(_M_TRIM_THRESHOLD, KEPT_FREE_BYTES)
