"""Ending a rank without `MPI_Finalize`, which would wait for transfers that will never complete."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ebbtide.tasks.output import flush_output


def unlink_shared_memory(pid: int) -> None:
    """MPICH removes its files only when it is finalized."""
    with suppress(OSError):
        for name in re.findall(r"/dev/shm/mpich_\w+$", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE):
            Path(name).unlink(missing_ok=True)


def tidy_up() -> None:
    flush_output()
    unlink_shared_memory(os.getpid())


def exit_at_once(code: int) -> NoReturn:
    tidy_up()
    os._exit(code)
