"""Probes a job's agents, sends them orders and waits for their news. Silence is never an error here."""

import asyncio
from collections.abc import Callable, Iterable

from ebbtide.protocol import wire
from ebbtide.protocol.agents import Order, Probe, Report, Request
from ebbtide_operator.api import HPCJob
from ebbtide_operator.lifecycle import Action, SendOrder, Worker, WorkerState

_ANSWER_SECONDS = 1.5
_LONG_POLL_SECONDS = 30


class AgentClient:
    """For one job. Keep it between decisions: it remembers which reports the driver has seen."""

    def __init__(self, secret: str) -> None:
        self._secret = secret
        self._seen: dict[str, tuple[str, int]] = {}  # each worker's address and revision

    async def probe(self, job: HPCJob, workers: Iterable[Worker]) -> dict[str, Report]:
        """Fresh reports from those of the job's running workers that answer."""
        # A worker that was given up may look alive for minutes, and each probe would wait for it.
        kept = {worker.name for worker in job.status.workers}
        running = [w for w in workers if w.name in kept and w.state is WorkerState.RUNNING]
        addresses = {w.name: w.address for w in running if w.address}
        answers = await asyncio.gather(*(self._ask(name, at, Probe()) for name, at in addresses.items()))
        reports = {name: report for name, report in zip(addresses, answers, strict=True) if report}
        self._seen = {name: (addresses[name], report.revision) for name, report in reports.items()}
        return reports

    async def send(self, actions: Iterable[Action]) -> None:
        """Sends the orders among `actions`. One that does not arrive is decided on again."""
        orders = [action for action in actions if isinstance(action, SendOrder)]
        await asyncio.gather(*(self._ask(o.worker, o.address, o.order) for o in orders))

    async def wait_for_news(self) -> None:
        """Returns when an agent that answered the last probe has something new, or stops answering.

        It may never return: race it with the decision's `look_again_at`, and cancel it.
        """
        news = asyncio.Event()
        async with asyncio.TaskGroup() as group:
            watches = [group.create_task(self._watch(n, *seen, news.set)) for n, seen in self._seen.items()]
            await news.wait()
            for watch in watches:
                watch.cancel()

    async def _watch(self, worker: str, address: str, revision: int, tell: Callable[[], None]) -> None:
        while True:
            report = await self._ask(worker, address, Probe(revision, _LONG_POLL_SECONDS), _LONG_POLL_SECONDS)
            if report is None or report.revision != revision:
                return tell()

    async def _ask(self, worker: str, address: str, body: Order | Probe, wait: float = 0) -> Report | None:
        try:
            return await wire.ask(address, self._secret, Request(worker, body), wait + _ANSWER_SECONDS)
        except wire.NoAnswer:
            return None
