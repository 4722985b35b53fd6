// One lane's share of the raw sums. Must match portable/cycles.py: RawSums, field by field.
//
// With L the lower triangle, products are L @ L.T, which meets each triangle once. With SQUARES
// they are L @ (L + L.T): the paths from i through earlier nodes. On either product's diagonal is
// the sum of squares of a row of L.
//
// `nodes` holds 32 * rows strengths, and with SQUARES as many energies: a node's squared weights.
#include "blocks.cuh"

enum {
  WEIGHTS, WEIGHTS2, STRENGTHS2, TRIANGLES, TRIANGLE_TERMS2,
  FLANKS, WEIGHTS4, SQUARE_TOTAL, SQUARE_TERMS
};
constexpr int SUMS = SQUARES ? 9 : 5, PER_NODE = SQUARES ? 2 : 1;

// The sums of squares of 32 rows, laid out as `RowProduct` has its results.
struct RowEnergies {
  float of[4] = {};

  __device__ __forceinline__ void add(const Block& a) {
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      float fresh = 0;
#pragma unroll
      for (int c = 0; c < 4; ++c) {
        const float2 y = unpack(a.tile[q / 2][c / 2].cell[c % 2 * 2 + q % 2]);
        fresh += y.x * y.x, fresh += y.y * y.y;
      }
      of[q] += fresh;
    }
  }

  __device__ __forceinline__ float own() const {
    float mine = 0;
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      const float half = of[q] + __shfl_xor_sync(ALL_LANES, of[q], 1);
      const float whole = half + __shfl_xor_sync(ALL_LANES, half, 2);
      if (lane() % 4 == q) mine = whole;
    }
    return mine;
  }
};

// Fills in `nodes` for block row I.
template <class Memory>
__device__ __forceinline__ void survey_nodes(const Memory& memory, int rows, int I, float* nodes) {
  const unsigned halves = pack(0.5f, 0.5f);
  RowProduct strengths;
  RowEnergies energies;
  for_each_in_row(memory, rows, I, false, [&](const Block& block, int) {
    strengths.add(block, make_uint4(halves, halves, halves, halves));
    if (SQUARES) energies.add(block);
  });
  nodes[32 * I + RowProduct::own_row()] = strengths.own();
  if (SQUARES) nodes[32 * (rows + I) + RowProduct::own_row()] = energies.own();
}

class Sums {
  float of[SUMS] = {}, path_pairs = 0, retraced = 0;

 public:
  // Takes in block (I, J) of the weights and of the product.
  __device__ __forceinline__ void add(const Block& weights, const Product& product, int I, int J,
                                      int rows, const float* nodes) {
    if (I == J) {
      const float r = nodes[32 * I + lane()];
      of[WEIGHTS] += r / 2, of[STRENGTHS2] += r * r;
    }
    if (I == J) add_entries<true>(weights, product, I, J, rows, nodes);
    else add_entries<false>(weights, product, I, J, rows, nodes);
  }

  // Lane s of the warp gets the warp's total of sum s.
  __device__ __forceinline__ float gathered() {
#if SQUARES
    const float added = path_pairs / 2 + of[WEIGHTS4] / 4;
    of[SQUARE_TOTAL] = added - retraced / 4, of[SQUARE_TERMS] = added + abs(retraced) / 4;
    of[TRIANGLES] /= 2, of[TRIANGLE_TERMS2] /= 2;
#endif
    float mine = 0;
#pragma unroll
    for (int s = 0; s < SUMS; ++s) {
      const float total = warp_sum(of[s]);
      if (lane() == s) mine = total;
    }
    return mine;
  }

 private:
  template <bool DIAGONAL>
  __device__ __forceinline__ void add_entries(const Block& weights, const Product& product, int I,
                                              int J, int rows, const float* nodes) {
#pragma unroll
    for (int e = 0; e < 8; ++e) {
      float terms = 0;  // entry e of the four tiles: far apart, so unlikely to cancel
#pragma unroll
      for (int t = 0; t < 4; ++t) {
        const float2 pair = unpack(weights.tile[t / 2][t % 2].cell[e / 2]);
        const float y = e % 2 ? pair.y : pair.x, w = product.tile[t / 2][t % 2][e];
        const int i = t / 2 * 16 + e / 2 % 2 * 8 + lane() / 4;
        const int j = t % 2 * 16 + e / 4 * 8 + lane() % 4 * 2 + e % 2;
        const bool on_diagonal = DIAGONAL && t / 2 == t % 2 && e / 2 % 2 == e / 4 && i == j;
        terms = t ? terms + y * w : y * w;
        if (on_diagonal) of[WEIGHTS2] += w;
#if SQUARES
        of[FLANKS] += y * (nodes[32 * I + i] - y) * (nodes[32 * J + j] - y);
        of[WEIGHTS4] += (y * y) * (y * y);
        if (!DIAGONAL || i > j) path_pairs += w * w;
        if (on_diagonal) {  // two edges at i can be retraced, unless both go to earlier nodes
          const float energy = nodes[32 * (rows + I) + i];
          retraced += (energy - w) * (energy + w);
        }
#endif
      }
      of[TRIANGLES] += terms, of[TRIANGLE_TERMS2] += terms * terms;
    }
  }
};
