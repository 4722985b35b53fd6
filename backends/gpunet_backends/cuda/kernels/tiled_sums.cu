// The raw sums of replicates whose blocks lie in device memory (see stored.cu).
// Together these kernels must match portable/cycles.py: fused_sums.
#include "sums.cuh"

constexpr int STAGES = 3;

__device__ __forceinline__ Far replicate_blocks(const char* blocks, long long r, int rows) {
  return {blocks + r * triangular(rows) * BLOCK_BYTES};
}

// nodes: for each replicate, as in sums.cuh. A warp takes one row of blocks.
extern "C" __global__ void tiled_nodes(const char* blocks, int count, int rows, float* nodes) {
  const int item = blockIdx.x * warps() + warp();
  const long long r = item / rows;
  if (r < count)
    survey_nodes(replicate_blocks(blocks, r, rows), rows, item % rows, nodes + r * PER_NODE * 32 * rows);
}

// Block (J, K) of the product's right operand, from the slot that it was fetched to.
__device__ __forceinline__ Block right_operand(const Near& near, int slot, int J, int K) {
  return SQUARES ? load_symmetric<RIGHT>(near, slot, J, K) : load<RIGHT>(near, slot);
}

// A thread block multiplies a tile of 4 x 4 blocks, and each of its four warps 2 x 2 of them.
// partial: (replicates, such tiles, warps, SUMS).
extern "C" __global__ __launch_bounds__(128, SQUARES ? 2 : 3) void tiled_products(
    const char* blocks, int rows, const float* nodes, float* partial) {
  extern __shared__ __align__(128) char stages[];
  const int side = (rows + 3) / 4, tiles = triangular(side);
  const long long r = blockIdx.x / tiles;
  const Far far = replicate_blocks(blocks, r, rows);

  // The longest products first: columns from the right or, with SQUARES, rows from the bottom.
  const int tile = blockIdx.x % tiles;
  const int2 order = row_and_column(SQUARES ? tiles - 1 - tile : tile);
  const int left = 4 * (SQUARES ? order.y : side - 1 - order.x);
  const int top = SQUARES ? 4 * order.x : left + 4 * order.y;
  const int steps = min((SQUARES ? top : left) + 4, rows);

  // A stage holds column K of the four block rows from `top`, then of the four from `left`.
  // Each warp fetches two of these eight blocks. On the diagonal the last four would repeat.
  const int left_slots = top == left ? 0 : 4;
  const int fetched_row = (warp() < 2 ? top : left) + warp() % 2 * 2;
  const auto fetch = [&](int K, int stage) {
    if (K >= steps || 2 * warp() >= 4 + left_slots) return;
#pragma unroll
    for (int slot = 0; slot < 2; ++slot) {
      const int I = fetched_row + slot;
      const bool exists = I < rows && (SQUARES || K <= I);
      const int block = !exists ? 0 : SQUARES && K > I ? triangular(K, I) : triangular(I, K);
      const char* from = far.blocks + (long long)block * BLOCK_BYTES + 16 * lane();
      char* to = stages + (8 * stage + 2 * warp() + slot) * BLOCK_BYTES + 16 * lane();
#pragma unroll
      for (int at = 0; at < BLOCK_BYTES; at += TILE_BYTES) start_copy(to + at, from + at, exists);
    }
  };

  const int down = warp() / 2 * 2, across = warp() % 2 * 2, I = top + down, J = left + across;
  Product products[2][2];
  for (int K = 0; K < STAGES - 1; ++K) fetch(K, K), group_copies();
  wait_for_copies<STAGES - 2>();
  const Near near(stages);
  for (int K = 0, stage = 0, spare = STAGES - 1; K < steps; ++K) {
    __syncthreads();
    fetch(K + STAGES - 1, spare);
    if (J <= I && I < rows && K < (SQUARES ? I : J) + 2) {
      const int a_slot = 8 * stage + down, b_slot = 8 * stage + left_slots + across;
      const Block b[2] = {right_operand(near, b_slot, J, K),
                          right_operand(near, b_slot + 1, J + 1, K)};
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        if (SQUARES && K > I + i) continue;  // the slot holds a block from above the diagonal
        const Block a = load(near, a_slot + i);
        products[i][0].add<SQUARES>(a, b[0]), products[i][1].add<SQUARES>(a, b[1]);
      }
    }
    group_copies(), wait_for_copies<STAGES - 2>();
    spare = stage, stage = stage + 1 < STAGES ? stage + 1 : 0;
  }

  Sums mine;
#pragma unroll
  for (int q = 0; q < 4; ++q) {
    const int i = I + q / 2, j = J + q % 2;
    if (j <= i && i < rows)
      mine.add(load(far, triangular(i, j)), products[q / 2][q % 2], i, j, rows,
               nodes + r * PER_NODE * 32 * rows);
  }
  const float gathered = mine.gathered();
  if (lane() < SUMS) partial[(4ll * blockIdx.x + warp()) * SUMS + lane()] = gathered;
}

// sums: (SUMS, replicates). A warp adds up one of them, in an order that no batch size changes.
extern "C" __global__ void tiled_totals(const float* partial, int count, int parts, double* sums) {
  const int item = blockIdx.x * warps() + warp();
  const long long r = item / SUMS;
  if (r >= count) return;
  double total = 0;
  for (int p = lane(); p < parts; p += 32) total += partial[(r * parts + p) * SUMS + item % SUMS];
  total = warp_sum(total);
  if (lane() == 0) sums[(long long)(item % SUMS) * count + r] = total;
}
