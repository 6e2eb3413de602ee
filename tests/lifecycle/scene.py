"""A job, its workers and a clock, with no I/O: tests tell what happens and `decide` answers.

The agents here only keep the protocol's promises; tests/agent holds the real ones to them.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace as amended

from ebbtide.protocol import ranks
from ebbtide.protocol.agents import Order, RankExit, Report, Wish, WorldReport
from ebbtide_operator.api import HPCJob, HPCJobStatus
from ebbtide_operator.lifecycle import (
    CreateWorker,
    DeleteWorker,
    Observation,
    Rules,
    SendOrder,
    Signal,
    Worker,
    WorkerState,
    decide,
)


@dataclass
class Pod:
    worker: Worker
    pool: str | None
    order: Order | None = None
    world: WorldReport | None = None
    incarnation: str = "first"
    leaving: bool = False
    hidden_from_driver: bool = False
    hidden_from_peers_since: float | None = None
    unkillable: bool = False

    @property
    def name(self):
        return self.worker.name

    @property
    def is_up(self):
        dead = self.hidden_from_driver and self.hidden_from_peers_since is not None
        return self.worker.state is WorkerState.RUNNING and not dead

    @property
    def is_computing(self):
        return self.is_up and self.world is not None and self.world.ended_at is None

    def become(self, **changes):
        self.worker = replace(self.worker, **changes)

    def note(self, **news):
        self.world = amended(self.world, **news)


class Scene:
    def __init__(self, target=3, minimum=1, places=None, rules=None, has_runtime=True, **spec):
        self.job = HPCJob.model_validate(
            {
                "metadata": {"name": "job"},
                "spec": {
                    "workers": {"min": minimum, "target": target},
                    "checkpoint": {"claimName": "scratch"},
                    "template": {"spec": {"containers": [{"command": ["program"]}]}},
                    **spec,
                },
            }
        )
        self.places = defaultdict(lambda: 100, places or {})
        self.pools = set(self.job.spec.pools)
        self.rules = rules or Rules()
        self.has_runtime = has_runtime
        self.stops_hang = self.launches_hang = self.boots_hang = False
        self.refusal = None
        self.now = datetime(2027, 1, 1, tzinfo=UTC)
        self.pods = {}
        self.created = []
        self.events = []
        self.commit = None
        self._refused = []

    @property
    def status(self):
        return self.job.status

    @property
    def clock(self):
        return self.now.timestamp()

    @property
    def members(self):
        return [member.name for member in self.status.world.members] if self.status.world else []

    @property
    def epochs(self):
        return [(record.ranks, record.reason) for record in self.status.history]

    def condition(self, kind):
        return next(condition for condition in self.status.conditions if condition.type == kind)

    # The driver

    def observe(self):
        answering = [pod for pod in self.pods.values() if pod.is_up and not pod.hidden_from_driver]
        reports = {pod.name: self._report(pod) for pod in answering}
        workers = [pod.worker for pod in self.pods.values()] + self._refused
        return Observation("w", workers, reports, self.pools, self.rules)

    def step(self, actions_taken=None):
        """One pass. With `actions_taken`, the driver dies after so many actions."""
        observation, before = self.observe(), self.job.model_copy(deep=True)
        decision = decide(self.job, observation, self.now)
        assert self.job == before, "decide changed its input"
        self.job.status = HPCJobStatus.model_validate(decision.status.to_manifest())
        _check_invariants(before, self.job, observation, decision)
        self.events += decision.events
        self._refused = []
        for action in decision.actions[:actions_taken]:
            self._act(action)
        self.move_on()
        return decision

    def settle(self):
        """Passes until nothing changes, while the clock stands still."""
        for _ in range(30):
            before = self.status, self.observe()
            self.step()
            if (self.status, self.observe()) == before:
                return self
        raise AssertionError("the job never comes to rest")

    def run(self, seconds, every=1):
        for _ in range(round(seconds / every)):
            self.pass_time(every)
            self.settle()

    def pass_time(self, seconds):
        self.now += timedelta(seconds=seconds)

    # What happens

    def signal(self, name, signal):
        self.pods[name].become(signal=signal)

    def notice(self, name):
        self.signal(name, Signal.NOTICE)
        self.places[self.pods[name].pool] -= 1

    def drain(self, name):
        self.pods[name].become(deleting=True)
        self.pods[name].leaving = True
        self._wish(self.pods[name], Wish.STOP)
        self.move_on()

    def power_off(self, name):
        self.pods[name].hidden_from_driver = True
        self.pods[name].hidden_from_peers_since = self.clock

    def checkpoint(self):
        first = self.pods[self.members[0]]
        self._commit([first])

    def exit(self, name, code, failure=None):
        self._end(self.pods[name], code, failure=failure and ranks.Failed(*failure))

    def finish(self):
        for pod in self.pods.values():
            if pod.is_computing:
                self._end(pod, 0)

    def move_on(self):
        """What the cluster and the agents do by themselves."""
        for pod in list(self.pods.values()):
            if pod.is_computing and pod.world.wish is Wish.STOP and not self.stops_hang:
                self._try_to_stop(pod)
        for pod in list(self.pods.values()):
            if pod.worker.deleting and not pod.is_computing and pod.hidden_from_peers_since is None:
                del self.pods[pod.name]
        for pod in self.pods.values():
            if pod.worker.state is WorkerState.PENDING and self._placed(pod.pool) < self.places[pod.pool]:
                pod.become(state=WorkerState.STARTING, detail="")
            if pod.worker.state is WorkerState.STARTING and not self.boots_hang:
                pod.become(state=WorkerState.RUNNING, address=f"{pod.name}:1")

    def _placed(self, pool):
        placed = (WorkerState.STARTING, WorkerState.RUNNING)
        workers = [pod.worker for pod in self.pods.values() if pod.pool == pool]
        return sum(w.state in placed and w.signal is not Signal.NOTICE and not w.deleting for w in workers)

    def _act(self, action):
        match action:
            case CreateWorker(name=name) if self.refusal:
                self._refused.append(Worker(name, WorkerState.REFUSED, detail=self.refusal))
            case CreateWorker(name=name, pool=pool) if name not in self.pods:
                self.created.append(name)
                self.pods[name] = Pod(
                    Worker(name, WorkerState.PENDING, detail="0/3 nodes are available"), pool
                )
            case DeleteWorker(name=name):
                self.drain(name)
            case SendOrder(worker=name, order=order):
                self._obey(self.pods[name], order)

    def _obey(self, pod, order):
        if order.wish is Wish.EXIT:
            pod.become(state=WorkerState.EXITED)
            return
        if pod.world is None or order.epoch > pod.world.epoch:
            assert not pod.is_computing, "a new epoch was ordered over a running one"
            pod.order, pod.world = order, WorldReport(order.epoch)
            if not self.launches_hang and order.wish is Wish.RUN:
                self._start_ranks(pod)
        if order.checkpoint_requests > pod.world.checkpoint_requests:
            pod.note(checkpoint_requests=order.checkpoint_requests)
            self._commit([pod])
        self._wish(pod, order.wish)

    def _start_ranks(self, pod):
        pod.note(started=True)
        if self.has_runtime:
            pod.note(resumable=True, computing_at=self.clock)
        if self.has_runtime and pod.order.members[0].name == pod.name:
            number, cut_at = (self.commit.checkpoint, self.commit.cut_at) if self.commit else (None, None)
            pod.note(opened=ranks.Opened(number, cut_at, cut_at, True))

    def _wish(self, pod, wish):
        if pod.is_up and pod.world and wish > pod.world.wish:
            pod.note(wish=wish)
            if pod.is_computing and (wish is Wish.ABORT or not pod.world.resumable) and not pod.unkillable:
                self._end(pod, -9, interrupted=True)

    def _try_to_stop(self, pod):
        peers = [self.pods.get(member.name) for member in pod.order.members]
        if all(peer and peer.is_computing and peer.world.epoch == pod.world.epoch for peer in peers):
            self._commit(peers)
            for peer in peers:
                peer.note(stopped=True)
                self._end(peer, 75)

    def _commit(self, pods):
        for pod in pods:
            if pod.order.members[0].name == pod.name and pod.world.resumable:
                number = self.commit.checkpoint + 1 if self.commit else 1
                self.commit = ranks.Checkpointed(number, self.clock, 0.1, 1000)
                pod.note(checkpointed=self.commit)

    def _end(self, pod, code, interrupted=False, failure=None):
        names = [member.name for member in pod.order.members for _ in range(member.ranks)]
        own = [rank for rank, name in enumerate(names) if name == pod.name and pod.world.started]
        exits = tuple(RankExit(rank, code, self.clock, interrupted, failure, ("last words",)) for rank in own)
        pod.note(exits=exits, ended_at=self.clock, resumable=False)

    def _report(self, pod):
        world = pod.world
        if world:
            peers = [self.pods.get(member.name) for member in pod.order.members if member.name != pod.name]
            own = pod.hidden_from_peers_since  # one that is cut off hears nobody
            since = {peer.name: peer.hidden_from_peers_since or own for peer in peers if peer}
            world = amended(
                world, suspects={n: self.clock - t for n, t in since.items() if t and self.clock - t >= 3}
            )
        return Report(pod.incarnation, leaving=pod.leaving, world=world)


def _check_invariants(before, job, observation, decision):
    old, new = before.status, job.status
    kept = {worker.name for worker in new.workers}
    existed = {worker.name for worker in old.workers if worker.created}
    assert new.epoch in (old.epoch, old.epoch + 1)
    assert new.failures >= old.failures
    assert len(new.workers) <= (2 + len(job.spec.pools)) * 8
    if old.finished:
        assert (new.phase, new.epoch, new.history, new.failure) == (
            old.phase,
            old.epoch,
            old.history,
            old.failure,
        )
    if new.epoch > old.epoch:
        members = {member.name for member in new.world.members}
        assert job.spec.workers.min <= len(members) <= job.spec.workers.target
        assert members <= kept & set(observation.reports)
        doomed = {w.name for w in observation.workers if w.signal is Signal.NOTICE or w.deleting}
        assert not members & doomed
        for name, report in observation.reports.items():
            assert name not in kept or report.world is None or report.world.ended_at, "two worlds at once"
    for action in decision.actions:
        if isinstance(action, CreateWorker):
            assert action.name in kept - existed
            assert not new.finished
        if isinstance(action, DeleteWorker):
            assert new.finished or action.name not in kept
