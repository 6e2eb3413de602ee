"""The story of a job. Each step is a policy with a file of its own."""

from datetime import datetime

from ebbtide_operator.api import HPCJob
from ebbtide_operator.lifecycle import (
    acting,
    concluding,
    describing,
    interrupting,
    liveness,
    provisioning,
    recording,
    starting,
)
from ebbtide_operator.lifecycle.decision import Decision
from ebbtide_operator.lifecycle.observation import Observation
from ebbtide_operator.lifecycle.situation import Situation


def decide(job: HPCJob, observation: Observation, now: datetime) -> Decision:
    """What the job's status now is and what to do about it. `now` has a time zone."""
    situation = Situation(job.spec, job.status.model_copy(deep=True), observation, now)
    status = situation.status
    status.observed_generation = job.metadata.generation

    if not status.finished:
        liveness.take_roll(situation)
    if world := status.world:
        recording.record_news(situation, world)
        interrupting.end_epoch_if_needed(situation, world)
        concluding.conclude_epoch_if_over(situation, world)
    if not status.finished:
        provisioning.match_workers_to_target(situation)
        starting.start_epoch_if_possible(situation)

    actions = acting.actions(situation)
    describing.describe(situation)
    return Decision(status, actions, tuple(situation.events), acting.look_again_at(situation))
