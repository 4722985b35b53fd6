// words: (replicates, blocks) of four words each. Must match portable/philox.py: random_words.
#include "philox.cuh"

extern "C" __global__ void random_words(Stream stream, const unsigned long long* replicates,
                                        long long blocks, long long total, uint4* words) {
  const long long at = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (at < total) words[at] = philox(stream, replicates[at / blocks], at % blocks);
}
