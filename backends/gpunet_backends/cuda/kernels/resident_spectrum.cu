// out: (replicates, 4). Must match portable/spectrum.py: fused_spectrum.
#include "centred_spectrum.cuh"
#include "resident.cuh"

extern "C" __global__ __launch_bounds__(THREADS) void resident_spectrum(
    Source source, Batch batch, const double* start, Limits limits, double* out) {
  for_each_resident(source, batch, [&](int r, Near blocks, float* scratch) {
    centred_spectrum(blocks, batch.n, start, limits, scratch, out + 4ll * r);
  });
}
