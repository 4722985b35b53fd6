// The source of sources.cuh for any choice of tables, and for pairs with means of their own.
// Must match portable/sources.py: weights, with portable/nodes.py and portable/counts.py.
//
// A replicate prepares its labels, a byte for each of `places` nodes, and then rows of `places`
// doubles: none for tables alone; θ; or, with mixed membership, K rows of θπ and K rows of θBπ.
// Means stay in double, since rounding one could change a count. Branches on the source's fields
// go the same way for every thread.

// lookups.Searched in double, for any number of tables.
struct Precise {
  const unsigned *guide, *starts;
  const double* cubics;
  unsigned shift, steps;  // steps: whether every piece is constant

  __device__ __forceinline__ double operator()(unsigned table, unsigned word) const {
    const unsigned key = table << 31 | word >> 1;
    const unsigned* bracket = guide + (table << (31 - shift) | word >> 1 >> shift);
    unsigned low = __ldg(bracket), high = __ldg(bracket + 1);
    while (low < high) {
      const unsigned middle = (low + high + 1) / 2;
      if ((int)(key - __ldg(starts + middle)) >= 0) low = middle;
      else high = middle - 1;
    }
    const double* c = cubics + 4ll * low;
    if (steps) return __ldg(c);
    const double t = key - __ldg(starts + low);
    return __ldg(c) + t * (__ldg(c + 1) + t * (__ldg(c + 2) + t * __ldg(c + 3)));
  }
};

// Many tables would not fit in shared memory, so they are read through the cache.
struct AnyTables : Unstaged {
  Precise precise;
  const Cubic* dyadic;  // null unless the tables have that layout
  unsigned shift;

  __device__ __forceinline__ Value operator()(unsigned table, unsigned word) const {
    if (!dyadic) return precise(table, word);
    const float f = __int2float_rz(word | 1);
    const unsigned piece = (word >> 31 << 28 | __float_as_uint(f) & 0x0FFFFFFF) >> shift;
    return Cubic(dyadic[table << (29 - shift) | piece])(f);
  }
};

// The probability above a word.
__device__ __forceinline__ double tail_of(unsigned word) { return ((~word >> 1) + 0.5) * 0x1p-31; }

__device__ __noinline__ double poisson_count(double mean, unsigned word, Precise normal,
                                             const double* expansion) {
  if (mean <= 32) {
    double mass = exp(-mean), count = 0;
    for (double left = 1 - 0x1p-44 - tail_of(word) - mass; left > 0; left -= mass)
      mass = mass * mean / ++count;
    return count;
  }
  const double z = normal(0, word), root = sqrt(mean);
  double series = 0;
#pragma unroll 1
  for (int a = 4; a >= 0; --a) {
    double term = 0;
    for (int b = 6; b >= 0; --b) term = term * z + __ldg(expansion + 7 * a + b);
    series = series * (1 / root) + term;
  }
  return floor(mean + z * root + series);
}

struct Varied {
  enum Rule { TABLES_ALONE = -1, BERNOULLI, POISSON, TIMES, PLUS };
  Drawn<AnyTables> noise;
  const unsigned* choice;
  Precise strength_table, mixing;  // each has a null guide if it is not used
  const double *blocks, *strengths, *expansion;
  double polynomial[3];
  int rule, n, places, groups;
  Stream strength_stream;
  static constexpr int STAGED_BYTES = 0;

  __device__ __forceinline__ void stage(char*) const {}

  static __device__ __forceinline__ unsigned word(const Stream& stream,
                                                  unsigned long long replicate, unsigned at) {
    const uint4 w = philox(stream, replicate, at / 4);
    return at % 4 == 0 ? w.x : at % 4 == 1 ? w.y : at % 4 == 2 ? w.z : w.w;
  }

  __device__ __forceinline__ double strength(unsigned long long replicate, int i) const {
    return strength_table.guide ? strength_table(0, word(strength_stream, replicate, i))
                                : __ldg(strengths + i);
  }

  // Node i's entry in one of the prepared rows.
  __device__ __forceinline__ double factor(unsigned long long replicate, int row, int i) const {
    const double theta = strength(replicate, i);
    if (!mixing.guide) return theta;
    double top = -1e300, total = 0, part = 0;  // a softmax in one pass: sums are relative to top
#pragma unroll 1
    for (int g = 0; g < groups; ++g) {
      const double x = mixing(g, word(noise.label_stream, replicate, i * groups + g));
      const double lesser = exp(-fabs(x - top));
      const double kept = x > top ? lesser : 1, added = x > top ? 1 : lesser;
      const double tie = row < groups ? row == g : __ldg(blocks + (row - groups) * groups + g);
      top = max(top, x), total = total * kept + added, part = part * kept + added * tie;
    }
    return theta * (part / total);
  }

  __device__ __forceinline__ unsigned prepare(unsigned long long replicate, int q) const {
    if (q < places / 4) return noise.prepare(replicate, q);
    const int at = (q - places / 4) / 2, i = at % places;
    const long long bits = __double_as_longlong(i < n ? factor(replicate, at / places, i) : 0);
    return q % 2 ? bits >> 32 : bits;
  }

  // `ties` is the place of each pair's two labels in a K × K matrix.
  __device__ __forceinline__ void four_means(const double* rows, unsigned i, unsigned j,
                                             const unsigned (&ties)[4], double* means) const {
#pragma unroll
    for (int c = 0; c < 4; ++c)
      means[c] = mixing.guide ? 0 : rows[i] * (rows[j + c] * __ldg(blocks + ties[c]));
    if (!mixing.guide) return;
#pragma unroll 1
    for (int g = 0; g < groups; ++g)
#pragma unroll
      for (int c = 0; c < 4; ++c)
        means[c] += rows[g * places + i] * rows[(groups + g) * places + j + c];
  }

  __device__ __forceinline__ void four(const Reader& reader, unsigned i, unsigned j,
                                       Value* out) const {
    const unsigned char* labels = (const unsigned char*)reader.prepared;
    const uint4 drawn = philox(noise.stream, reader.replicate, (i + 1) * (i + 1) / 8 + j / 4);
    const unsigned words[4] = {drawn.x, drawn.y, drawn.z, drawn.w};
    unsigned ties[4];
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      ties[c] = labels[i] * groups + labels[j + c];
      if (rule != BERNOULLI && rule != POISSON)
        out[c] = noise.lookup(__ldg(choice + ties[c]), words[c]);
    }
    if (rule == TABLES_ALONE) return;
    double means[4];
    four_means((const double*)(labels + places), i, j, ties, means);
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      const double w = rule == BERNOULLI ? tail_of(words[c]) < means[c]
                       : rule == POISSON
                           ? poisson_count(means[c], words[c], noise.lookup.precise, expansion)
                       : rule == TIMES ? means[c] * out[c]
                                       : means[c] + out[c];
      out[c] = polynomial[0] + w * (polynomial[1] + w * polynomial[2]);
    }
  }

  __device__ __forceinline__ void eight(const Reader& reader, unsigned i, unsigned j,
                                        Value* out) const {
    four(reader, i, j, out);
    four(reader, i, j + 4, out + 4);
  }
};
