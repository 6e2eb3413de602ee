// The wave kernel for CUDA, a thread per cell. scheme.py gives the equations, and cuda.py defines the
// names in capitals from it. The order of operations is that of cpu.py.

struct Cell {
    int row, column, at;
    bool in_grid, absorbing;
};

__device__ Cell this_cell(int height, int pitch, int top, int bottom, int left, int right) {
    Cell cell;
    cell.row = HALO_ROWS + blockIdx.y * blockDim.y + threadIdx.y;
    cell.column = HALO_COLUMNS + blockIdx.x * blockDim.x + threadIdx.x;
    cell.at = cell.row * pitch + cell.column;
    cell.in_grid = cell.row < height - HALO_ROWS && cell.column < pitch - HALO_COLUMNS;
    cell.absorbing = cell.row < top || cell.row >= bottom || cell.column < left || cell.column >= right;
    return cell;
}

// The derivative halfway between `at` and the next cell.
__device__ float slope(const float* field, int at, int stride) {
    const float weights[] = SLOPE_WEIGHTS;
    const float inner = field[at + stride] - field[at];
    const float outer = field[at + 2 * stride] - field[at - stride];
    return fmaf(weights[0], inner, weights[1] * outer);
}

extern "C" __global__ void update_memory(
    float* field, const float* z, const float* x,
    int height, int pitch, int top, int bottom, int left, int right, int step
) {
    const Cell cell = this_cell(height, pitch, top, bottom, left, right);
    if (!cell.in_grid || !cell.absorbing) return;
    const int row = cell.row, column = cell.column, at = cell.at, plane = height * pitch;
    const float* u = field + step % 2 * plane;
    float* memory_x = field + MEMORY_X * plane;
    float* memory_z = field + MEMORY_Z * plane;

    float gain = z[DAMPING * height + row] - x[HALF_DAMPING * pitch + column];
    memory_x[at] = fmaf(gain, slope(u, at, 1), memory_x[at]) * x[HALF_DECAY * pitch + column];
    const int below = at + pitch;
    gain = x[DAMPING * pitch + column] - z[HALF_DAMPING * height + row + 1];
    memory_z[below] = fmaf(gain, slope(u, below, pitch), memory_z[below]) * z[HALF_DECAY * height + row + 1];
}

extern "C" __global__ void update_field(
    float* field, const float* z, const float* x,
    int height, int pitch, int top, int bottom, int left, int right, int step,
    int steps, const float* courant_squared, int surface_row,
    const float* sources, float* traces, int mode, float* history, float* image
) {
    const Cell cell = this_cell(height, pitch, top, bottom, left, right);
    if (!cell.in_grid) return;
    const int row = cell.row, column = cell.column, at = cell.at, plane = height * pitch;
    const float* u = field + step % 2 * plane;
    float* other = field + (step + 1) % 2 * plane;  // u_previous, which u_next replaces

    const float weights[] = NEIGHBOUR_WEIGHTS;
    float force = CENTRE_WEIGHT * u[at];
    for (int distance = 1; distance <= 4; distance++) {
        const float vertical = u[at - distance * pitch] + u[at + distance * pitch];
        const float horizontal = u[at - distance] + u[at + distance];
        force = fmaf(weights[distance - 1], vertical + horizontal, force);
    }
    float inertia = (u[at] + u[at]) - other[at], decay = 1.0f;
    if (cell.absorbing) {
        force += slope(field + MEMORY_X * plane, at - 1, 1) + slope(field + MEMORY_Z * plane, at - pitch, pitch);
        inertia = fmaf(x[DAMPING * pitch + column] + z[DAMPING * height + row], u[at], inertia);
        decay = x[DECAY * pitch + column] * z[DECAY * height + row];
    }
    float following = fmaf(courant_squared[at], force, inertia) * decay;
    if (row == surface_row) {
        const long long sample = (long long)step * pitch + column;
        traces[sample] = u[at];
        following = fmaf(courant_squared[at], sources[sample], following);
        force += sources[sample];
    }
    other[at] = following;

    if (mode == RECORD) history[(long long)step * plane + at] = force;
    if (mode == CORRELATE) image[at] = fmaf(history[(long long)(steps - 1 - step) * plane + at], u[at], image[at]);
}
