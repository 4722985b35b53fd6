// Passes over stacks of float64 matrices. pairs: (count, size), the strict lower triangles row by
// row. centres: (4, count), the scale, the mean, the mean of what that leaves, and Σ squares.
// Must match portable/dense.py.
#include "doubles.cuh"

struct Strides { long long matrix, row, column; };

// A warp to each row.
extern "C" __global__ void row_products(const double* __restrict__ x, Strides xs,
                                        const double* __restrict__ y, Strides ys, long long count,
                                        int rows, int columns, double* out) {
  const long long at = (long long)blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
  if (at >= count * rows) return;
  const long long matrix = at / rows, row = at - matrix * rows;
  x += matrix * xs.matrix + row * xs.row;
  y += matrix * ys.matrix + row * ys.row;
  double sum = 0;
#pragma unroll 4
  for (int j = threadIdx.x % 32; j < columns; j += 32) sum += x[j * xs.column] * y[j * ys.column];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) out[at] = sum;
}

// A thread block to each vector of pairs.
extern "C" __global__ void find_centres(const double* __restrict__ pairs, long long size,
                                        double* centres) {
  __shared__ int largest;
  const double* x = pairs + blockIdx.x * size;
  if (threadIdx.x == 0) largest = 1 << 20;
  __syncthreads();
  int exponent = 0, varies = 0;
#pragma unroll 4
  for (long long at = threadIdx.x; at < size; at += blockDim.x) {
    exponent = max(exponent, __double2hiint(x[at]) & 0x7FF00000);
    varies |= x[at] != x[0];
  }
  atomicMax(&largest, exponent);
  varies = __syncthreads_or(varies);
  const double scale = varies ? 1 / __hiloint2double(largest, 0) : 0;

  double mean = 0, rest = 0, squares = 0;
#pragma unroll 4
  for (long long at = threadIdx.x; at < size; at += blockDim.x) mean += x[at] * scale;
  mean = block_sum(mean) / size;
#pragma unroll 4
  for (long long at = threadIdx.x; at < size; at += blockDim.x) {
    const double centred = x[at] * scale - mean;
    rest += centred;
    squares += centred * centred;
  }
  rest = block_sum(rest) / size;
  squares = block_sum(squares) - size * rest * rest;
  const double found[4] = {scale, mean, rest, squares};
  if (threadIdx.x == 0)
    for (int k = 0; k < 4; ++k) centres[(long long)k * gridDim.x + blockIdx.x] = found[k];
}

// A warp to each row.
extern "C" __global__ void unpack_centred(const double* __restrict__ pairs,
                                          const double* __restrict__ centres, long long count,
                                          int n, double* matrices) {
  const long long at = (long long)blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
  if (at >= count * n) return;
  const long long r = at / n, i = at - r * n;
  const double* x = pairs + r * ((long long)n * (n - 1) / 2);
  const double scale = centres[r], mean = centres[count + r], rest = centres[2 * count + r];
#pragma unroll 4
  for (long long j = threadIdx.x % 32; j < n; j += 32) {
    const long long place = j < i ? i * (i - 1) / 2 + j : j * (j - 1) / 2 + i;
    matrices[at * n + j] = i == j ? 0 : x[place] * scale - mean - rest;
  }
}
