// The 5-cycles of replicates whose blocks lie in device memory (see stored.cu).
// In turn, these kernels must match portable/pentagons.py: fused_pentagons.
#include "pentagons.cuh"

struct Stored {
  const char* weights;
  char* paths;    // the blocks of V
  float* nodes;   // for each replicate, as in sums.cuh
  float2* parts;  // for each block, its share of the two sums of `add_cycles`
  int count, n;
};

// A warp's task: item `at` of replicate r, if each replicate has `items`.
struct Task {
  long long r, offset;
  int at;
  float* nodes;

  __device__ __forceinline__ Task(const Stored& stored, int items) {
    const int task = blockIdx.x * warps() + warp(), rows = block_rows(stored.n);
    r = task / items, at = task % items, offset = r * triangular(rows) * BLOCK_BYTES;
    nodes = stored.nodes + r * PER_NODE * 32 * rows;
  }
};

extern "C" __global__ void stored_nodes(Stored stored) {
  const int rows = block_rows(stored.n);
  const Task task(stored, rows);
  if (task.r < stored.count) survey_nodes(Far{stored.weights + task.offset}, rows, task.at, task.nodes);
}

extern "C" __global__ __launch_bounds__(256, 2) void stored_paths(Stored stored) {
  const Task task(stored, triangular(block_rows(stored.n)));
  if (task.r >= stored.count) return;
  const Far y = {stored.weights + task.offset};
  Pentagons(task.nodes, stored.n).write_paths(y, task.at, stored.paths + task.offset);
}

extern "C" __global__ __launch_bounds__(256, 2) void stored_cycles(Stored stored) {
  const int blocks = triangular(block_rows(stored.n));
  const Task task(stored, blocks);
  if (task.r >= stored.count) return;
  const Far y = {stored.weights + task.offset}, paths = {stored.paths + task.offset};
  float total = 0, terms2 = 0;
  Pentagons(task.nodes, stored.n).add_cycles(y, paths, task.at, total, terms2);
  total = warp_sum(total), terms2 = warp_sum(terms2);
  if (lane() == 0) stored.parts[task.r * blocks + task.at] = {total, terms2};
}

// sums: (4, replicates). A warp adds up a replicate, in an order that no batch size changes.
extern "C" __global__ void stored_totals(Stored stored, double* sums) {
  const int blocks = triangular(block_rows(stored.n));
  const Task task(stored, 1);
  if (task.r >= stored.count) return;
  double total = 0, terms2 = 0;
  for (int block = lane(); block < blocks; block += 32) {
    const float2 part = stored.parts[task.r * blocks + block];
    total += part.x, terms2 += part.y;
  }
  total = warp_sum(total), terms2 = warp_sum(terms2);
  Pentagons(task.nodes, stored.n).report(total, terms2, sums + task.r, stored.count);
}
