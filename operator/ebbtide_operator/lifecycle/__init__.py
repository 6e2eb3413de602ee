"""Every decision about a job, as a pure function. `deciding` tells the story from the top."""

from ebbtide_operator.lifecycle.deciding import decide
from ebbtide_operator.lifecycle.decision import Action, CreateWorker, Decision, DeleteWorker, Event, SendOrder
from ebbtide_operator.lifecycle.observation import Observation, Rules, Signal, Worker, WorkerState

__all__ = [
    "Action",
    "CreateWorker",
    "Decision",
    "DeleteWorker",
    "Event",
    "Observation",
    "Rules",
    "SendOrder",
    "Signal",
    "Worker",
    "WorkerState",
    "decide",
]
