// cuts: (3, quads) of four cuts each, tallies: (3, count), zero at the start. A thread is one
// replicate and blockIdx.y a segment of its words, so a whole warp reads the same cuts.
// Must match portable/tallies.py: tally_words.
#include "philox.cuh"

// Neither side is over 2^31, so the top bit of the difference is the comparison.
__device__ __forceinline__ unsigned below(unsigned word, unsigned cut) {
  return ((word >> 1) - cut) >> 31;
}

extern "C" __global__ void tally_words(Stream stream, long long count, unsigned quads,
                                       unsigned segment, const unsigned long long* replicates,
                                       const uint4* __restrict__ cuts, unsigned* tallies) {
  const long long r = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= count) return;
  const unsigned long long replicate = replicates[r];
  const unsigned start = blockIdx.y * segment, stop = min(start + segment, quads);
  unsigned sums[3] = {};
#pragma unroll 4
  for (unsigned quad = start; quad < stop; ++quad) {
    const uint4 w = philox(stream, replicate, quad);
#pragma unroll
    for (int k = 0; k < 3; ++k) {
      const uint4 c = cuts[(size_t)k * quads + quad];
      sums[k] += below(w.x, c.x) + below(w.y, c.y) + below(w.z, c.z) + below(w.w, c.w);
    }
  }
  for (int k = 0; k < 3; ++k) atomicAdd(&tallies[k * count + r], sums[k]);
}
