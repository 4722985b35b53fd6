// The deviations or ranks of a source's weights, written as each replicate's blocks (see
// blocks.cuh). Must match portable/sources.py: weights, for Relative.
//
// A thread block takes one replicate at a time, so no sum depends on the batch. Shared memory holds
// the source's tables, and then for ranks a count for each bin.
#include "blocks.cuh"
#include "sources.cuh"

struct Relative {
  float anchor, level;
  int bins;
};

struct Replicates {
  const unsigned long long* numbers;
  const unsigned* prepared;  // (count, words)
  char* out;
  int count, n, words;
};

// One replicate's blocks, by rows of cells. A thread gets the same rows in every pass.
struct CellRows {
  uint4* rows;
  int n;

  __device__ __forceinline__ uint4& at(unsigned down, unsigned across) const {
    const unsigned cell = 16 * triangular(down / 4, across / 4) + cell_in_block(down, across);
    return rows[8 * cell + threadIdx.x % 8];
  }

  // Calls use(i, j, row) for the row of pairs (i, j) to (i, j + 7), wherever j < i < n.
  template <class Use>
  __device__ __forceinline__ void for_each(const Use& use) const {
#pragma unroll 1
    for (int c = threadIdx.x / 8; c < triangular((n + 7) / 8); c += THREADS / 8) {
      const int2 cell = row_and_column(c);
      const int i = 8 * cell.x + threadIdx.x % 8, j = 8 * cell.y;
      if (i < n && j < i) use(i, j, at(cell.x, cell.y));
    }
  }

  // Zeros all other rows. They lie in the diagonal's blocks, and in the last row of blocks.
  __device__ __forceinline__ void clear_rest() const {
    const int last = block_rows(n) - 1;
    for (int c = threadIdx.x / 8; c < 16 * (2 * last + 1); c += THREADS / 8) {
      const int block = c / 16, down = 4 * min(block, last) + c / 4 % 4;
      const int across = 4 * (block > last ? block - last - 1 : block) + c % 4;
      const int i = 8 * down + threadIdx.x % 8;
      if (i >= n || 8 * across >= i) at(down, across) = uint4{};
    }
  }
};

template <class T>
__device__ __forceinline__ void fill_from(int first, T value, T (&y)[8]) {
  if (first >= 8) return;
  keep_branch();  // most warps skip this
#pragma unroll
  for (int c = 0; c < 8; ++c) y[c] = c < first ? y[c] : value;
}

__device__ __forceinline__ uint4 rounded(float (&y)[8], int pairs) {
  fill_from(pairs, 0.f, y);
  return make_uint4(pack(y[0], y[1]), pack(y[2], y[3]), pack(y[4], y[5]), pack(y[6], y[7]));
}

// Calls use(reader, cells) for each replicate that falls to this thread block.
template <class Use>
__device__ __forceinline__ void for_each_replicate(const Source& source, const Replicates& all,
                                                   char* staged, const Use& use) {
  source.stage(staged);
  __syncthreads();
  const long long bytes = (long long)triangular(block_rows(all.n)) * BLOCK_BYTES;
  for (long long r = blockIdx.x; r < all.count; r += gridDim.x) {
    const CellRows cells = {(uint4*)(all.out + r * bytes), all.n};
    cells.clear_rest();
    use(Reader{all.numbers[r], all.prepared + r * all.words, staged}, cells);
  }
}

// Drawing twice is quicker than keeping the weights in float32.
extern "C" __global__ __launch_bounds__(THREADS, 2) void deviations(Source source, Relative relative,
                                                                    Replicates all) {
  extern __shared__ __align__(128) char shared[];
  for_each_replicate(source, all, shared, [&](const Reader& reader, const CellRows& cells) {
    double total = 0;
    cells.for_each([&](int i, int j, uint4&) {
      float y[8];
      source.eight(reader, i, j, y);
      fill_from(i - j, 0.f, y);
      total += ((y[0] + y[1]) + (y[2] + y[3])) + ((y[4] + y[5]) + (y[6] + y[7]));
    });
    const float mean = (float)block_sum(total) / first_pair(all.n);
    const float anchor = fabsf(relative.anchor - mean);
    cells.for_each([&](int i, int j, uint4& row) {
      float y[8];
      source.eight(reader, i, j, y);
#pragma unroll
      for (int c = 0; c < 8; ++c) y[c] = (fabsf(y[c] - mean) - anchor) + relative.level;
      row = rounded(y, i - j);
    });
  });
}

