// Sums in float64 over a warp and over a thread block of whole warps. Every thread gets the result.

__device__ __forceinline__ double warp_sum(double value) {
  for (int step = 16; step; step >>= 1) value += __shfl_xor_sync(~0u, value, step);
  return value;
}

__device__ double block_sum(double value) {
  __shared__ double of_warps[32];
  value = warp_sum(value);
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : 0.0);
}
