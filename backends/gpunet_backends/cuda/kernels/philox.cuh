// Philox4x32-10. Must match portable/philox.py.

// The round keys come from the host, so that each is an operand in constant memory.
struct Stream {
  unsigned keys[10][2];
  unsigned number;
};

// Words 4 * block to 4 * block + 3 of a replicate.
__device__ __forceinline__ uint4 philox(const Stream& stream, unsigned long long replicate,
                                        unsigned block) {
  uint4 c = make_uint4((unsigned)replicate, block, (unsigned)(replicate >> 32), stream.number);
#pragma unroll
  for (int r = 0; r < 10; ++r) {
    const unsigned long long a = 0xD2511F53ull * c.x, b = 0xCD9E8D57ull * c.z;
    c = make_uint4((unsigned)(b >> 32) ^ c.y ^ stream.keys[r][0], (unsigned)b,
                   (unsigned)(a >> 32) ^ c.w ^ stream.keys[r][1], (unsigned)a);
  }
  return c;
}
