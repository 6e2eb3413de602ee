"""The CPU wave kernel of `ebbtide fwi` beside Devito, on one core. docs/benchmarks.md gives the method.

unshare -rn python benchmarks/wave_kernel.py [--rounds N] [--json]
"""

import argparse
import itertools
import json
import os
import platform
import statistics
import sys
import time
from pathlib import Path

import devito
import numba
import numpy as np
from scipy.ndimage import gaussian_filter

from ebbtide.apps.fwi import cpu, scheme

CASES = {
    "512 x 512": (scheme.Grid(512, 512, layer=0), 800),
    "4096 x 4096": (scheme.Grid(4096, 4096, layer=0), 24),
    "141 x 681": (scheme.Grid(141, 681, layer=0), 1866),
    "141 x 681, absorbing": (scheme.Grid(141, 681), 1866),
}
TARGET = 0.9
CHECKED_STEPS, TOLERANCE = 100, 1e-4


class Ours:
    def __init__(self, grid, courant):
        self.grid, self.medium = grid, grid.medium(cpu, courant)
        self.field = cpu.zeros((scheme.PLANES, *grid.shape))

    def reset(self, wave):
        self.field[:] = 0
        self.field[:2, *self.grid.with_layer] = wave

    def run(self, steps):
        """CPU seconds."""
        sources, traces = cpu.zeros((2, steps, self.grid.shape[1]))
        started = time.thread_time()
        cpu.advance(self.medium, self.field, sources, traces, scheme.PROPAGATE, self.field, self.field[0])
        return time.thread_time() - started

    def wave(self):
        return self.field[0, *self.grid.with_layer]


class Box(devito.SubDomain):
    """Per axis: ("left", n), ("right", n), or ("middle", cells left out before, and after)."""

    def __init__(self, name, spans, grid):
        self.name, self._spans = name, spans
        super().__init__(grid=grid)

    def define(self, dimensions):
        return dict(zip(dimensions, self._spans, strict=True))


class Devito:
    """The same equations as a Devito user would write them, with the layer's terms only in the layer."""

    def __init__(self, ours, buffers, options):
        self._cells = ours.grid.with_layer
        squared = ours.medium.courant_squared[self._cells]
        self._grid = grid = devito.Grid(squared.shape, extent=tuple(n - 1.0 for n in squared.shape))
        self.u = u = devito.TimeFunction(
            name="u", grid=grid, space_order=8, time_order=2, save=devito.Buffer(buffers)
        )
        c = devito.Function(name="c", grid=grid, space_order=8)
        c.data[:] = squared
        self._memory = []
        plain = devito.Eq(u.forward, 2 * u - u.backward + c * u.laplace)
        equations = self._with_layer(plain, c, ours) if ours.grid.layer else [plain]
        self._operator = devito.Operator(
            equations, subs=grid.spacing_map, opt=("advanced", dict.fromkeys(options, True))
        )
        self.label = ", ".join((f"{buffers} buffers", *options))
        self._blocks, self._steps = {}, 0

    def _with_layer(self, plain, c, ours):
        grid, u = self._grid, self.u
        z, x = grid.dimensions

        def profiles(axis, values, cells):
            for index, row in enumerate(values):
                function = devito.Function(name=f"p{axis}{index}", dimensions=(axis,), shape=row[cells].shape)
                function.data[:] = row[cells]
                yield function

        def slope(function, axis, first):
            at = [function.subs(axis, axis + (first + k) * axis.spacing) for k in (-1, 0, 1, 2)]
            return scheme.SLOPE_WEIGHTS[0] * (at[2] - at[1]) + scheme.SLOPE_WEIGHTS[1] * (at[3] - at[0])

        sz, decay_z, half_sz, half_decay_z = profiles(z, ours.medium.damping_z, self._cells[0])
        sx, decay_x, half_sx, half_decay_x = profiles(x, ours.medium.damping_x, self._cells[1])
        self._memory = mz, mx = [devito.Function(name=n, grid=grid, space_order=8) for n in ("mz", "mx")]
        width = ours.grid.layer + 2
        whole, middle, low, high = (
            ("middle", 0, 0),
            ("middle", width, width),
            ("left", width),
            ("right", width),
        )
        sides = ((low, whole), (high, whole), (middle, low), (middle, high))
        frame = [Box(f"side{index}", spans, grid) for index, spans in enumerate(sides)]
        force = u.laplace + slope(mx, x, -1) + slope(mz, z, -1)
        memory = (
            (mx, (mx + (sz - half_sx) * slope(u, x, 0)) * half_decay_x),
            (mz, (mz + (sx - half_sz) * slope(u, z, 0)) * half_decay_z),
        )
        following = (c * force + (2 + sx + sz) * u - u.backward) * decay_x * decay_z
        return [
            *(devito.Eq(*update, subdomain=side) for side in frame for update in memory),
            devito.Eq(plain.lhs, plain.rhs, subdomain=Box("inside", (middle, middle), grid)),
            *(devito.Eq(u.forward, following, subdomain=side) for side in frame),
        ]

    def tune(self, wave, steps):
        """Keep the fastest block shape, and return its seconds."""
        names = [p.name for p in self._operator.parameters if p.name.endswith("_size") and "blk" in p.name]
        sizes = [
            sorted({min(size, limit) for size in choices})
            for choices, limit in zip(((8, 32, 4096), (256, 1024, 4096)), self._grid.shape, strict=True)
        ]
        shapes = itertools.product(*sizes) if names else [()]
        candidates = [{name: shape[name.startswith("y")] for name in names} for shape in shapes]
        self.reset(wave)

        def seconds(blocks):
            self._blocks = blocks
            return min(self.run(steps) for _ in range(2))

        best, self._blocks = min(((seconds(blocks), blocks) for blocks in candidates), key=lambda t: t[0])
        by_axis = {name[0]: str(size) for name, size in self._blocks.items()}
        self.label += f", blocks {' x '.join(by_axis.values())}" if names else ""
        return best

    def reset(self, wave):
        self.u.data[:] = wave
        for memory in self._memory:
            memory.data[:] = 0

    def run(self, steps):
        """CPU seconds in the generated C function, without Devito's work in Python."""
        self._steps = steps
        named = self._operator.arguments(time_m=0, time_M=steps - 1, **self._blocks)
        function, arguments = self._operator.cfunction, [named[p.name] for p in self._operator.parameters]
        started = time.thread_time()
        function(*arguments)
        return time.thread_time() - started

    def wave(self):
        return np.asarray(self.u.data[self._steps % len(self.u.data)])


