// pairs: (count, n (n - 1) / 2) float64, the strict lower triangles row by row.
// Together these kernels must match portable/cycles.py: short_cycles.
//
// Each cycle is met at its first node j, by the paths from j to i > j through a node k > j.
// Without SQUARES, only k > i. A warp sums the paths for 32 x 32 pairs (j, i) on the tensor cores.
// It reads its operands straight from the cache, since for one k they mostly lie side by side.
#include "team.cuh"

struct Network {
  const double* pairs;
  int n;

  // The weight between k and i, if k > i or else if `both_sides`. Otherwise 0, as also past n.
  __device__ __forceinline__ double operator()(int k, int i, bool both_sides) const {
    const bool exists = k < n && (k > i || (both_sides && k < i && i < n));
    return exists ? __ldg(pairs + (k > i ? first_pair(k) + i : first_pair(i) + k)) : 0;
  }
};

// The pairs of paths that coincide, among those through node k. A running sum finds them with no
// subtraction, which one dominant weight would spoil.
__device__ __forceinline__ double retraced_through(const Network& y, int k) {
  double later = 0, total = 0;
#pragma unroll 8
  for (int j = y.n - 1; j >= 0; --j) {
    const double weight = y(j, k, true), square = weight * weight;
    if (j < k) total += square * later;
    later += square;
  }
  return total;
}

// partial: (count, tiles, 3): the triangles, the pairs of paths, and those that coincide.
extern "C" __global__ __launch_bounds__(128, 4) void tile_cycles(const double* pairs,
                                                                 long long count, int n,
                                                                 double* partial) {
  const int rows = (n + 31) / 32, tiles = triangular(rows);
  const long long item = (long long)blockIdx.x * warps() + warp(), r = item / tiles;
  if (r >= count) return;
  const Network y = {pairs + r * first_pair(n), n};

  // The longest products first: with SQUARES by columns from the left, else by rows from the top.
  const int tile = item - r * tiles;
  const int2 at = row_and_column(SQUARES ? tiles - 1 - tile : tile);
  const int left = 32 * (SQUARES ? rows - 1 - at.x : at.y);
  const int top = SQUARES ? left + 32 * at.y : 32 * at.x;

  double paths[4][4][2] = {};
#pragma unroll 2
  for (int first = SQUARES ? left : top; first < n; first += 4) {
    double to_i[4], to_j[4];
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      to_i[q] = y(first + lane() % 4, top + 8 * q + lane() / 4, SQUARES);
      to_j[q] = y(first + lane() % 4, left + 8 * q + lane() / 4, false);
    }
#pragma unroll
    for (int q = 0; q < 16; ++q) mma(paths[q / 4][q % 4], to_i[q / 4], to_j[q % 4]);
  }

  double sums[3] = {};
#pragma unroll
  for (int e = 0; e < 32; ++e) {
    const int i = top + e / 8 * 8 + lane() / 4, j = left + e / 2 % 4 * 8 + lane() % 4 * 2 + e % 2;
    const double found = i > j ? paths[e / 8][e / 2 % 4][e % 2] : 0;
    sums[0] += y(i, j, false) * found, sums[1] += found * found;
  }
  if (SQUARES && top == left) sums[2] = retraced_through(y, top + lane());
  for (int s = 0; s < 3; ++s) {
    sums[s] = warp_sum(sums[s]);
    if (lane() == 0) partial[3 * item + s] = sums[s];
  }
}

// sums: (3, count). A warp adds up one network, in an order that no batch size changes.
extern "C" __global__ void total_cycles(const double* partial, long long count, int tiles,
                                        double* sums) {
  const long long r = (long long)blockIdx.x * warps() + warp();
  if (r >= count) return;
  double totals[3] = {};
  for (int tile = lane(); tile < tiles; tile += 32)
    for (int s = 0; s < 3; ++s) totals[s] += partial[3 * (r * tiles + tile) + s];
  for (int s = 0; s < 3; ++s) totals[s] = warp_sum(totals[s]);
  if (lane() == 0) {
    sums[r] = SQUARES ? totals[0] / 2 : totals[0];
    sums[count + r] = (totals[1] - totals[2]) / 2;
    sums[2 * count + r] = (totals[1] + totals[2]) / 2;
  }
}
