// Replicates that never leave the chip: each team draws one into shared memory and uses it there.
// Those of a stored source are copied in instead.
//
// Shared memory holds the source's tables, a list of the triangle's cells, and then for each team
// its blocks, its prepared words and the kernel's own scratch. cuda/launch.py adds up the same.
#include "blocks.cuh"
#include "sources.cuh"

struct Batch {
  const unsigned long long* replicates;
  int count, n, prepared_words, team_bytes;
};

// Calls use(r, blocks, scratch) for each replicate r of the batch that falls to this team. `use`
// must end with a barrier after its last reading of the blocks.
template <class Use>
__device__ __forceinline__ void for_each_resident(const Source& source, const Batch& batch,
                                                  const Use& use) {
  extern __shared__ __align__(128) char shared[];
  const int n = batch.n, cell_count = triangular((n + 7) / 8);
  const int block_bytes = triangular(block_rows(n)) * BLOCK_BYTES;
  unsigned* cells = (unsigned*)(shared + Source::STAGED_BYTES);
  char* blocks = (char*)(cells + (cell_count + 31) / 32 * 32) + threadIdx.y * batch.team_bytes;
  unsigned* prepared = (unsigned*)(blocks + block_bytes);

  source.stage(shared);
  for (int c = threadIdx.y * blockDim.x + threadIdx.x; c < cell_count; c += blockDim.x * blockDim.y) {
    const int2 at = row_and_column(c);
    const int place = 16 * triangular(at.x / 4, at.y / 4) + cell_in_block(at.x, at.y);
    // The diagonal's cells, which need masking, go last and together.
    cells[at.x == at.y ? cell_count - 1 - at.x : c - at.x] = place << 16 | at.y << 8 | at.x;
  }
  for (int at = threadIdx.x; at < block_bytes / 16; at += blockDim.x) ((uint4*)blocks)[at] = {};
  __syncthreads();

  for (int r = threadIdx.y * gridDim.x + blockIdx.x; r < batch.count; r += gridDim.x * blockDim.y) {
#ifdef SOURCE_IS_STORED
    const char* stored = source.blocks + (long long)r * block_bytes;
    for (int at = 16 * threadIdx.x; at < block_bytes; at += 16 * blockDim.x)
      start_copy(blocks + at, stored + at, true);
    group_copies();
    wait_for_copies<0>();
#else
    const Reader reader = {batch.replicates[r], prepared, shared};
    for (int q = threadIdx.x; q < batch.prepared_words; q += blockDim.x)
      prepared[q] = source.prepare(reader.replicate, q);
    team_sync();
    const int row = threadIdx.x % 8;  // eight lanes draw a cell
#pragma unroll 1
    for (int c = threadIdx.x / 8; c < cell_count; c += blockDim.x / 8) {
      const unsigned cell = cells[c];
      const int i = (cell & 255) * 8 + row, j = __byte_perm(cell, 0, 0x4441) * 8;
      if (i < n && j < i)
        ((uint4*)blocks)[(cell >> 16) * 8 + row] = cell_row(source, reader, i, j);
    }
#endif
    team_sync();
    use(r, Near(blocks), (float*)(prepared + batch.prepared_words));
  }
}
