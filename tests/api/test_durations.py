import pytest

from ebbtide_operator.api import CheckpointSpec, parse_duration


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        (90, 90),
        (0.5, 0.5),
        ("90", 90),
        ("250ms", 0.25),
        ("5m", 300),
        ("1h30m", 5400),
        ("1 h 30 min", 5400),
        ("1.5 Hours", 5400),
        ("2d", 172800),
    ],
)
def test_durations_are_read_as_people_write_them_and_survive_a_round_trip(written, seconds):
    assert parse_duration(written) == seconds
    manifest = CheckpointSpec(interval=written).to_manifest()
    assert CheckpointSpec.model_validate(manifest).interval == seconds


@pytest.mark.parametrize(
    "written", ["", "soon", "-5s", -1, "1h30", "1,5m", "5 months", True, float("nan"), "9999d", [5]]
)
def test_anything_else_is_refused(written):
    with pytest.raises(ValueError, match=r"length of time|limit"):
        parse_duration(written)
