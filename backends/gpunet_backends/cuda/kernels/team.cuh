// A team is the warps of a thread block that share one replicate: threadIdx.y numbers the teams.
#include "ptx.cuh"

constexpr unsigned ALL_LANES = 0xFFFFFFFFu;

__device__ __forceinline__ int lane() { return threadIdx.x % 32; }
__device__ __forceinline__ int warp() { return threadIdx.x / 32; }
__device__ __forceinline__ int warps() { return blockDim.x / 32; }

__device__ __forceinline__ void team_sync() {
  if (warps() == 1) __syncwarp();
  else named_barrier(threadIdx.y + 1, blockDim.x);
}

template <class T>
__device__ __forceinline__ T warp_sum(T value) {
#pragma unroll
  for (int step = 16; step; step /= 2) value += __shfl_xor_sync(ALL_LANES, value, step);
  return value;
}

template <class T>
__device__ __forceinline__ T warp_max(T value) {
  for (int step = 16; step; step /= 2) value = max(value, __shfl_xor_sync(ALL_LANES, value, step));
  return value;
}

template <class T>
__device__ __forceinline__ void post(T value, T* slots) {
  value = warp_sum(value);
  if (lane() == 0) slots[warp()] = value;
}

template <class T>
__device__ __forceinline__ T collect(const T* slots) {
#if WARPS  // known, and so few that reading every slot is quicker than shuffling
  T total = slots[0];
#pragma unroll
  for (int w = 1; w < WARPS; ++w) total += slots[w];
  return total;
#else
  return warp_sum(lane() < warps() ? slots[lane()] : T(0));
#endif
}

// A barrier, after which every thread has the team's sum. `slots` has 32 entries, and may be used
// again only after another barrier.
template <class T>
__device__ __forceinline__ T team_sum(T value, T* slots) {
  post(value, slots);
  team_sync();
  return collect(slots);
}

// The same for two sums at once, with 64 slots.
template <class T>
__device__ __forceinline__ void team_sums(T& first, T& second, T* slots) {
  post(first, slots), post(second, slots + 32);
  team_sync();
  first = collect(slots), second = collect(slots + 32);
}

// For a thread block that is one team, and keeps no slots of its own.
__device__ inline double block_sum(double value) {
  __shared__ double slots[32];
  __syncthreads();
  post(value, slots);
  __syncthreads();
  return collect(slots);
}

// The place of (row, column), column <= row, when a lower triangle is read row by row.
__device__ __forceinline__ int triangular(int row, int column = 0) {
  return (unsigned)(row * (row + 1)) / 2 + column;
}

// Where row i starts in a vector of pairs, which lacks the diagonal. Right up to i = 65,536.
__device__ __forceinline__ unsigned first_pair(unsigned i) { return i * (i - 1) / 2; }

__device__ __forceinline__ int2 row_and_column(int place) {
  int row = (sqrtf(8.f * place + 1.f) - 1.f) / 2.f;
  row += triangular(row + 1) <= place;
  row -= triangular(row) > place;
  return make_int2(row, place - triangular(row));
}
