from datetime import UTC, datetime
from itertools import pairwise

from prometheus_client import CollectorRegistry

from ebbtide_operator.api import CheckpointStatus, EpochRecord, HPCJobStatus
from ebbtide_operator.kube.metrics import Metrics

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def count(*statuses):
    registry = CollectorRegistry()
    metrics = Metrics(registry)
    for before, after in pairwise((HPCJobStatus(), *statuses)):
        metrics.count_changes(before, after)
    return lambda name, **labels: registry.get_sample_value(f"ebbtide_{name}", labels)


def after_a_loss(**measured):
    first = EpochRecord(epoch=1, ranks=2, reason="Start", started_at=NOW, stall_seconds=0)
    return HPCJobStatus(
        history=[first, EpochRecord(epoch=2, ranks=1, reason="Lost", started_at=NOW, **measured)]
    )


def test_epoch_counts_once_and_with_the_lost_work_that_the_store_confirmed():
    settled = after_a_loss(lost_work_seconds=2, stall_seconds=5)
    sample = count(after_a_loss(lost_work_seconds=60), settled, settled)
    assert sample("epochs_total", reason="Lost") == 1
    assert (sample("stall_seconds_count"), sample("stall_seconds_sum")) == (1, 5)
    assert sample("lost_work_seconds_total") == 2


def test_checkpoint_counts_once():
    first, second = (
        HPCJobStatus(last_checkpoint=CheckpointStatus(number=number, time=NOW, seconds=0.5))
        for number in (1, 2)
    )
    sample = count(first, first, second)
    assert (sample("checkpoints_total"), sample("checkpoint_seconds_sum")) == (2, 1)
