// sums: (SUMS, replicates). Must match portable/cycles.py: fused_sums.
// A team's scratch is the strengths, then 16 slots for each warp's sums.
#include "resident.cuh"
#include "sums.cuh"

extern "C" __global__ __launch_bounds__(THREADS) void resident_sums(Source source, Batch batch,
                                                                    double* sums) {
  const int rows = block_rows(batch.n);
  for_each_resident(source, batch, [&](int r, Near blocks, float* strengths) {
    float* slots = strengths + 32 * rows;
    for (int I = warps() - 1 - warp(); I < rows; I += warps())
      find_strengths(blocks, rows, I, strengths);
    team_sync();

    // Columns from right to left, since those on the right have the longest products.
    Sums mine;
    for (int back = 0, down = warp();; down += warps()) {
      while (down > back) down -= ++back;
      if (back >= rows) break;
      const int J = rows - 1 - back, I = J + down;
      Product product;
      if (SQUARES)
        for (int K = 0; K < rows; ++K)
          product.add(load_symmetric(blocks, I, K), load_symmetric<RIGHT>(blocks, J, K));
      else
#pragma unroll 1
        for (int a = triangular(I), b = triangular(J); b < triangular(J + 1); ++a, ++b)
          product.add(load(blocks, a), load<RIGHT>(blocks, b));
      mine.add(load(blocks, triangular(I, J)), product, I, J, strengths);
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
