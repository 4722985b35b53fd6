// One lane's share of the raw sums. Must match portable/cycles.py: RawSums, field by field.
//
// Without SQUARES, products are of the lower triangle L alone: sum(L * (L @ L.T)) meets each
// triangle once. With it they are of the symmetric matrix. Either product's diagonal holds the
// squared weights.
#include "blocks.cuh"

enum {
  WEIGHTS, WEIGHTS2, STRENGTHS2, TRIANGLES, TRIANGLE_TERMS2,
  WEIGHTS3, WEIGHTS4, ENERGIES2, STRENGTH_ENERGIES, OVERLAPS2, OVERLAP_STRENGTHS
};
constexpr int SUMS = SQUARES ? 11 : 5;

template <class Memory>
__device__ __forceinline__ void find_strengths(const Memory& memory, int rows, int I, float* out) {
  const unsigned halves = pack(0.5f, 0.5f);
  const auto ones = [=](int) { return make_uint4(halves, halves, halves, halves); };
  out[32 * I + RowProduct::own_row()] = multiply_rows(memory, rows, I, ones);
}

struct Sums {
  float of[SUMS] = {};

  // Takes in block (I, J) of the weights and of their product.
  __device__ __forceinline__ void add(const Block& weights, const Product& product, int I, int J,
                                      const float* strengths) {
    if (I == J) {
      const float r = strengths[32 * I + lane()];
      of[WEIGHTS] += r / 2, of[STRENGTHS2] += r * r;
    }
    if (I == J) add_entries<true>(weights, product, I, J, strengths);
    else add_entries<false>(weights, product, I, J, strengths);
  }

  // Lane s of the warp gets the warp's total of sum s.
  __device__ __forceinline__ float gathered() const {
    float mine = 0;
#pragma unroll
    for (int s = 0; s < SUMS; ++s) {
      const float total = warp_sum(of[s]);
      if (lane() == s) mine = SQUARES && (s == TRIANGLES || s == TRIANGLE_TERMS2) ? total / 3 : total;
    }
    return mine;
  }

 private:
  template <bool DIAGONAL>
  __device__ __forceinline__ void add_entries(const Block& weights, const Product& product, int I,
                                              int J, const float* strengths) {
#pragma unroll
    for (int e = 0; e < 8; ++e) {
      float terms = 0;  // entry e of the four tiles: far apart, so unlikely to cancel
#pragma unroll
      for (int t = 0; t < 4; ++t) {
        const float2 pair = unpack(weights.tile[t / 2][t % 2].cell[e / 2]);
        const float y = e % 2 ? pair.y : pair.x, g = product.tile[t / 2][t % 2][e];
        const int i = t / 2 * 16 + e / 2 % 2 * 8 + lane() / 4;
        const int j = t % 2 * 16 + e / 4 * 8 + lane() % 4 * 2 + e % 2;
        const bool near_diagonal = DIAGONAL && t / 2 == t % 2 && e / 2 % 2 == e / 4;
        terms = t ? terms + y * g : y * g;
        if (near_diagonal && i == j) of[WEIGHTS2] += SQUARES ? g / 2 : g;
#if SQUARES
        const float ri = strengths[32 * I + i], rj = strengths[32 * J + j];
        of[WEIGHTS3] += y * y * y, of[WEIGHTS4] += (y * y) * (y * y);
        if (!DIAGONAL || i > j) of[OVERLAPS2] += g * g, of[OVERLAP_STRENGTHS] += g * (ri + rj);
        if (near_diagonal && i == j) of[ENERGIES2] += g * g, of[STRENGTH_ENERGIES] += g * ri;
#endif
      }
      of[TRIANGLES] += terms, of[TRIANGLE_TERMS2] += terms * terms;
    }
  }
};
