// The top eigenvalue by the Lanczos method, for one team. portable/spectrum.py explains the test
// of convergence. Each thread keeps EACH (a macro) entries of every vector in its registers.
#include "team.cuh"

struct Limits {
  double tolerance, proof, settled;
  int first_check, check_every, most_steps;
};

// One step of the recurrence p' = (x - alpha) / beta * p - beta_before / beta * p_before.
template <class T>
struct __align__(16) Step { T alpha, over_beta, beta_ratio, unused; };

struct Probe {
  int below;    // how many of the lanes' points lie below the top Ritz value
  bool proven;  // whether nothing lies above the last lane's point
};

// The polynomials change sign at x exactly when a Ritz value lies above x.
template <class T>
__device__ __forceinline__ Probe probe(const Step<T>* steps, int count, T x, const Limits& limits) {
  T before = 0, p = 1, total = 1;
  bool below = false;
#pragma unroll 4
  for (int s = 0; s < count; ++s) {
    const Step<T> step = steps[s];
    const T next = (x - step.alpha) * step.over_beta * p - step.beta_ratio * before;
    below |= next <= 0 && total < T(1e30);  // past that, signs are those of overflow
    before = p, p = next, total += p * p;
  }
  const T last = __shfl_sync(ALL_LANES, total, 31);  // comparisons let its overflow count as large
  const bool settled = __any_sync(ALL_LANES, !(last < (T)limits.settled * total));
  return {__popc(__ballot_sync(ALL_LANES, below)), settled && !(last < (T)limits.proof)};
}

// For one warp: raises `low` to the top Ritz value, and tells whether that is proven.
// `near` says that an earlier check left `low` close to it.
template <class T>
__device__ __forceinline__ bool converged(const Step<T>* steps, int count, const Limits& limits,
                                          T& low, T high, bool near) {
  const T tolerance = limits.tolerance;
  for (int round = 0; round < 24; ++round) {
    const T margin = tolerance * abs(low);
    const bool last = near || high - low <= margin / 4;
    const T step = last ? margin / 32 : (high - low) / 33;
    const Probe found = probe(steps, count, low + step * (lane() + 1), limits);
    low += step * found.below;
    if (last && found.below < 32) return found.proven;
    if (!last) high = low + step;
    near = false;
  }
  return false;
}

// The matrix is `product`'s less `mean` off the diagonal, and has a norm of at most `bound`.
// Entry e of a thread's vectors is that of node `node(e)`. `publish(e, value)` shows it to the
// team, and returns it as the team will see it. `product(e, step)` is that entry of the product.
// `scratch` has 128 + 4 * most_steps entries. Returns NaN if the steps run out.
template <class T, class Node, class Publish, class Multiply>
__device__ __forceinline__ T lanczos(int n, T mean, T bound, const double* start,
                                     const Limits& limits, T* scratch, const Node& node,
                                     const Publish& publish, const Multiply& product) {
  Step<T>* steps = (Step<T>*)(scratch + 128);
  const T epsilon = sizeof(T) == 4 ? 1e-7 : 2e-16;
  T u[EACH], v[EACH];  // the next vector before it is normalised, and the last one
#pragma unroll
  for (int e = 0; e < EACH; ++e) u[e] = node(e) < n ? bound * start[node(e)] : 0, v[e] = 0;

  T alpha = 0, beta = 0, low = -bound, high = 0;
  for (int done = 0, check = limits.first_check; done <= limits.most_steps; ++done) {
    T length2 = 0, total = 0;
#pragma unroll
    for (int e = 0; e < EACH; ++e) u[e] = publish(e, u[e]), length2 += u[e] * u[e], total += u[e];
    team_sums(length2, total, scratch);
    const T beta_before = beta, least = epsilon * (abs(alpha) + beta_before);
    const bool exhausted = !(length2 > least * least);
    const T shrink = rsqrt(exhausted ? least * least : length2);
    if (done) {
      beta = length2 * shrink;
      if (threadIdx.x == 0) steps[done - 1] = {alpha, shrink, beta_before * shrink};
      low = done <= limits.first_check ? max(low, alpha) : low;
      high = max(high, alpha + beta + beta_before);
    }

    if (exhausted || done == check) {
      if (!(length2 + least > 0)) return length2;  // a matrix of zeros, or with NaN in it
      if (warp() == 0) {
        __syncwarp();
        const bool proven = converged(steps, done, limits, low, high, done > limits.first_check);
        if (lane() == 0) scratch[96] = proven || exhausted ? low : nanf("");
      }
      team_sync();
      const T top = scratch[96];
      if (top == top) return top;
      check += limits.check_every;
    }

    alpha = 0;
#pragma unroll
    for (int e = 0; e < EACH; ++e) {
      const T w = (product(e, done) - mean * (total - u[e])) * shrink - beta * v[e];
      v[e] = u[e] * shrink, u[e] = node(e) < n ? w : 0, alpha += u[e] * v[e];
    }
    alpha = team_sum(alpha, scratch + 64);
#pragma unroll
    for (int e = 0; e < EACH; ++e) u[e] -= alpha * v[e];
  }
  return nanf("");
}
