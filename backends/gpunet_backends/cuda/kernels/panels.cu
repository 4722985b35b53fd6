// Passes over a float64 panel of any strides, by blocks of 256 threads. Outputs are contiguous.
// Must match portable/panels.py.
#include "team.cuh"

struct Panel {
  const double* data;
  long long row_stride, column_stride, rows, columns;
  __device__ double operator()(long long row, long long column) const {
    return __ldg(data + row * row_stride + column * column_stride);
  }
};

// A block to each 1,024 columns (blockIdx.y) of each row.
extern "C" __global__ void masked_panel(Panel x, long long offset, int keep, double shift,
                                        double elsewhere, double* __restrict__ out) {
  const long long row = blockIdx.x, i = row + offset, first = blockIdx.y * 1024LL + threadIdx.x;
  const bool crossed = i >= 0 && i < x.columns;
  double values[4];
#pragma unroll
  for (int k = 0; k < 4; ++k) values[k] = first + 256 * k < x.columns ? x(row, first + 256 * k) : 0;
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    const long long j = first + 256 * k;
    const bool in_square = crossed && j >= offset && j < offset + x.rows;
    const bool kept = !in_square || (keep & (i > j ? 1 : i < j ? 2 : 0));
    if (j < x.columns) out[row * x.columns + j] = kept ? values[k] - shift : elsewhere;
  }
}

// A block to every gridDim.y-th tile of 32 rows, which is transposed in shared memory.
// found: (3, warps of the grid), of which the caller takes the maxima.
extern "C" __global__ void survey_panel(Panel lower, Panel upper, double* found) {
  __shared__ double mirror[32][33];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const long long first_row = 32LL * blockIdx.x, top = lower.columns - lower.rows;
  const double any = lower(lower.rows - 1, 0);
  double most[3] = {0, -any, any};
  for (long long left = 32LL * blockIdx.y; left < lower.columns; left += 32LL * gridDim.y) {
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const long long j = left + warp + 8 * k, row = first_row + lane;
      if (row < lower.rows && j < lower.columns) mirror[warp + 8 * k][lane] = upper(j, row);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const long long row = first_row + warp + 8 * k, j = left + lane;
      if (row < lower.rows && j < top + row) {
        const double value = lower(row, j);
        if (value != mirror[lane][warp + 8 * k]) most[0] = 1;
        most[1] = fmax(most[1], -value);
        most[2] = fmax(most[2], value);
      }
    }
  }
  const long long warps = 8LL * gridDim.x * gridDim.y;
  for (int k = 0; k < 3; ++k) {
    most[k] = warp_max(most[k]);
    if (lane == 0) found[k * warps + 8LL * (blockIdx.y * gridDim.x + blockIdx.x) + warp] = most[k];
  }
}

// A block to each row. sums: (2, rows).
extern "C" __global__ void panel_sums(Panel lower, double shift, double* sums) {
  const long long row = blockIdx.x, stop = lower.columns - lower.rows + row;
  double first = 0, second = 0;
#pragma unroll 4
  for (long long j = threadIdx.x; j < stop; j += 256) {
    const double value = lower(row, j) - shift;
    first += value;
    second += value * value;
  }
  first = block_sum(first);
  second = block_sum(second);
  if (threadIdx.x == 0) sums[row] = first, sums[lower.rows + row] = second;
}
