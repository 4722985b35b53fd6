// pairs, centred: (count, size). Together these kernels must match portable/dense.py: centre.
//
// Thread block (r, p) takes part p of vector r, so that one long vector also fills the GPU. The
// first kernel finds each part's moments, and the second merges them and subtracts the mean.
#include "team.cuh"

// In units of `unit`, the values less `mean` average `rest`, about which they have `squares`.
struct Moments { double unit, varies, mean, rest, squares; };

// Where part p starts. No part is empty.
__device__ __forceinline__ long long part_start(long long size, int p) {
  return size * p / gridDim.y;
}

extern "C" __global__ void part_moments(const double* __restrict__ pairs, long long size,
                                        Moments* moments) {
  __shared__ int largest;
  const long long start = part_start(size, blockIdx.y);
  const int length = part_start(size, blockIdx.y + 1) - start;
  const double *first = pairs + blockIdx.x * size, *x = first + start;
  if (threadIdx.x == 0) largest = 1 << 20;
  __syncthreads();
  int exponent = 0, varies = 0;
#pragma unroll 4
  for (int at = threadIdx.x; at < length; at += blockDim.x) {
    exponent = max(exponent, __double2hiint(x[at]) & 0x7FF00000);
    varies |= x[at] != *first;
  }
  exponent = warp_max(exponent);
  if (lane() == 0) atomicMax(&largest, exponent);
  varies = __syncthreads_or(varies);
  const double unit = __hiloint2double(largest, 0), scale = 1 / unit;

  double mean = 0, rest = 0, squares = 0;
#pragma unroll 4
  for (int at = threadIdx.x; at < length; at += blockDim.x) mean += x[at] * scale;
  mean = block_sum(mean) / length;
#pragma unroll 4
  for (int at = threadIdx.x; at < length; at += blockDim.x) {
    const double centred = x[at] * scale - mean;
    rest += centred, squares += centred * centred;
  }
  rest = block_sum(rest) / length;
  squares = block_sum(squares) - length * rest * rest;
  if (threadIdx.x == 0)
    moments[(long long)blockIdx.x * gridDim.y + blockIdx.y] = {unit, 1. * varies, mean, rest, squares};
}

extern "C" __global__ void subtract_mean(const double* __restrict__ pairs, long long size,
                                         const Moments* moments, double* centred, double* squares) {
  // Every warp merges the parts for itself, about the first part's mean.
  const Moments* parts = moments + (long long)blockIdx.x * gridDim.y;
  double unit = 0, varies = 0;
  for (int p = lane(); p < gridDim.y; p += 32)
    unit = max(unit, parts[p].unit), varies = max(varies, parts[p].varies);
  const double scale = warp_max(varies) / warp_max(unit);
  const double pivot = parts[0].mean * (parts[0].unit * scale);

  double rest = 0, total = 0;
  for (int p = lane(); p < gridDim.y; p += 32) {
    const double ratio = parts[p].unit * scale, length = part_start(size, p + 1) - part_start(size, p);
    const double offset = (parts[p].mean * ratio - pivot) + parts[p].rest * ratio;
    rest += length * offset, total += parts[p].squares * ratio * ratio + length * offset * offset;
  }
  rest = warp_sum(rest) / size;
  total = warp_sum(total) - size * rest * rest;
  if (threadIdx.x == 0 && blockIdx.y == 0) squares[blockIdx.x] = total;

  const long long first = blockIdx.x * size, stop = first + part_start(size, blockIdx.y + 1);
#pragma unroll 4
  for (long long at = first + part_start(size, blockIdx.y) + threadIdx.x; at < stop; at += blockDim.x)
    centred[at] = (pairs[at] * scale - pivot) - rest;
}
