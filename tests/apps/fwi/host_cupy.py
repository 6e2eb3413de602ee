"""A stand-in for CuPy that compiles CUDA source as C++ and runs its threads one by one on the CPU.

It checks a kernel's indexing, arithmetic and launch arguments where there is no GPU.
"""

import ctypes
import subprocess
import types

import numpy as np

PRELUDE = """
#include <math.h>
#define __device__ static
#define __global__
struct { int x, y; } blockIdx, blockDim, threadIdx;
"""
# Backwards, so that a thread that relies on an earlier one in the same launch shows up.
LAUNCHER = """
extern "C" void launch(int blocks_x, int blocks_y, int threads_x, int threads_y, {parameters}) {{
    blockDim = {{threads_x, threads_y}};
    for (int j = blocks_y * threads_y; j--;) for (int i = blocks_x * threads_x; i--;) {{
        blockIdx = {{i / threads_x, j / threads_y}};
        threadIdx = {{i % threads_x, j % threads_y}};
        {name}({arguments});
    }}
}}
"""


def host_cupy(folder):
    def raw_kernel(source, name, options):
        parameters = source.partition(f"void {name}(")[2].partition(")")[0]
        arguments = ", ".join(parameter.split()[-1] for parameter in parameters.split(","))
        whole = PRELUDE + source + LAUNCHER.format(name=name, parameters=parameters, arguments=arguments)
        library = folder / f"{name}.so"
        command = ["g++", "-O2", "-ffp-contract=off", "-shared", "-fPIC", "-xc++", "-", "-o", library]
        subprocess.run(command, input=whole, text=True, check=True)
        launch = ctypes.CDLL(library).launch
        kinds = [
            np.ctypeslib.ndpointer(np.float32, flags="C") if "*" in p else ctypes.c_int
            for p in parameters.split(",")
        ]
        launch.argtypes = [ctypes.c_int] * 4 + kinds
        return lambda blocks, threads, values: launch(*blocks, *threads, *values)

    module = types.ModuleType("cupy")
    vars(module).update(RawKernel=raw_kernel, zeros=np.zeros, asarray=np.asarray, pad=np.pad)
    return module
