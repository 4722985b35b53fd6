// blocks: see stored.cu. out: (replicates, 4). Must match portable/spectrum.py: fused_spectrum.
// Each thread block takes one replicate.
#include "centred_spectrum.cuh"

extern "C" __global__ __launch_bounds__(1024) void stored_spectrum(
    const char* blocks, int n, const double* start, Limits limits, double* out) {
  extern __shared__ __align__(128) char scratch[];
  const long long r = blockIdx.x;
  const Far far = {blocks + r * triangular(block_rows(n)) * BLOCK_BYTES};
  centred_spectrum(far, n, start, limits, (float*)scratch, out + 4 * r);
}
