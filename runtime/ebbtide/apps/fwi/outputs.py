"""The files that an inversion leaves."""

import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ebbtide.apps.fwi.errors import InputError
from ebbtide.apps.fwi.models import Model
from ebbtide.apps.fwi.survey import Survey

MODEL, MISFITS, PICTURE = NAMES = ("model.npy", "misfit.json", "result.png")


def prepare_folder(out: Path, model_file: Path | None) -> None:
    """Find out now, and not after the last iteration, whether the results can be written."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except FileExistsError:
        raise InputError(f"--out {out} is not a folder") from None
    except OSError as error:
        raise InputError(f"cannot write to --out {out}: {error.strerror}") from None
    for path in (out / name for name in NAMES):
        if path.is_dir():
            raise InputError(f"{path} is a folder, so the result cannot go there; choose another --out")
        if model_file and path.exists() and path.samefile(model_file):
            raise InputError(f"the result would overwrite --model {model_file}; choose another --out")


def write_misfits(out: Path, misfits: Sequence[float]) -> None:
    _write_atomically(out / MISFITS, (json.dumps(misfits) + "\n").encode())


def write_picture(
    out: Path, true: Model, start: Model, result: Model, survey: Survey, misfits: Sequence[float]
) -> None:
    from ebbtide.apps.fwi.picture import draw  # only the rank that draws pays for Matplotlib

    _write_atomically(out / PICTURE, draw(true, start, result, survey, misfits))


def _write_atomically(path: Path, content: bytes) -> None:
    # A fixed name, so that the next epoch replaces what a killed one left.
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