def fastest_devito(ours, wave, steps):
    options = ((), ("linearize",), ("linearize", "blockinner", "blockrelax"))
    peers = (Devito(ours, buffers, choice) for buffers in (2, 3) for choice in options)
    return min(peers, key=lambda peer: peer.tune(wave, steps // 4))


def compare(grid, steps, rounds):
    random = np.random.default_rng(0)
    ours = Ours(grid, random.uniform(0.2, 0.5, (grid.nz, grid.nx)).astype(np.float32))
    # Noise fills the grid, so that no denormals flatter either side. It fades out before the outer edge.
    wave = gaussian_filter(np.pad(random.normal(size=(grid.nz, grid.nx)), grid.layer), 1).astype(np.float32)
    peer = fastest_devito(ours, wave, steps)

    def timed(solver, steps):
        solver.reset(wave)
        return solver.run(steps)

    for solver in (ours, peer):
        timed(solver, CHECKED_STEPS)
    model = tuple(slice(grid.layer, grid.layer + n) for n in (grid.nz, grid.nx))
    difference = float(abs(ours.wave() - peer.wave())[model].max() / abs(peer.wave()).max())
    if not difference < TOLERANCE:
        sys.exit(f"The wavefields differ by {difference:.1e} of their peak on {grid}")

    seconds = [(timed(ours, steps), timed(peer, steps)) for _ in range(rounds)]
    ratios = [theirs / mine for mine, theirs in seconds]
    rates = [wave.size * steps / statistics.median(side) / 1e9 for side in zip(*seconds, strict=True)]
    return {
        "ebbtide": rates[0],
        "devito": rates[1],
        "ratio": statistics.median(ratios),
        "ratio_range": [min(ratios), max(ratios)],
        "difference": difference,
        "devito_settings": peer.label,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=11, choices=range(1, 1001), metavar="N")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    devito.configuration["log-level"] = "ERROR"
    devito.configuration["autopadding"] = True

    names = (line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name"))
    machine = next(names, platform.machine()).split(": ")[-1]
    setup = f"{machine}, {devito.configuration['platform'].isa}; "
    setup += f"Numba {numba.__version__}, Devito {devito.__version__}"
    results = {name: compare(grid, steps, arguments.rounds) for name, (grid, steps) in CASES.items()}
    if arguments.json:
        print(json.dumps({"setup": setup, "cases": results}, indent=2))
    else:
        print(
            f"{setup}\n\n| Grid | Ebbtide, Gpoints/s | Devito | Ratio (range) | Difference | Devito's best |"
        )
        print("|---" * 6 + "|")
        for name, r in results.items():
            print(
                f"| {name} | {r['ebbtide']:.2f} | {r['devito']:.2f} "
                f"| {r['ratio']:.2f} ({r['ratio_range'][0]:.2f}-{r['ratio_range'][1]:.2f}) "
                f"| {r['difference']:.0e} | {r['devito_settings']} |"
            )
    if slow := [name for name, result in results.items() if result["ratio"] < TARGET]:
        sys.exit(f"Below {TARGET} times Devito's speed on: {'; '.join(slow)}")


if __name__ == "__main__":
    main()
