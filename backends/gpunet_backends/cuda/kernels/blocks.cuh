// The strict lower triangle of a network in float16, and tensor-core products on it.
//
// The triangle is a row-by-row list of 32 x 32 blocks, zero on and above the diagonal and past n.
// A block is 2 x 2 tiles, row by row. A tile is 2 x 2 cells, column by column, and a cell is
// 8 x 8 weights, row by row. So a tile's cells are the four registers of an mma operand, and a
// lane's share of a cell is the two weights at row lane / 4, column 2 * (lane % 4).
#include <cuda_fp16.h>
#include "team.cuh"

constexpr int BLOCK_BYTES = 2048, TILE_BYTES = 512, CELL_BYTES = 128;

__device__ __forceinline__ int block_rows(int n) { return (n + 31) / 32; }

// Where the cell with rows 8 * row and columns 8 * column on lies in its block.
__device__ __forceinline__ int cell_in_block(int row, int column) {
  return (row & 2) * 4 + (column & 2) * 2 + (column & 1) * 2 + (row & 1);
}

__device__ __forceinline__ unsigned pack(float low, float high) {
  const __half2 pair = __floats2half2_rn(low, high);
  return *(const unsigned*)&pair;
}

__device__ __forceinline__ float2 unpack(unsigned pair) {
  return __half22float2(*(const __half2*)&pair);
}

// Four weights of a row, of which only the first `kept` lie below the diagonal.
__device__ __forceinline__ uint2 pack_quad(const float (&y)[4], int kept) {
  const unsigned long long mask = kept < 4 ? (1ull << 16 * kept) - 1 : ~0ull;
  return make_uint2(pack(y[0], y[1]) & (unsigned)mask, pack(y[2], y[3]) & (unsigned)(mask >> 32));
}

struct Tile { unsigned cell[4]; };
struct Block { Tile tile[2][2]; };

// Blocks in shared memory.
struct Near {
  const char* blocks;

  template <bool TRANSPOSED>
  __device__ __forceinline__ Tile tile(int block, int place) const {
    const unsigned at = (unsigned)__cvta_generic_to_shared(blocks) + block * BLOCK_BYTES +
                        place * TILE_BYTES + 16 * lane();
    Tile t;
    if (TRANSPOSED)
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(t.cell[0]), "=r"(t.cell[2]), "=r"(t.cell[1]), "=r"(t.cell[3]) : "r"(at));
    else
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(t.cell[0]), "=r"(t.cell[1]), "=r"(t.cell[2]), "=r"(t.cell[3]) : "r"(at));
    return t;
  }
};

// Blocks in device memory.
struct Far {
  const char* blocks;

  template <bool TRANSPOSED>
  __device__ __forceinline__ Tile tile(int block, int place) const {
    const char* at = blocks + (long long)block * BLOCK_BYTES + place * TILE_BYTES + 4 * lane();
    Tile t;
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      const unsigned cell = __ldg((const unsigned*)(at + q * CELL_BYTES));
      if (TRANSPOSED)
        asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;"
            : "=r"(t.cell[q / 2 + q % 2 * 2]) : "r"(cell));
      else t.cell[q] = cell;
    }
    return t;
  }
};

template <bool TRANSPOSED = false, class Memory>
__device__ __forceinline__ Block load(const Memory& memory, int block) {
  Block b;
#pragma unroll
  for (int t = 0; t < 4; ++t)
    (TRANSPOSED ? b.tile[t % 2][t / 2] : b.tile[t / 2][t % 2]) =
        memory.template tile<TRANSPOSED>(block, t);
  return b;
}

// Block (I, K) of the whole symmetric matrix, where `block` holds (I, K) or its mirror image.
template <class Memory>
__device__ __forceinline__ Block load_symmetric(const Memory& memory, int block, int I, int K) {
  if (K > I) return load<true>(memory, block);
  Block b = load(memory, block);
  if (K == I) {
    const Block above = load<true>(memory, block);
#pragma unroll
    for (int q = 0; q < 16; ++q)
      b.tile[q / 8][q / 4 % 2].cell[q % 4] |= above.tile[q / 8][q / 4 % 2].cell[q % 4];
  }
  return b;
}

template <class Memory>
__device__ __forceinline__ Block load_symmetric(const Memory& memory, int I, int K) {
  return load_symmetric(memory, triangular(max(I, K), min(I, K)), I, K);
}

// c (16 x 8) += a (16 x 16) * b (16 x 8).
__device__ __forceinline__ void mma(float* c, const Tile& a, unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800 && !OLDEST_GPU
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a.cell[0]), "r"(a.cell[1]), "r"(a.cell[2]), "r"(a.cell[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
  for (int h = 0; h < 2; ++h)
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a.cell[2 * h]), "r"(a.cell[2 * h + 1]), "r"(h ? b1 : b0));
#endif
}

// A block of float32 results. Entries 2q and 2q + 1 of a tile lie where cell q's two weights do.
struct Product {
  float tile[2][2][8] = {};

  // Adds a times the transpose of b. Tensor cores truncate where they should round, which
  // shrinks a long sum; CAREFUL keeps their sums short, and rounds the running total properly.
  template <bool CAREFUL = false>
  __device__ __forceinline__ void add(const Block& a, const Block& b) {
#pragma unroll
    for (int q = 0; q < 8; ++q) {
      const int row = q / 4, column = q / 2 % 2, half = q % 2;
      float *total = tile[row][column] + 4 * half, fresh[4] = {};
#pragma unroll
      for (int k = 0; k < 2; ++k)
        mma(CAREFUL ? fresh : total, a.tile[row][k], b.tile[column][k].cell[half],
            b.tile[column][k].cell[half + 2]);
#pragma unroll
      for (int e = 0; e < 4; ++e)
        if (CAREFUL) total[e] += fresh[e];
    }
  }
};

// Rows 32 I to 32 I + 31 of the symmetric matrix times a vector, one row to a lane, written to
// `out`. `vector(at)` gives entries at, at + 1 as float16: even rows of lanes give one term of
// each and odd rows another, and the two are added. The warp with row K reads block (I, K) at the
// same step, so the second reading comes from the cache.
template <class Memory, class Vector>
__device__ __forceinline__ void multiply_rows(const Memory& memory, int rows, int I,
                                              const Vector& vector, float* out) {
  float c[2][4] = {};
  for (int step = 0, K = I ? rows - I : 0; step < rows; ++step, K = K + 1 < rows ? K + 1 : 0) {
    const Block a = load_symmetric(memory, I, K);
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const int at = 32 * K + 16 * k + lane() % 4 * 2;
      const unsigned b0 = vector(at), b1 = vector(at + 8);
      mma(c[0], a.tile[0][k], b0, b1), mma(c[1], a.tile[1][k], b0, b1);
    }
  }
  const int part = lane() % 4;  // the four lanes of a row hold the same results
  const float upper = part % 2 ? c[0][2] + c[0][3] : c[0][0] + c[0][1];
  const float lower = part % 2 ? c[1][2] + c[1][3] : c[1][0] + c[1][1];
  out[32 * I + 8 * part + lane() / 4] = part < 2 ? upper : lower;
}
