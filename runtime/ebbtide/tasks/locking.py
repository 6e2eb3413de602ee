"""A lock that is only ever taken by a thread that holds the GIL.

A thread that blocks on a plain lock is handed it while it still waits for the GIL. The running thread
then blocks in its turn, and the two go on swapping, through the kernel, at every task.
"""

import threading
import time

_PAUSE_SECONDS = 20e-6


class YieldingLock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.release = self._lock.release

    def acquire(self, blocking: bool = True) -> bool:
        while not self._lock.acquire(False):
            if not blocking:
                return False
            time.sleep(_PAUSE_SECONDS)
        return True

    __enter__ = acquire

    def __exit__(self, *exception: object) -> None:
        self._lock.release()
