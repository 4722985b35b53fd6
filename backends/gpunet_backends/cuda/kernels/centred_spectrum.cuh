// One replicate's RawSpectrum from its blocks. Must match portable/spectrum.py: fused_spectrum.
// `scratch` is `padded` words for the vector in float16, 128 slots, then that of `lanczos`.
#include "blocks.cuh"
#include "lanczos.cuh"

template <class Memory>
__device__ __forceinline__ void centred_spectrum(const Memory& memory, int n, const double* start,
                                                 const Limits& limits, float* scratch, double* out) {
  const int rows = block_rows(n), padded = 32 * rows;
  __half* halves = (__half*)scratch;
  float* slots = scratch + padded;

  float total = 0, total2 = 0, peak = 0;
  for (int block = warp(); block < triangular(rows); block += warps()) {
    const Block b = load(memory, block);
    float part = 0, part2 = 0;
#pragma unroll
    for (int q = 0; q < 16; ++q) {
      const float2 y = unpack(b.tile[q / 8][q / 4 % 2].cell[q % 4]);
      part += y.x + y.y, part2 += y.x * y.x + y.y * y.y, peak = max(peak, max(abs(y.x), abs(y.y)));
    }
    total += part, total2 += part2;
  }
  for (int step = 16; step; step /= 2) peak = max(peak, __shfl_xor_sync(ALL_LANES, peak, step));
  if (lane() == 0) slots[96 + warp()] = peak;
  total = team_sum(total, slots), total2 = team_sum(total2, slots + 32);
  const float mean = total / (0.5f * n * (n - 1));

  // Each entry of the vector is the sum of two float16, scaled clear of the subnormal range.
  constexpr float SCALE = 4096;
  const __half* my_term = halves + lane() / 4 % 2 * padded + lane() % 4 * 2;
  const float top = lanczos(n, padded, start, limits, slots + 128, [&](const float* v, float* w) {
    float part = 0;
    for (int i = threadIdx.x; i < padded; i += blockDim.x) {
      const __half leading = __float2half(v[i] * SCALE);
      halves[i] = leading, halves[padded + i] = __float2half(v[i] * SCALE - __half2float(leading));
      part += v[i];
    }
    const float sum = team_sum(part, slots + 64);
    for (int I = warp(); I < rows; I += warps())
      multiply_rows(memory, rows, I, [&](int at) { return *(const unsigned*)(my_term + at); }, w);
    __syncwarp();  // a warp reads back only the rows that it wrote
    for (int i = threadIdx.x; i < n; i += blockDim.x) w[i] = w[i] / SCALE - mean * (sum - v[i]);
  });

  if (threadIdx.x == 0) {
    for (int w = 1; w < warps(); ++w) peak = max(peak, slots[96 + w]);
    out[0] = top, out[1] = total, out[2] = total2, out[3] = peak;
  }
  team_sync();
}
