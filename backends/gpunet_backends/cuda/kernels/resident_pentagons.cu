// sums: (4, replicates). Must match portable/pentagons.py: fused_pentagons.
// A team's scratch is the blocks of V, the `nodes` of sums.cuh, and the 64 slots of `team_sums`.
#include "pentagons.cuh"
#include "resident.cuh"

extern "C" __global__ __launch_bounds__(THREADS) void resident_pentagons(Source source, Batch batch,
                                                                         double* sums) {
  const int rows = block_rows(batch.n), blocks = triangular(rows);
  for_each_resident(source, batch, [&](int r, Near y, float* scratch) {
    char* paths = (char*)scratch;
    float *nodes = (float*)(paths + blocks * BLOCK_BYTES), *slots = nodes + PER_NODE * 32 * rows;
    for (int I = warp(); I < rows; I += warps()) survey_nodes(y, rows, I, nodes);
    team_sync();

    const Pentagons network(nodes, batch.n);
    for (int block = warp(); block < blocks; block += warps()) network.write_paths(y, block, paths);
    team_sync();

    float total = 0, terms2 = 0;
    for (int block = warp(); block < blocks; block += warps())
      network.add_cycles(y, Near(paths), block, total, terms2);
    team_sums(total, terms2, slots);
    if (warp() == 0) network.report(total, terms2, sums + r, batch.count);
  });
}
