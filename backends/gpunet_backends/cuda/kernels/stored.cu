// Replicates written to device memory: as (replicates, pairs) float64 if EXACT, and otherwise as
// each replicate's blocks (see blocks.cuh). Must match portable/sources.py: weights.
#include "blocks.cuh"
#include "sources.cuh"

// prepared: (replicates, words).
extern "C" __global__ void prepare(Source source, const unsigned long long* replicates, int count,
                                   int words, unsigned* prepared) {
  const long long at = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (at < (long long)count * words) prepared[at] = source.prepare(replicates[at / words], at % words);
}

// Each warp takes one block at a time, and each lane one row of it.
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
#pragma unroll
    for (int column = 0; column < 4; ++column) {
      const int i = 32 * block.x + lane(), j = 32 * block.y + 8 * column;
#if EXACT
      if (i >= n || j >= i) continue;
      double y[8], *row = (double*)out + r * first_pair(n) + first_pair(i);
      source.eight(reader, i, j, y);
#pragma unroll
      for (int c = 0; c < 8; ++c)
        if (j + c < i) row[j + c] = y[c];
#else
      char* cell = out + (long long)item * BLOCK_BYTES + cell_in_block(lane() / 8, column) * CELL_BYTES;
      ((uint4*)cell)[lane() % 8] = i < n && j < i ? cell_row(source, reader, i, j) : uint4{};
#endif
    }
  }
}
