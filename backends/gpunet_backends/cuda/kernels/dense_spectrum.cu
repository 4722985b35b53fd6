// matrices: (batch, n, n). Must match portable/spectrum.py: top_eigenvalue, or give NaN.
// Each thread block takes one matrix. Shared memory has the vector, then the scratch of `lanczos`.
#include "lanczos.cuh"

extern "C" __global__ __launch_bounds__(1024) void dense_spectrum(
    const double* matrices, int n, const double* start, Limits limits, double* out) {
  extern __shared__ __align__(128) double vector[];
  double* scratch = vector + EACH * blockDim.x;
  const double* matrix = matrices + (long long)blockIdx.x * n * n;

  double total2 = 0;
  for (int at = threadIdx.x; at < n * n; at += blockDim.x) total2 += matrix[at] * matrix[at];
  const double bound = sqrt(team_sum(total2, scratch + 64));

  const auto node = [](int e) { return (int)(threadIdx.x + e * blockDim.x); };
  const auto publish = [&](int e, double u) { return vector[node(e)] = u; };
  const auto product = [&](int e, int) {
    double total = 0;  // column i is row i, and neighbouring threads read neighbouring columns
    if (node(e) < n)
#pragma unroll 8
      for (int j = 0; j < n; ++j) total += __ldg(matrix + j * n + node(e)) * vector[j];
    return total;
  };
  const double top = lanczos(n, 0.0, bound, start, limits, scratch, node, publish, product);
  if (threadIdx.x == 0) out[blockIdx.x] = top;
}
