// One replicate's RawSpectrum from its blocks. Must match portable/spectrum.py: fused_spectrum.
//
// Warp w has block rows w, w + warps, and so on: EACH of them. If WARPS is defined, there is a
// warp for each row, which keeps its first HELD blocks in registers. `scratch` has 32 words for
// each block row of the vector, then that of `lanczos`.
#include "blocks.cuh"
#include "lanczos.cuh"

template <class Memory>
__device__ __forceinline__ void centred_spectrum(const Memory& memory, int n, const double* start,
                                                 const Limits& limits, float* scratch, double* out) {
  const int rows = block_rows(n);
  float* slots = scratch + 32 * EACH * warps();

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
  peak = warp_max(peak);
  if (lane() == 0) slots[64 + warp()] = peak;
  team_sums(total, total2, slots);
  if (threadIdx.x == 0) {
    for (int w = 1; w < warps(); ++w) peak = max(peak, slots[64 + w]);
    out[1] = total, out[2] = total2, out[3] = peak;
  }
  team_sync();

#if WARPS
  Block held[HELD];
#pragma unroll
  for (int K = 0; K < HELD; ++K) held[K] = load_symmetric(memory, warp(), K);
#endif

  // Each entry of the vector is the sum of two float16, scaled to use their whole range. A block
  // row has the leading terms and then the rest, each in the order that `RowProduct` reads.
  const float bound = sqrtf(2 * total2), scale = 16384 / bound, unscale = bound / 16384;
  const auto row = [](int e) { return warp() + e * warps(); };
  const auto node = [&](int e) { return 32 * row(e) + RowProduct::own_row(); };
  const auto publish = [&](int e, float u) {
    __half* at = (__half*)scratch + 64 * row(e) + lane() / 8 * 8 + lane() % 4 * 2 + lane() / 4 % 2;
    const __half leading = __float2half(u * scale);
    const __half rest = __float2half(u * scale - __half2float(leading));
    at[0] = leading, at[32] = rest;
    return (__half2float(leading) + __half2float(rest)) * unscale;
  };
  const auto vector = [&](int K) { return ((const uint4*)scratch)[8 * K + lane() % 8]; };
  const auto product = [&](int e, int step) {
#if WARPS
    RowProduct found;
#pragma unroll
    for (int K = 0; K < HELD; ++K) found.add(held[K], vector(K));
#pragma unroll
    for (int K = HELD; K < WARPS; ++K) found.add(load_symmetric(memory, warp(), K), vector(K));
    return found.own() * unscale;
#else
    if (row(e) >= rows) return 0.f;
    RowProduct found;
    for_each_in_row(memory, rows, row(e), step % 2,
                    [&](const Block& block, int K) { found.add(block, vector(K)); });
    return found.own() * unscale;
#endif
  };
  const float mean = total / (0.5f * n * (n - 1));
  const float top = lanczos(n, mean, bound, start, limits, slots, node, publish, product);
  if (threadIdx.x == 0) out[0] = top;
  team_sync();
}
