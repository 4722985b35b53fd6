#pragma once

typedef _Float16 __half;
struct alignas(4) __half2 { __half x, y; };

inline __half __float2half(float x) { return x; }
inline float __half2float(__half x) { return x; }
inline __half2 __floats2half2_rn(float x, float y) { return {(__half)x, (__half)y}; }
inline float2 __half22float2(__half2 pair) { return {pair.x, pair.y}; }
