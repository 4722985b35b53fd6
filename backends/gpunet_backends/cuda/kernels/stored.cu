// Replicates written to device memory: as (replicates, n, n) float64 if EXACT, and otherwise as
// each replicate's blocks (see blocks.cuh). Must match portable/sources.py: weights.
#include "blocks.cuh"
#include "sources.cuh"

// prepared: (replicates, words).
extern "C" __global__ void prepare(Source source, const unsigned long long* replicates, int count,
                                   int words, unsigned* prepared) {
  const long long at = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (at < (long long)count * words) prepared[at] = source.prepare(replicates[at / words], at % words);
}

// Each warp takes one block at a time, and each half of it one cell.
extern "C" __global__ __launch_bounds__(THREADS) void store(
    Source source, const unsigned long long* replicates, int count, int n, int words,
    const unsigned* prepared, char* out) {
  extern __shared__ __align__(128) char staged[];
  source.stage(staged);
  __syncthreads();
  const int blocks = triangular(block_rows(n));
  for (int item = blockIdx.x * warps() + warp(); item < count * blocks; item += gridDim.x * warps()) {
    const long long r = item / blocks;
    const int2 block = row_and_column(item % blocks);
    const Reader reader = {replicates[r], prepared + r * words, staged};
#pragma unroll 2
    for (int pair = 0; pair < 8; ++pair) {
      const int row = pair / 4 * 2 + lane() / 16, column = pair % 4;
      const int i = 32 * block.x + 8 * row + lane() % 16 / 2;
      const int j = 32 * block.y + 8 * column + lane() % 2 * 4;
      Value y[4] = {};
      if (i < n && j < i) source.quad(reader, i, j, y);
#if EXACT
      double* matrix = (double*)out + r * n * n;
#pragma unroll
      for (int c = 0; c < 4; ++c)
        if (i < n && j + c <= i)
          matrix[(long long)i * n + j + c] = matrix[(long long)(j + c) * n + i] = j + c < i ? y[c] : 0;
#else
      char* cell = out + (long long)item * BLOCK_BYTES + cell_in_block(row, column) * CELL_BYTES;
      ((uint2*)cell)[lane() % 16] = pack_quad(y, max(i - j, 0));
#endif
    }
  }
}
