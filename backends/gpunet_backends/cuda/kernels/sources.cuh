// The weights of a replicate, eight at a time. Must match portable/sources.py: weights.
//
// The macro SOURCE picks the type `Source`, and EXACT makes its values double. Every source has
//   prepare(replicate, q)            word q of what a replicate needs first: labels, or keys;
//   stage(shared)                    copies STAGED_BYTES of tables into shared memory;
//   eight(reader, i, j, out)         pairs (i, j) to (i, j + 7), for j < i a multiple of 8.
// lookups.py describes the tables, and cuda/sources.py fills in these structs.
#include "philox.cuh"
#include "ptx.cuh"

#if EXACT
typedef double Value;
#else
typedef float Value;
#endif

struct Reader {
  unsigned long long replicate;
  const unsigned* prepared;
  const char* staged;
};

struct __align__(16) Cubic {
  Value c[4];
  __device__ __forceinline__ Value operator()(Value t) const {
    return c[0] + t * (c[1] + t * (c[2] + t * c[3]));
  }
};

// Each lookup turns four words into weights. Bit 6 of each byte of `differ` picks the law.

// 32 KB, addressed as [law][sign][exponent][slot]. The 16 slots hold copies of each piece, and
// neighbouring lanes read different copies: with 8 copies no two share a bank.
struct Dyadic {
  const uint4* cubics;
  unsigned last_copy, piece_bits;  // the two parts of the slot, as masks
  static constexpr int STAGED_BYTES = 32768;

  __device__ __forceinline__ void stage(char* shared) const {
    const int threads = blockDim.x * blockDim.y;
    for (int at = threadIdx.y * blockDim.x + threadIdx.x; at < STAGED_BYTES / 16; at += threads)
      ((uint4*)shared)[at] = cubics[at / (last_copy + 1)];
  }

  __device__ __forceinline__ void operator()(const char* staged, const unsigned (&words)[4],
                                             unsigned differ, Value* out) const {
    const unsigned signs =  // a byte for each word
        spread_signs(__byte_perm(words[0], words[1], 0x73), __byte_perm(words[2], words[3], 0x73));
    const unsigned quarters = (differ & 0x40404040u) | (signs & 0x20202020u);
    const unsigned copy = (threadIdx.x & last_copy) * 16;
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      const float f = __int2float_rz(words[c] | 1);
      const unsigned base = __byte_perm(quarters, copy, 0x5504 + 16 * c);
      out[c] = Cubic(*(const Cubic*)(staged + (__float_as_uint(f) >> 15 & piece_bits | base)))(f);
    }
  }
};

struct Unstaged {
  static constexpr int STAGED_BYTES = 0;
  __device__ __forceinline__ void stage(char*) const {}
};

struct Binary : Unstaged {
  unsigned cuts[2];  // as words
  float values[2][2];

  __device__ __forceinline__ void operator()(const char*, const unsigned (&words)[4],
                                             unsigned differ, Value* out) const {
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      const float within = words[c] < cuts[0] ? values[0][0] : values[0][1];
      const float between = words[c] < cuts[1] ? values[1][0] : values[1][1];
      out[c] = differ >> 8 * c & 0x40 ? between : within;
    }
  }
};

struct Searched : Unstaged {
  const unsigned *guide, *starts;
  const Cubic* cubics;
  unsigned shift, steps;  // steps: whether every piece is constant

  __device__ __forceinline__ void operator()(const char*, const unsigned (&words)[4],
                                             unsigned differ, Value* out) const {
    unsigned key[4], low[4], high[4];
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      key[c] = words[c] >> 1 | (differ << (25 - 8 * c) & 0x80000000u);
      low[c] = __ldg(guide + (key[c] >> shift)), high[c] = __ldg(guide + (key[c] >> shift) + 1);
    }
#pragma unroll
    for (int c = 0; c < 4; ++c)
      while (low[c] < high[c]) {
        const unsigned middle = (low[c] + high[c] + 1) / 2;
        if (__ldg(starts + middle) <= key[c]) low[c] = middle;
        else high[c] = middle - 1;
      }
#pragma unroll
    for (int c = 0; c < 4; ++c)
      out[c] = steps ? __ldg(cubics[low[c]].c)
                     : Cubic(cubics[low[c]])(key[c] - __ldg(starts + low[c]));
  }
};

