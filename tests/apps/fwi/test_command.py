import json
import os
import subprocess
import sys

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from ebbtide.apps.fwi.command import fwi
from ebbtide.apps.fwi.models import read_model, smooth_model, water_cells

LAYERS = np.repeat([1500, 1900, 2400, 2100], 5)[:, None].repeat(30, axis=1).astype(np.float32)
MODEL = ["--model=true.npy", "--spacing=10"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("true.npy", LAYERS)
    return tmp_path


def refusal(*arguments):
    app = typer.Typer()
    app.command()(fwi)
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    return line


def invert(*arguments):
    command = [sys.executable, "-W", "error", "-m", "ebbtide.apps.fwi", *MODEL, "--shots=2", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    with open("fwi-out/misfit.json") as misfits:
        return done.stdout, json.load(misfits), np.load("fwi-out/model.npy")


def with_cell(value):
    model = LAYERS.astype(float)
    model[7, 3] = value
    return model


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (LAYERS[0], "shape (30,)"),
        (LAYERS[None], "shape (1, 20, 30)"),
        (np.float32(1500), "shape ()"),
        (LAYERS[:3], "at least 8 cells"),
        (LAYERS[:0], "at least 8 cells"),
        (LAYERS.astype(complex), "complex128"),
        (LAYERS > 0, "bool"),
        (LAYERS.astype(str), "real numbers"),
        (LAYERS.astype(object), "not a whole .npy file of numbers"),
        (with_cell(np.nan), "nan at (z, x) = (7, 3)"),
        (with_cell(np.inf), "must be finite"),
        (with_cell(0), "0 at (z, x) = (7, 3), but velocities must be positive"),
        (with_cell(-999.25), "must be positive"),
        (with_cell(1e300), "from 100 to 20,000 m/s"),
        (with_cell(2), "from 100 to 20,000 m/s"),
        (LAYERS / 1000, "km/s"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_array_that_is_no_model_is_refused_with_the_cause(array, cause):
    np.save("true.npy", array)

    assert cause in refusal(*MODEL)


@pytest.mark.parametrize("length", [0, 3, 9, 60, 128, 1000])
def test_a_file_cut_short_is_refused(length):
    os.truncate("true.npy", length)

    assert "true.npy is not a whole .npy file" in refusal(*MODEL)


def test_files_of_other_kinds_are_refused(folder):
    np.savez("packed.npz", LAYERS)
    np.savetxt("text.csv", LAYERS)
    os.mkfifo("pipe")
    (folder / "long.npy").write_bytes(b"\x93NUMPY\x01\x00\xff\xff" + b" " * 70_000)

    for name in ("packed.npz", "text.csv", "long.npy"):
        assert f"{name} is not a whole .npy file" in refusal(f"--model={name}", "--spacing=10")
    for name in ("pipe", "."):
        assert f"{name} is not a file" in refusal(f"--model={name}", "--spacing=10")
    assert "[gone].npy does not exist" in refusal("--model=[gone].npy", "--spacing=10")


def test_a_huge_model_is_refused_by_its_header():
    np.lib.format.open_memmap("true.npy", "w+", np.float32, (50_000, 50_000))

    assert "at most 4,000,000" in refusal(*MODEL)


def test_a_model_whose_wavefields_would_not_fit_is_refused():
    np.save("true.npy", np.full((2000, 2000), 2000, np.int16))

    assert "GiB of wavefields and the limit is 4 GiB" in refusal(*MODEL)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *((f"--spacing={value}", "--spacing must be") for value in (0, -25, "nan", "inf", 1e-320)),
        *((f"--shots={value}", "--shots must be from 1 to 30") for value in (0, -1, 31, 10**30)),
        *((f"--iterations={value}", "--iterations must be") for value in (-1, 10**9)),
        *(
            (f"--{name}={value}", f"--{name} must be")
            for name in ("frequency", "duration", "time-step")
            for value in (0, "nan")
        ),
        ("--frequency=31", "below 30 Hz"),
        ("--time-step=0.004", "unstable"),
        ("--duration=0.01", "shorter than the wavelet"),
        *(
            (option, "limit is 200,000")
            for option in ("--duration=1e9", "--time-step=1e-9", "--frequency=1e-6")
        ),
        ("--out=true.npy", "not a folder"),
        ("--out=true.npy/below", "cannot write to --out"),
        ("--out=/proc", "cannot write to --out"),
    ],
)
def test_a_bad_setting_is_refused_by_name(options, cause, folder):
    assert cause in refusal(*MODEL, options)
    assert [path.name for path in folder.iterdir()] == ["true.npy"]


def test_more_data_than_fits_is_refused():
    np.save("true.npy", np.full((20, 8000), 2000, np.int16))

    assert "lower --shots" in refusal(*MODEL, "--shots=8000")


def test_a_model_needs_its_spacing():
    assert "--model needs --spacing" in refusal("--model=true.npy")


def test_outputs_that_would_replace_the_model_or_a_folder_are_refused(folder):
    np.save("model.npy", LAYERS)
    (folder / "taken" / "result.png").mkdir(parents=True)

    assert "would overwrite --model" in refusal("--model=model.npy", "--spacing=10", "--out=.")
    assert "result.png is a folder" in refusal(*MODEL, "--out=taken")


@pytest.mark.parametrize("dtype", ["f8", ">f4", "i2", ">u4", "f2", "g"])
@pytest.mark.parametrize("order", "CF")
def test_any_real_type_and_layout_reads_as_the_same_model(dtype, order, folder):
    np.save("true.npy", LAYERS.astype(dtype, order=order))

    model = read_model(folder / "true.npy")

    assert (type(model), model.dtype, model.flags.c_contiguous) == (np.ndarray, np.float32, True)
    assert np.array_equal(model, LAYERS)


def test_the_water_follows_the_sea_floor_and_stays_out_of_the_blur():
    model = LAYERS.copy()
    model[5:9, 20:] = 1504
    model[:5, :4] = 1900
    model[15:] = 1500

    assert water_cells(model).sum(axis=0).tolist() == [0] * 4 + [5] * 16 + [9] * 10
    assert np.array_equal(smooth_model(model) == model, water_cells(model))


@pytest.mark.parametrize("speed", [1500, 3000], ids=["water", "rock"])
def test_a_uniform_model_ends_at_once_with_all_its_files(speed, folder):
    np.save("true.npy", np.full((40, 8), speed))

    said, misfits, model = invert("--iterations=1000")

    assert (misfits, model.min(), model.max()) == ([0], speed, speed)
    assert said.count("no step lowers the misfit") == 1
    assert (folder / "fwi-out" / "result.png").exists()


def test_a_land_model_is_inverted_with_the_settings_given():
    np.save("true.npy", LAYERS[5:])

    said, misfits, _ = invert("--iterations=8", "--frequency=15", "--time-step=0.002", "--duration=0.4")

    assert "at 15 Hz, each 200 steps of 2 ms" in said
    assert misfits[-1] < 0.1 * misfits[0]


def test_loading_the_command_imports_nothing_heavy():
    program = "import sys, ebbtide.apps.fwi.command; print(*sys.modules)"

    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()

    assert "typer" in loaded
    assert not {"numpy", "numba", "matplotlib", "scipy", "mpi4py"} & set(loaded)
