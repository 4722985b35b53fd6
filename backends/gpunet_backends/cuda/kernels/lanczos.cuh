// The top eigenvalue by the Lanczos method, for one team. portable/spectrum.py explains the test
// of convergence, and cpu/lanczos.py is the same method.
#include "team.cuh"

struct Limits {
  double tolerance, proof;  // converged when the squared polynomials add up to `proof`
  int first_check, check_every, most_steps;
};

__device__ __forceinline__ float quotient(float a, float b) { return __fdividef(a, b); }
__device__ __forceinline__ double quotient(double a, double b) { return a / b; }

// The top eigenvalue of the tridiagonal matrix so far, which lies in [low, high]. Each lane tries
// one point: a point is above the spectrum when all the pivots of x - T are positive.
template <class T>
__device__ T top_ritz_value(const T* alphas, const T* betas, int steps, T low, T high, T precision) {
  for (int round = 0; round < 12 && high - low > precision * high; ++round) {
    const T step = (high - low) / 33, x = low + step * (lane() + 1);
    T pivot = x - alphas[0];
    bool above = pivot > 0;
    for (int s = 1; s < steps; ++s) {
      pivot = x - alphas[s] - quotient(betas[s - 1] * betas[s - 1], pivot);
      above &= pivot > 0;
    }
    low += step * __popc(__ballot_sync(ALL_LANES, !above));
    high = low + step;
  }
  return (low + high) / 2;
}

template <class T>
__device__ bool nothing_above(const T* alphas, const T* betas, int steps, T x, T proof) {
  T before = 0, p = 1, total = 1;
  for (int s = 0; s < steps && total < proof; ++s) {
    const T next = quotient((x - alphas[s]) * p - before, betas[s]);
    before = betas[s] * p, p = next, total += p * p;
  }
  return total >= proof;
}

// `multiply(v, w)` sets w to the matrix times v, after a barrier. Thread t alone writes entries
// t, t + blockDim.x, ... of each vector. `scratch` has 3 * padded + 2 * most_steps + 64 entries.
// Returns NaN if the steps run out.
template <class T, class Multiply>
__device__ __forceinline__ T lanczos(int n, int padded, const double* start, const Limits& limits,
                                     T* scratch, const Multiply& multiply) {
  T *v = scratch, *before = v + padded, *w = before + padded, *slots = w + padded;
  T *alphas = slots + 64, *betas = alphas + limits.most_steps;
  const T tolerance = limits.tolerance, epsilon = sizeof(T) == 4 ? 1e-7 : 2e-16;
  for (int i = threadIdx.x; i < padded; i += blockDim.x)
    v[i] = i < n ? start[i] : 0, before[i] = 0;

  T beta = 0, low = 0, high = 0;
  for (int steps = 1, check = limits.first_check; steps <= limits.most_steps; ++steps) {
    multiply(v, w);
    T part = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) w[i] -= beta * before[i], part += w[i] * v[i];
    const T alpha = team_sum(part, slots), beta_before = beta;
    part = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) w[i] -= alpha * v[i], part += w[i] * w[i];
    beta = sqrt(team_sum(part, slots + 32));
    if (threadIdx.x == 0) alphas[steps - 1] = alpha, betas[steps - 1] = beta;
    low = steps == 1 ? alpha : max(low, alpha), high = max(high, alpha + beta + beta_before);

    const bool exhausted = !(beta > epsilon * (abs(alpha) + beta_before));
    if (exhausted || steps == check) {
      team_sync();
      const T top = top_ritz_value(alphas, betas, steps, low, high, tolerance / 64);
      if (exhausted) return isfinite(beta) ? top : beta - beta;
      if (nothing_above(alphas, betas, steps, top + tolerance * abs(top), (T)limits.proof)) return top;
      low = top - tolerance * abs(top), check += limits.check_every;
    }
    const T shrink = 1 / beta;
    for (int i = threadIdx.x; i < n; i += blockDim.x) before[i] = v[i], v[i] = w[i] * shrink;
  }
  return nanf("");
}
