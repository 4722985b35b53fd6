// The common case of varied.cuh, with means in float: hard labels in a few groups, and either
// Bernoulli weights or at most two dyadic tables. Edges are exactly those that double gives.
//
// A replicate prepares its labels, and then rows of `places` floats: θ, and for each label g the
// products θⱼ B[g, label j]. If B is constant, one row of products serves every label.

struct Scaled {
  Varied varied;
  Drawn<Dyadic> noise;  // its cubics are null for Bernoulli weights
  float polynomial[3];  // for Bernoulli weights, its values at 0 and 1
  unsigned stride;      // from one label's row to the next: `places`, or 0
  static constexpr int STAGED_BYTES = Dyadic::STAGED_BYTES;

  __device__ __forceinline__ void stage(char* shared) const {
    if (noise.lookup.cubics) noise.stage(shared);
  }

  __device__ __forceinline__ unsigned prepare(unsigned long long replicate, int q) const {
    const unsigned places = varied.places;
    if (q < places / 4) return noise.prepare(replicate, q);
    const unsigned row = (q - places / 4) / places, i = (q - places / 4) % places;
    if (i >= varied.n) return 0;
    double value = varied.strength(replicate, i);
    if (row) {
      const unsigned label = stride ? noise.prepare(replicate, i / 4) >> i % 4 * 8 & 255 : 0;
      value *= __ldg(varied.blocks + (row - 1) * varied.groups + label);
    }
    return __float_as_uint(value);
  }

  // Bit c is whether pair (i, j + c) is an edge.
  __device__ __forceinline__ unsigned exact_edges(const Reader& reader, unsigned i, unsigned j) const {
    const unsigned char* labels = (const unsigned char*)reader.prepared;
    const double own = varied.strength(reader.replicate, i);
    unsigned edges = 0;
#pragma unroll 1
    for (unsigned k = j; k < min(j + 8, i); ++k) {
      const double tie = __ldg(varied.blocks + labels[i] * varied.groups + labels[k]);
      const unsigned word = Varied::word(noise.stream, reader.replicate, (i + 1) * (i + 1) / 8 * 4 + k);
      edges |= (tail_of(word) < own * (varied.strength(reader.replicate, k) * tie)) << k - j;
    }
    return edges;
  }

  // Means and tails are compared in units of a word, where float errs by less than 2^10.
  __device__ __forceinline__ void edges(const Reader& reader, unsigned i, unsigned j, float own,
                                        const float (&others)[8], float* out) const {
    float closest = 0x1p32f;
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const uint4 w = philox(noise.stream, reader.replicate, (i + 1) * (i + 1) / 8 + j / 4 + h);
      const unsigned words[4] = {w.x, w.y, w.z, w.w};
#pragma unroll
      for (int c = 0; c < 4; ++c) {
        const float excess = own * 0x1p32f * others[4 * h + c] - (float)~words[c];
        out[4 * h + c] = excess > 0 ? polynomial[1] : polynomial[0];
        closest = fminf(closest, fabsf(excess));
      }
    }
    if (closest > 0x1p11f) return;  // for all but one pair in a million
    const unsigned exact = exact_edges(reader, i, j);
#pragma unroll
    for (int c = 0; c < 8; ++c) out[c] = exact >> c & 1 ? polynomial[1] : polynomial[0];
  }

  __device__ __forceinline__ void eight(const Reader& reader, unsigned i, unsigned j,
                                        float* out) const {
    const unsigned char* labels = (const unsigned char*)reader.prepared;
    const float* rows = (const float*)(labels + varied.places);
    const float4* row = (const float4*)(rows + (varied.places + labels[i] * stride + j));
    const float4 a = row[0], b = row[1];
    const float own = rows[i], others[8] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
    if (varied.rule == Varied::BERNOULLI) return edges(reader, i, j, own, others, out);
    noise.eight(reader, i, j, out);
#pragma unroll
    for (int c = 0; c < 8; ++c) {
      const float mean = own * others[c];
      const float w = varied.rule == Varied::TIMES ? mean * out[c] : mean + out[c];
      out[c] = polynomial[0] + w * (polynomial[1] + w * polynomial[2]);
    }
  }
};
