// sums: (SUMS, replicates). Must match portable/cycles.py: fused_sums.
// A team's scratch is the `nodes` of sums.cuh, then 16 slots for each warp's sums.
#include "resident.cuh"
#include "sums.cuh"

extern "C" __global__ __launch_bounds__(THREADS) void resident_sums(Source source, Batch batch,
                                                                    double* sums) {
  const int rows = block_rows(batch.n);
  for_each_resident(source, batch, [&](int r, Near blocks, float* nodes) {
    float* slots = nodes + PER_NODE * 32 * rows;
    for (int I = warps() - 1 - warp(); I < rows; I += warps())
      survey_nodes(blocks, rows, I, nodes);
    team_sync();

    // The longest products first: columns from the right or, with SQUARES, rows from the bottom.
    Sums mine;
    for (int back = 0, along = warp();; along += warps()) {
      // Line `back` has back + 1 blocks if it is a column, and rows - back if it is a row.
      if (SQUARES) while (back < rows && along >= rows - back) along -= rows - back++;
      else while (along > back) along -= ++back;
      if (back >= rows) break;
      const int line = rows - 1 - back, J = SQUARES ? along : line, I = SQUARES ? line : J + along;
      Product product;
      if (SQUARES)
        for (int K = 0; K <= I; ++K)
          product.add(load(blocks, triangular(I, K)), load_symmetric<RIGHT>(blocks, J, K));
      else
#pragma unroll 1
        for (int a = triangular(I), b = triangular(J); b < triangular(J + 1); ++a, ++b)
          product.add(load(blocks, a), load<RIGHT>(blocks, b));
      mine.add(load(blocks, triangular(I, J)), product, I, J, rows, nodes);
    }

    const float gathered = mine.gathered();
    if (lane() < SUMS) slots[16 * warp() + lane()] = gathered;
    team_sync();
    if (threadIdx.x < SUMS) {
      double total = 0;
      for (int w = 0; w < warps(); ++w) total += slots[16 * w + threadIdx.x];
      sums[(long long)threadIdx.x * batch.count + r] = total;
    }
  });
}
