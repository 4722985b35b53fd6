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

// Pairs (i, j) to (i, j + 7) of the source: one row of a cell, with zeros from the diagonal on.
template <class Source, class Reader>
__device__ __forceinline__ uint4 cell_row(const Source& source, const Reader& reader, int i, int j) {
  float y[8];
  source.eight(reader, i, j, y);
  if (i - j < 8) {
    keep_branch();  // most warps skip this
#pragma unroll
    for (int c = 0; c < 8; ++c) y[c] = c < i - j ? y[c] : 0;
  }
  return make_uint4(pack(y[0], y[1]), pack(y[2], y[3]), pack(y[4], y[5]), pack(y[6], y[7]));
}

struct Tile { unsigned cell[4]; };
struct Block { Tile tile[2][2]; };

// How to load a block. The right operand of a product wants its middle cells' registers swapped,
// and loading them so saves moving them afterwards.
enum Form { PLAIN = 0, TRANSPOSED = 1, RIGHT = 2 };

// Blocks in shared memory.
struct Near {
  unsigned straight, crossed;  // this lane's row in the first tile, and with the middle cells swapped
  static constexpr bool CACHED = false;

  __device__ explicit Near(const char* blocks) {
    straight = __cvta_generic_to_shared(blocks) + 16 * lane();
    crossed = straight + (lane() / 8 == 1 ? CELL_BYTES : lane() / 8 == 2 ? -CELL_BYTES : 0);
    keep_in_registers(straight, crossed);
  }

  template <int FORM>
  __device__ __forceinline__ Tile tile(int block, int place) const {
    const unsigned first = FORM == TRANSPOSED || FORM == RIGHT ? crossed : straight;
    const uint4 c =
        load_cells<bool(FORM & TRANSPOSED)>(first + block * BLOCK_BYTES + place * TILE_BYTES);
    return FORM & RIGHT ? Tile{c.x, c.z, c.y, c.w} : Tile{c.x, c.y, c.z, c.w};
  }
};

// Blocks in device memory.
struct Far {
  const char* blocks;
  static constexpr bool CACHED = true;

  template <int FORM>
  __device__ __forceinline__ Tile tile(int block, int place) const {
    const char* at = blocks + (long long)block * BLOCK_BYTES + place * TILE_BYTES + 4 * lane();
    Tile t;
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      const unsigned cell = __ldg((const unsigned*)(at + q * CELL_BYTES));
      if (FORM & TRANSPOSED) t.cell[q / 2 + q % 2 * 2] = transposed_cell(cell);
      else t.cell[q] = cell;
    }
    return t;
  }
};

template <int FORM = PLAIN, class Memory>
__device__ __forceinline__ Block load(const Memory& memory, int block) {
  Block b;
#pragma unroll
  for (int t = 0; t < 4; ++t)
    (FORM & TRANSPOSED ? b.tile[t % 2][t / 2] : b.tile[t / 2][t % 2]) =
        memory.template tile<FORM>(block, t);
  return b;
}

// Block (I, K) of the whole symmetric matrix, where `block` holds (I, K) or its mirror image.
template <int FORM = PLAIN, class Memory>
__device__ __forceinline__ Block load_symmetric(const Memory& memory, int block, int I, int K) {
  if (K > I) return load<FORM | TRANSPOSED>(memory, block);
  Block b = load<FORM>(memory, block);
  if (K == I) {
    const Block above = load<FORM | TRANSPOSED>(memory, block);
#pragma unroll
    for (int q = 0; q < 16; ++q)
      b.tile[q / 8][q / 4 % 2].cell[q % 4] |= above.tile[q / 8][q / 4 % 2].cell[q % 4];
  }
  return b;
}

template <int FORM = PLAIN, class Memory>
__device__ __forceinline__ Block load_symmetric(const Memory& memory, int I, int K) {
  return load_symmetric<FORM>(memory, triangular(max(I, K), min(I, K)), I, K);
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
        mma(CAREFUL ? fresh : total, a.tile[row][k].cell, b.tile[column][k].cell[half],
            b.tile[column][k].cell[half + 2]);
#pragma unroll
      for (int e = 0; e < 4; ++e)
        if (CAREFUL) total[e] += fresh[e];
    }
  }
};

// 32 rows of a matrix times a vector. A lane gives its eight of 32 entries as float16: pair
// lane % 4 of each run of eight. Even rows of lanes give one term of each entry, odd rows another.
struct RowProduct {
  float c[2][2][4] = {};

  __device__ __forceinline__ void add(const Block& a, uint4 v) {
#pragma unroll
    for (int h = 0; h < 2; ++h)
      mma(c[h][0], a.tile[h][0].cell, v.x, v.y), mma(c[h][1], a.tile[h][1].cell, v.z, v.w);
  }

  // The four lanes of a row hold the same four results, so each takes one.
  static __device__ __forceinline__ int own_row() { return lane() % 4 * 8 + lane() / 4; }

  __device__ __forceinline__ float own() const {
    float rows[4];
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      const int h = q / 2, at = q % 2 * 2;
      rows[q] = (c[h][0][at] + c[h][1][at]) + (c[h][0][at + 1] + c[h][1][at + 1]);
    }
    return lane() & 2 ? (lane() & 1 ? rows[3] : rows[2]) : (lane() & 1 ? rows[1] : rows[0]);
  }
};

// Calls use(block, K) on blocks that together make up block row I of the symmetric matrix.
template <class Memory, class Use>
__device__ __forceinline__ void for_each_in_row(const Memory& memory, int rows, int I, bool backward,
                                                const Use& use) {
  if (Memory::CACHED) {
    // The warps of rows I and K read block (I, K) at the same step, so one finds it in the cache.
    // Going backward every other time starts on what the last pass left there.
    for (int step = 0; step < rows; ++step) {
      const int turn = (backward ? rows - 1 - step : step) - I, K = turn < 0 ? turn + rows : turn;
      use(load_symmetric(memory, I, K), K);
    }
  } else {
    int block = triangular(I);
#pragma unroll 1
    for (int K = 0; K <= I; ++K) use(load(memory, block + K), K);
    block += I;
#pragma unroll 1
    for (int K = I; K < rows; block += ++K) use(load<TRANSPOSED>(memory, block), K);
  }
}
