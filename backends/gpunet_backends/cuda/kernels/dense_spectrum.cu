// matrices: (batch, n, n). Must match portable/spectrum.py: top_eigenvalue, or give NaN.
// Each thread block takes one matrix.
#include "lanczos.cuh"

extern "C" __global__ __launch_bounds__(1024) void dense_spectrum(
    const double* matrices, int n, const double* start, Limits limits, double* out) {
  extern __shared__ __align__(128) char scratch[];
  const double* matrix = matrices + (long long)blockIdx.x * n * n;
  const double top = lanczos(n, n, start, limits, (double*)scratch, [&](const double* v, double* w) {
    team_sync();
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
      double total = 0;  // column i is row i, and neighbouring threads read neighbouring columns
#pragma unroll 8
      for (int j = 0; j < n; ++j) total += __ldg(matrix + (long long)j * n + i) * v[j];
      w[i] = total;
    }
  });
  if (threadIdx.x == 0) out[blockIdx.x] = top;
}
