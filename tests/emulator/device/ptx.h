// The functions of kernels/ptx.cuh, as NVIDIA's "Parallel Thread Execution ISA" defines them.
#pragma once
#define PTX_IS_EMULATED
#include "language.h"
#include "cuda_fp16.h"

inline void named_barrier(unsigned name, unsigned threads) { block_barrier(name, threads); }
inline void keep_branch() {}
inline void keep_in_registers(unsigned&, unsigned&) {}

inline unsigned spread_signs(unsigned a, unsigned b) {
  return (__byte_perm(a, b, 0x5410) >> 7 & 0x01010101) * 255;
}

// This lane's share of the cell whose entries are `entry(row, column)`.
template <class Entry>
unsigned share_of_cell(bool transpose, const Entry& entry) {
  const int row = own_lane() / 4, column = own_lane() % 4 * 2;
  const auto at = [&](int c) -> unsigned { return transpose ? entry(c, row) : entry(row, c); };
  return at(column) | at(column + 1) << 16;
}

template <bool TRANSPOSE>
uint4 load_cells(unsigned address) {
  const auto rows = of_lanes(*(const uint4*)(dynamic_shared + address));
  const auto cell = [&](int q) {
    return share_of_cell(TRANSPOSE, [&](int r, int c) { return ((unsigned short*)&rows(8 * q + r))[c]; });
  };
  return {cell(0), cell(1), cell(2), cell(3)};
}

inline unsigned transposed_cell(unsigned cell) {
  const auto shares = of_lanes(cell);
  return share_of_cell(true, [&](int r, int c) { return shares(4 * r + c / 2) >> c % 2 * 16 & 0xFFFF; });
}

// Tensor cores do not round to nearest. Here each result is cut toward zero once.
[[gnu::noinline]] inline void mma(float* c, const unsigned (&a)[4], unsigned b0, unsigned b1) {
  struct Cells { unsigned cell[6]; };
  const auto shares = of_lanes(Cells{a[0], a[1], a[2], a[3], b0, b1});
  const auto entry = [&](int cell, int row, int column) -> float {
    return ((const __half*)&shares(4 * row + column / 2).cell[cell])[column % 2];
  };
  for (int e = 0; e < 4; ++e) {
    const int row = own_lane() / 4, column = own_lane() % 4 * 2 + e % 2;
    double total = c[e];
    for (int k = 0; k < 16; ++k)
      total += entry(k / 8 * 2 + e / 2, row, k % 8) * entry(4 + k / 8, column, k % 8);
    c[e] = toward_zero(total);
  }
}

[[gnu::noinline]] inline void mma(double (&c)[2], double a, double b) {
  const auto shares = of_lanes(std::pair(a, b));
  const int row = own_lane() / 4, column = own_lane() % 4 * 2;
  for (int e = 0; e < 2; ++e)
    for (int k = 0; k < 4; ++k) c[e] += shares(4 * row + k).first * shares(4 * (column + e) + k).second;
}

inline void start_copy(char* to, const char* from, bool exists) { defer_copy(to, from, 16 * exists); }
inline void group_copies() { close_copy_group(); }
template <int PENDING> void wait_for_copies() { finish_copy_groups(PENDING); }
