// rows: (2, threads), columns: (3, blocks), sums: (2, blocks, threads). A block is a column and a
// thread is a row. Must match portable/flips.py: flip_sums.
//
// cuda/flips.py sets WORD, and appends the definition of `value`.
#ifndef WORD
#define WORD int
__device__ __forceinline__ double value(WORD x, WORD y) { return x ^ y; }
#endif

__device__ __forceinline__ double value(WORD x, WORD y);
__device__ __forceinline__ int bit_count(int word) { return __popc(word); }
__device__ __forceinline__ int bit_count(long long word) { return __popcll(word); }

extern "C" __global__ void flip_sums(const long long* rows, const long long* columns,
                                     double centre, double* sums) {
  const size_t column = blockIdx.x, row = threadIdx.x, width = blockDim.x, height = gridDim.x;
  const WORD x = rows[row] ^ columns[column], y = rows[width + row] ^ columns[height + column];
  const WORD free = columns[2 * height + column];
  double total = 0, squares = 0;
  WORD flips = 0;
  do {
    const double difference = value(x ^ flips, y ^ flips) - centre;
    total += difference;
    squares += difference * difference;
    flips = (flips - free) & free;  // the next subset of the free bits
  } while (flips);
  sums[column * width + row] = total;
  sums[(height + column) * width + row] = squares;
}
