// The part of CUDA C++ that the kernels use, for the host's compiler.
#pragma once
#include <math.h>
#include <string.h>

#include <type_traits>
#include <utility>

#include "threads.h"

#define __device__
#define __global__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) alignas(bytes)
#define __shared__ static

struct alignas(8) int2 { int x, y; };
struct alignas(8) uint2 { unsigned x, y; };
struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
inline int2 make_int2(int x, int y) { return {x, y}; }
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }

template <class A, class B, class T = std::common_type_t<A, B>>
T min(A a, B b) { return (T)a < (T)b || b != b ? a : b; }
template <class A, class B, class T = std::common_type_t<A, B>>
T max(A a, B b) { return (T)a > (T)b || b != b ? a : b; }
template <class T> T rsqrt(T x) { return 1 / sqrt(x); }
template <class T> T __ldg(const T* at) { return *at; }
template <class T> void atomicAdd(T* at, T value) { *at += value; }
template <class T> void atomicMax(T* at, T value) { *at = max(*at, value); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline int __double2hiint(double x) { return __builtin_bit_cast(long long, x) >> 32; }
inline double __hiloint2double(int high, unsigned low) {
  return __longlong_as_double((long long)high << 32 | low);
}

inline float toward_zero(double x) {
  const float nearest = x;
  return fabs(nearest) > fabs(x) && isfinite(nearest) ? nextafterf(nearest, 0) : nearest;
}
inline float __int2float_rz(int x) { return toward_zero(x); }

inline unsigned __byte_perm(unsigned a, unsigned b, unsigned choices) {
  const unsigned long long bytes = (unsigned long long)b << 32 | a;
  unsigned found = 0;
  for (int k = 0; k < 4; ++k) found |= (bytes >> 8 * (choices >> 4 * k & 7) & 255) << 8 * k;
  return found;
}

inline unsigned __cvta_generic_to_shared(const char* at) { return at - dynamic_shared; }
inline void __syncthreads() { block_barrier(0, blockDim.x * blockDim.y); }
inline int __syncthreads_or(int flag) { return block_barrier(0, blockDim.x * blockDim.y, flag); }

inline int own_lane() { return threadIdx.x % 32; }

// Every lane's value, by its number.
template <class T>
auto of_lanes(const T& mine) {
  static_assert(sizeof(T) <= LANE_BYTES);
  const char* all = exchange(&mine, sizeof(T));
  return [all](int lane) -> const T& { return *(const T*)(all + lane * LANE_BYTES); };
}

inline void __syncwarp() { of_lanes(0); }
template <class T> T __shfl_sync(unsigned, T value, int lane) { return of_lanes(value)(lane); }
template <class T> T __shfl_xor_sync(unsigned, T value, int flip) {
  return of_lanes(value)(own_lane() ^ flip);
}
inline unsigned __ballot_sync(unsigned, bool vote) {
  const auto votes = of_lanes(vote);
  unsigned found = 0;
  for (int lane = 0; lane < 32; ++lane) found |= (unsigned)votes(lane) << lane;
  return found;
}
inline bool __any_sync(unsigned lanes, bool vote) { return __ballot_sync(lanes, vote); }

// A kernel's parameters: their sizes, ending with 0, and a call that takes their addresses.
template <class... Parameters>
const int* sizes_of(void (*)(Parameters...)) {
  static const int sizes[] = {sizeof(Parameters)..., 0};
  return sizes;
}

template <class... Parameters>
void call(void (*kernel)(Parameters...), void** values) {
  [&]<size_t... At>(std::index_sequence<At...>) {
    kernel(*(Parameters*)values[At]...);
  }(std::index_sequence_for<Parameters...>());
}