// The sum of `value` over the threads before this one. A barrier must part two calls.
__device__ __forceinline__ unsigned sum_before(unsigned value) {
  __shared__ unsigned slots[32];
  unsigned through = value;
#pragma unroll
  for (int step = 1; step < 32; step *= 2) {
    const unsigned earlier = __shfl_sync(ALL_LANES, through, (lane() - step) & 31);
    if (lane() >= step) through += earlier;
  }
  if (lane() == 31) slots[warp()] = through;
  __syncthreads();
  return warp_sum(lane() < warp() ? slots[lane()] : 0) + through - value;
}

// Turns each count into twice the mean place of its bin's weights, as the bits of a float.
__device__ __forceinline__ void count_places(uint4* fours, int size) {
  const int each = (size + THREADS - 1) / THREADS | 1;  // odd, so that lanes use different banks
  const int first = threadIdx.x * each, end = min(first + each, size);
  unsigned own = 0;
  for (int at = first; at < end; ++at) {
    const uint4 four = fours[at];
    own += four.x + four.y + four.z + four.w;
  }
  unsigned twice_below = 2 * sum_before(own);
  const auto place = [&](unsigned count) {
    const float twice = twice_below + count;
    twice_below += 2 * count;
    return __float_as_uint(twice);
  };
  for (int at = first; at < end; ++at) {
    const uint4 four = fours[at];
    fours[at] = uint4{place(four.x), place(four.y), place(four.z), place(four.w)};
  }
}

// A counting sort. Between its passes, each pair's bin waits where its float16 will be.
// Entries from the diagonal on are counted in one more bin, the last.
__device__ __forceinline__ void rank(const Source& source, const Relative& relative,
                                     const Reader& reader, const CellRows& cells, unsigned* counts) {
  const int bins = relative.bins, fours = bins / 4 + 1;
  const auto bin_of = [&](float y) { return (int)fminf(fmaxf((y + 0.5f) * bins, 0), bins - 1); };
  for (int at = threadIdx.x; at < fours; at += THREADS) ((uint4*)counts)[at] = uint4{};
  __syncthreads();
  cells.for_each([&](int i, int j, uint4& row) {
    float y[8];
    unsigned b[8];
    source.eight(reader, i, j, y);
#pragma unroll
    for (int c = 0; c < 8; ++c) b[c] = bin_of(y[c]);
    fill_from(i - j, (unsigned)bins, b);
#pragma unroll
    for (int c = 0; c < 8; ++c) atomicAdd(counts + b[c], 1u);
    row = {b[0] + (b[1] << 16), b[2] + (b[3] << 16), b[4] + (b[5] << 16), b[6] + (b[7] << 16)};
  });
  __syncthreads();
  count_places((uint4*)counts, fours);
  __syncthreads();
  const float anchor = __uint_as_float(counts[bin_of(relative.anchor)]);
  const float unit = 0.5f / first_pair(cells.n);
  cells.for_each([&](int i, int j, uint4& row) {
    const uint4 kept = row;
    const unsigned twos[4] = {kept.x, kept.y, kept.z, kept.w};
    float y[8];
#pragma unroll
    for (int c = 0; c < 8; ++c) {
      const float place = __uint_as_float(counts[twos[c / 2] >> c % 2 * 16 & 0xFFFF]);
      y[c] = (place - anchor) * unit + relative.level;
    }
    row = rounded(y, i - j);
  });
  __syncthreads();
}

// `spilled` is null, or has each thread block's counts, which do not fit in shared memory.
extern "C" __global__ __launch_bounds__(THREADS, 2) void ranks(Source source, Relative relative,
                                                               Replicates all, unsigned* spilled) {
  extern __shared__ __align__(128) char shared[];
  for_each_replicate(source, all, shared, [&](const Reader& reader, const CellRows& cells) {
    // Two calls, so that each has the instructions for its kind of memory.
    const int size = (relative.bins / 4 + 1) * 4;
    if (spilled) rank(source, relative, reader, cells, spilled + blockIdx.x * size);
    else rank(source, relative, reader, cells, (unsigned*)(shared + Source::STAGED_BYTES));
  });
}
