"""The local driver: observe, decide, keep the status, act."""

import asyncio
import contextlib
import secrets
import signal
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Protocol

from ebbtide_operator.agents import AgentClient
from ebbtide_operator.api import HPCJobStatus, Phase
from ebbtide_operator.lifecycle import CreateWorker, Decision, DeleteWorker, Event, Observation, Rules, decide
from ebbtide_operator.local import checking
from ebbtide_operator.local.disturbing import Disturbance, Schedule
from ebbtide_operator.local.preparing import LocalJob
from ebbtide_operator.local.workers import LocalWorkers, Output

_POLL_SECONDS = 0.2
_GATHER_SECONDS = 120  # all workers will come, however loaded the machine
_SAME_KEYPRESS_SECONDS = 0.1  # a wrapper such as `timeout` passes on a signal that we get as well


class Audience(Protocol):
    @property
    def output(self) -> Output: ...

    def say(self, message: str) -> None: ...

    def show(self, status: HPCJobStatus, events: Sequence[Event]) -> None: ...


class Driver:
    def __init__(
        self, local: LocalJob, disturbances: Sequence[Disturbance], audience: Audience, *, check: bool = False
    ) -> None:
        self._job, self._audience, self._check = local.job.model_copy(deep=True), audience, check
        secret = secrets.token_urlsafe(32)
        self._client = AgentClient(secret)
        places = self._job.spec.workers.target
        self._workers = LocalWorkers(local.command, local.variables, secret, places, audience.output)
        self._schedule = Schedule(disturbances, audience.say)
        self._rules = Rules(
            poll=_POLL_SECONDS,
            gather=_GATHER_SECONDS,
            short_life=0,  # it is the user who takes workers away
            retry_exit_codes=local.retry_exit_codes,
            stop_first_epoch_after=checking.STOP_AFTER_SECONDS if check else None,
        )
        self._interrupted_at = 0.0

    async def run(self) -> HPCJobStatus:
        """The job is then finished, or suspended by a signal, or else cut short by a second Ctrl-C."""
        loop = asyncio.get_running_loop()
        driving = loop.create_task(self._drive())
        _handle_signals(lambda number, _: loop.call_soon_threadsafe(self._interrupt, number, driving))
        try:
            with contextlib.suppress(asyncio.CancelledError):
                await driving
        finally:
            _handle_signals(signal.SIG_IGN)  # only the report and the exit code are left
            self._workers.close(at_once=driving.cancelled())
        if self._job.status.phase is Phase.SUCCEEDED:
            for missed in self._schedule.to_come:
                self._audience.say(f"the job ended before its {missed.kind} event")
        return self._job.status

    async def _drive(self) -> None:
        while True:
            decision = await self._decide()
            self._job.status = status = decision.status
            await self._act(decision)
            self._audience.show(status, [e for e in decision.events if e.reason != "WorkersRequested"])
            if status.finished or status.phase is Phase.SUSPENDED:
                return
            assert decision.look_again_at
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout((decision.look_again_at - datetime.now(UTC)).total_seconds()):
                    await self._client.wait_for_news()

    async def _decide(self) -> Decision:
        job = self._job
        if not job.spec.suspend and (not self._check or job.status.epoch > 1):
            self._schedule.disturb(job, self._workers, datetime.now(UTC))
        workers = self._workers.observe()
        reports = await self._client.probe(job, workers)
        if self._check:
            checking.resize_once_stopped(job, self._workers, reports)
        return decide(job, Observation("w", workers, reports, rules=self._rules), datetime.now(UTC))

    async def _act(self, decision: Decision) -> None:
        await self._client.send(decision.actions)
        for action in decision.actions:
            if isinstance(action, CreateWorker):
                self._workers.create(action.name)
            elif isinstance(action, DeleteWorker):
                self._workers.delete(action.name)

    def _interrupt(self, number: int, driving: asyncio.Task[None]) -> None:
        if not self._job.spec.suspend:
            self._job.spec.suspend, self._interrupted_at = True, time.monotonic()
            self._audience.say("checkpointing and stopping; Ctrl-C again quits at once")
        elif number == signal.SIGINT and time.monotonic() - self._interrupted_at > _SAME_KEYPRESS_SECONDS:
            driving.cancel()


def _handle_signals(handler: Callable[[int, object], object] | signal.Handlers) -> None:
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, handler)