template <class Lookup>
struct Drawn {
  Lookup lookup;
  const unsigned *given, *cuts;  // given: four labels to a word
  unsigned cut_count;
  Stream stream, label_stream;
  static constexpr int STAGED_BYTES = Lookup::STAGED_BYTES;

  __device__ __forceinline__ void stage(char* shared) const { lookup.stage(shared); }

  __device__ __forceinline__ unsigned prepare(unsigned long long replicate, int q) const {
    unsigned labels = __ldg(given + q);
    const uint4 w = philox(label_stream, replicate, q);
    for (unsigned c = 0; c < cut_count; ++c) {
      const unsigned cut = __ldg(cuts + c);
      labels += (w.x >> 1 >= cut) + ((w.y >> 1 >= cut) << 8) + ((w.z >> 1 >= cut) << 16) +
                ((w.w >> 1 >= cut) << 24);
    }
    return labels;
  }

  __device__ __forceinline__ void eight(const Reader& reader, unsigned i, unsigned j,
                                        Value* out) const {
    const unsigned own = ((const unsigned char*)reader.prepared)[i] * 0x01010101u;
    const uint2 others = ((const uint2*)reader.prepared)[j / 8];
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const uint4 w = philox(stream, reader.replicate, (i + 1) * (i + 1) / 8 + j / 4 + h);
      const unsigned words[4] = {w.x, w.y, w.z, w.w};
      lookup(reader.staged, words, ((h ? others.y : others.x) ^ own) + 0x3F3F3F3Fu, out + 4 * h);
    }
  }
};

struct Shuffled : Unstaged {
  const Value* values;
  unsigned width, height, rounds;
  Stream stream;

  __device__ __forceinline__ unsigned prepare(unsigned long long replicate, int q) const {
    const uint4 w = philox(stream, replicate, q / 4);
    return q % 4 == 0 ? w.x : q % 4 == 1 ? w.y : q % 4 == 2 ? w.z : w.w;
  }

  static __device__ __forceinline__ unsigned shifted(unsigned at, unsigned line, unsigned key,
                                                     unsigned size) {
    const unsigned mixed = line * 0x9E3779B1u + key;
    at += __umulhi((mixed ^ mixed >> 15) * 0x85EBCA77u, size);
    return min(at, at - size);
  }

  __device__ __forceinline__ void eight(const Reader& reader, unsigned i, unsigned j,
                                        Value* out) const {
    const bool long_row = 2 * i > width;
    unsigned x[8], y[8];
#pragma unroll
    for (int c = 0; c < 8; ++c) {
      const unsigned column = min(j + c, i - 1);  // the caller drops what lies past the diagonal
      x[c] = long_row ? column : width - 1 - column;
      y[c] = (long_row ? i : width - i) - (width + 1) / 2;
    }
    for (unsigned r = 0; r < rounds; ++r) {
      const uint2 keys = ((const uint2*)reader.prepared)[r];
#pragma unroll
      for (int c = 0; c < 8; ++c) {
        x[c] = shifted(x[c], y[c], keys.x, width);
        y[c] = shifted(y[c], x[c], keys.y, height);
      }
    }
#pragma unroll
    for (int c = 0; c < 8; ++c) out[c] = __ldg(values + y[c] * width + x[c]);
  }
};

#if SOURCE == 0
typedef Drawn<Dyadic> Source;
#elif SOURCE == 1
typedef Drawn<Binary> Source;
#elif SOURCE == 2
typedef Drawn<Searched> Source;
#elif SOURCE == 3
typedef Shuffled Source;
#elif SOURCE == 4 || SOURCE == 5
#include "varied.cuh"
#if SOURCE == 4
typedef Varied Source;
#else
#include "scaled.cuh"
typedef Scaled Source;
#endif
#else
// Replicates that another kernel has written as blocks. Only resident.cuh takes these.
#define SOURCE_IS_STORED
struct Source : Unstaged {
  const char* blocks;
};
#endif
