// The steps from a replicate's blocks to its 5-cycles. Must match portable/pentagons.py.
//
// The blocks hold y. B = y - mean is never rounded: the mean is taken out of products, in float32.
// A second set of blocks holds V, which is W = B^2 less its diagonal D, scaled to fit float16. Then
// ten times the sum over 5-cycles is the sum over pairs i > j of
//
//     B_ij (2 (V^2)_ij + V_ij (10 B_ij^2 - 3 D_i - 3 D_j)).
#define SQUARES 1  // so that `survey_nodes` finds energies as well as strengths
#include "sums.cuh"

// The bound on the error has three parts, whose sizes are measured. A rounding to float16 has a
// relative error of at most EPS / 2, with a deviation of 0.22 EPS.
constexpr double EPS = 1. / 1024;
// Errors of random sign get four deviations. Their variance has these shares of the sum's own
// variance by chance, and of the squares of its terms, which grow with heavy tails.
constexpr double SCATTER = 4 * 0.22 * EPS;
constexpr float CHANCE_SHARE = 2.5f, CLOSED_SHARE = 1.f / 5, RETRACED_SHARE = 1.f / 30;
// The errors of equal entries of V pile up instead, and a term has two entries.
constexpr double PILED = EPS;
// A weight that holds most of the variance carries its error into that, and into the mean.
constexpr double DOMINANT = 4 * EPS;

template <class T>
__device__ __forceinline__ T square(T x) { return x * x; }

// Block (I, J) of the square of a symmetric matrix.
template <class Memory>
__device__ __forceinline__ Product block_of_square(const Memory& memory, int rows, int I, int J) {
  Product product;
#pragma unroll 1
  for (int K = 0; K < rows; ++K)  // only device memory holds rows long enough to need care
    product.add<Memory::CACHED>(load_symmetric(memory, I, K), load_symmetric<RIGHT>(memory, J, K));
  return product;
}

// This lane's first pair in cell c of the 16 in a block. Its second pair is one column on.
__device__ __forceinline__ int2 pair_in_cell(int2 block, int c) {
  return make_int2(32 * block.x + c / 8 * 16 + c % 2 * 8 + lane() / 4,
                   32 * block.y + c / 4 % 2 * 16 + c / 2 % 2 * 8 + lane() % 4 * 2);
}

__device__ __forceinline__ float2 in_cell(const Block& block, int c) {
  return unpack(block.tile[c / 8][c / 4 % 2].cell[c % 4]);
}

__device__ __forceinline__ float2 in_cell(const Product& product, int c) {
  const float* entries = product.tile[c / 8][c / 4 % 2] + c % 4 * 2;
  return {entries[0], entries[1]};
}

// One replicate, whose `nodes` are filled in. A whole warp makes one, and calls its functions.
class Pentagons {
  const float *strengths, *energies;
  int n, rows;
  float weights = 0, weights2 = 0, mean, scale;

  // W_ij is (y^2)_ij + 2 mean y_ij + shift(i) + shift(j).
  __device__ __forceinline__ float shift(int i) const {
    return mean * (0.5f * (n - 2) * mean - strengths[i]);
  }

  __device__ __forceinline__ float diagonal(int i) const {
    return energies[i] + mean * ((n - 1) * mean - 2 * strengths[i]);
  }

 public:
  __device__ __forceinline__ Pentagons(const float* nodes, int n)
      : strengths(nodes), energies(nodes + 32 * block_rows(n)), n(n), rows(block_rows(n)) {
    for (int i = lane(); i < n; i += 32) weights += strengths[i], weights2 += energies[i];
    weights = warp_sum(weights) / 2, weights2 = warp_sum(weights2) / 2;
    mean = weights / (0.5f * n * (n - 1));
    scale = 65536 / weights2;  // no entry of V exceeds half of weights2
  }

  // Writes one of the blocks of V.
  template <class Memory>
  __device__ __forceinline__ void write_paths(const Memory& y, int block, char* paths) const {
    const int2 place = row_and_column(block);
    const Product raw = block_of_square(y, rows, place.x, place.y);
    const Block own = load(y, block);
    unsigned cells[16];
#pragma unroll
    for (int c = 0; c < 16; ++c) {
      const int2 pair = pair_in_cell(place, c);
      const auto entry = [&](int i, int j, float weight, float product) {
        const float w = product + 2 * mean * weight + shift(i) + shift(j);
        return j < i && i < n ? scale * w : 0;
      };
      const float2 weight = in_cell(own, c), product = in_cell(raw, c);
      cells[c] = pack(entry(pair.x, pair.y, weight.x, product.x),
                      entry(pair.x, pair.y + 1, weight.y, product.y));
    }
    unsigned* out = (unsigned*)(paths + (long long)block * BLOCK_BYTES) + lane();
#pragma unroll
    for (int c = 0; c < 16; ++c) out[32 * c] = cells[c];
  }

  // Adds this lane's share of one block to the sum, and to the squares of its terms.
  template <class Memory>
  __device__ __forceinline__ void add_cycles(const Memory& y, const Memory& paths, int block,
                                             float& total, float& terms2) const {
    const int2 place = row_and_column(block);
    const Product walks = block_of_square(paths, rows, place.x, place.y);
    const Block own = load(y, block), own_paths = load(paths, block);
#pragma unroll
    for (int c = 0; c < 16; ++c) {
      const int2 pair = pair_in_cell(place, c);
      const auto add = [&](int i, int j, float weight, float v, float v2) {
        const float b = j < i ? weight - mean : 0, closed = b * v2;
        const float retraced = b * v * scale * (1.5f * (diagonal(i) + diagonal(j)) - 5 * b * b);
        total += closed - retraced;
        terms2 += CLOSED_SHARE * closed * closed + RETRACED_SHARE * retraced * retraced;
      };
      const float2 weight = in_cell(own, c), v = in_cell(own_paths, c), v2 = in_cell(walks, c);
      add(pair.x, pair.y, weight.x, v.x, v2.x), add(pair.x, pair.y + 1, weight.y, v.y, v2.y);
    }
  }

  // Writes a column of RawPentagons from the whole of those two sums.
  __device__ __forceinline__ void report(double total, double terms2, double* out,
                                         long long stride) const {
    float dominance = 0;  // 1 if one pair has all the weight, and 2 / n if the nodes are alike
    for (int i = lane(); i < n; i += 32) dominance += square(energies[i] / weights2) / 2;
    dominance = warp_sum(dominance);
    if (lane()) return;
    const double unit = 1 / square<double>(scale), sum = unit * total / 5;
    const double variance = weights2 / (0.5f * n * (n - 1)) - mean * mean;
    double by_chance2 = 0.1;  // the variance of the sum, were the weights independent
    for (int k = 0; k < 5; ++k) by_chance2 *= (n - k) * variance;
    const double error2 = square(SCATTER) * (CHANCE_SHARE * by_chance2 + square(unit) * terms2) +
                          square(PILED * sum) +
                          square(DOMINANT) * dominance * (square(sum) + by_chance2);
    out[0] = weights, out[stride] = weights2, out[2 * stride] = sum, out[3 * stride] = sqrt(error2);
  }
};
