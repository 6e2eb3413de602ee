"""The live line at the foot of a terminal. The program's output scrolls above it, unchanged."""

import codecs
import contextlib
import os
import threading
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.segment import Segment, Segments
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ebbtide_operator.api import HPCJobStatus, Phase
from ebbtide_operator.lifecycle import Event
from ebbtide_operator.lifecycle.situation import counted
from ebbtide_operator.local.workers import Output

_LONGEST_LINE = 1 << 16


class LiveDisplay:
    def __init__(self) -> None:
        self._status = HPCJobStatus()
        self._began = time.monotonic()
        self._unfinished_line = ""
        self._spinner = Spinner("dots", style="cyan")
        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self._live = Live(
            console=self._console,
            get_renderable=self._render,
            refresh_per_second=5,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._outlet, self._inlet = os.pipe()
        self._copier = threading.Thread(target=self._copy_output, daemon=True)
        self.output = Output(stdout=self._inlet if os.path.sameopenfile(1, 2) else None, stderr=self._inlet)

    def __enter__(self) -> Self:
        self._live.start()
        self._copier.start()
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._inlet)
        self._copier.join()
        with contextlib.suppress(OSError):
            self._live.stop()

    def say(self, message: str, style: str = "dim") -> None:
        self._print(Text(f"ebbtide: {message}\n", style=style))

    def show(self, status: HPCJobStatus, events: Sequence[Event]) -> None:
        self._status = status
        for event in events:
            self.say(event.message, "yellow" if event.warning or event.reason == "Notice" else "cyan")

    def _print(self, renderable: RenderableType) -> None:
        with contextlib.suppress(OSError):  # a closed terminal must not stop the checkpoint
            self._console.print(renderable, end="", soft_wrap=True)

    def _copy_output(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        while data := os.read(self._outlet, _LONGEST_LINE):
            text = self._unfinished_line + decoder.decode(data)
            lines, newline, self._unfinished_line = (text + "\n" * (len(text) > _LONGEST_LINE)).rpartition(
                "\n"
            )
            if newline:
                self._print(Segments([Segment(lines + newline)]))
        os.close(self._outlet)
        if self._unfinished_line:
            self._print(Segments([Segment(self._unfinished_line + "\n")]))

    def _render(self) -> RenderableType:
        status = self._status
        facts = [str(timedelta(seconds=int(time.monotonic() - self._began)))]
        if status.world:
            facts.append(f"epoch {status.epoch}, {counted(status.ranks, 'rank')}")
        if status.last_checkpoint:
            age = (datetime.now(UTC) - status.last_checkpoint.time).total_seconds()
            facts.append(f"saved {age:.0f} s ago")
        cells: list[RenderableType] = [
            self._spinner,
            Text(status.phase.value, style="bold green" if status.phase is Phase.RUNNING else "bold yellow"),
        ]
        if progress := status.progress:
            cells += [ProgressBar(progress.total, progress.done, width=16), Text(progress.summary)]
        line = Table.grid(padding=(0, 1))
        line.add_row(*cells, Text(" · ".join(facts), style="dim", no_wrap=True, overflow="ellipsis"))
        # A program's own progress bar redraws one line with carriage returns.
        latest = self._unfinished_line.rstrip("\r").rpartition("\r")[2]
        return Group(Text.from_ansi(latest, no_wrap=True, overflow="ellipsis"), line) if latest else line
