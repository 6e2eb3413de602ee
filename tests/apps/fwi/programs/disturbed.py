"""`ebbtide run -n 3 --report report.json -- COMMAND` with a notice, a kill and a new worker.

The events wait for `watched` to hold its shots instead of for the clock, so the machine's speed does
not matter.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

from ebbtide_operator.cli.supervising import supervise
from ebbtide_operator.local.disturbing import Disturbance
from ebbtide_operator.local.preparing import job_for_command, prepare
from tests.apps.fwi.runs import Log


@dataclass(frozen=True)
class OnceHeld(Disturbance):
    epoch: int = 0
    ranks: int = 1

    def is_due(self, status, now):
        return len(Log(Path()).held(self.epoch)) >= self.ranks


events = [OnceHeld("notice", epoch=1, ranks=3), OnceHeld("kill", epoch=2), OnceHeld("add", epoch=3)]
supervise(prepare(job_for_command(sys.argv[1:]), ranks=3), events, report=Path("report.json"))
