"""Public data sets, which are not part of the repository."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("EBBTIDE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def shared_file(name):
    path = DATA / name
    if not path.exists():
        message = f"{path} is missing; set EBBTIDE_TEST_DATA to the folder that holds {name}"
        (pytest.fail if os.environ.get("EBBTIDE_TEST_STRICT") else pytest.skip)(message)
    return path
