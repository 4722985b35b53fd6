// The instructions that CUDA C++ has no name for. All inline PTX is here, so that the tests'
// emulator can stand in for this one file.
#ifndef PTX_IS_EMULATED

// Turing lacks some products, and asynchronous copies. OLDEST_GPU does without them anywhere.
#define HAS_AMPERE (__CUDA_ARCH__ >= 800 && !OLDEST_GPU)

__device__ __forceinline__ void named_barrier(unsigned name, unsigned threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(name), "r"(threads) : "memory");
}

// Keeps the enclosing `if` a branch.
__device__ __forceinline__ void keep_branch() { asm volatile(""); }

// Stops the compiler from working these out again at each use.
__device__ __forceinline__ void keep_in_registers(unsigned& a, unsigned& b) {
  asm("" : "+r"(a), "+r"(b));
}

// The top bits of the two low bytes of `a` and then of `b`, each spread over a byte.
__device__ __forceinline__ unsigned spread_signs(unsigned a, unsigned b) {
  unsigned signs;
  asm("prmt.b32 %0, %1, %2, 0xDC98;" : "=r"(signs) : "r"(a), "r"(b));
  return signs;
}

// A cell is 8 x 8 float16, of which a lane has the two at row lane / 4, column 2 * (lane % 4).
// Loads four cells from shared memory. Lane 8q + r gives the address of row r of cell q.
template <bool TRANSPOSE>
__device__ __forceinline__ uint4 load_cells(unsigned address) {
  uint4 c;
  if (TRANSPOSE)
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(c.x), "=r"(c.y), "=r"(c.z), "=r"(c.w) : "r"(address));
  else
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(c.x), "=r"(c.y), "=r"(c.z), "=r"(c.w) : "r"(address));
  return c;
}

__device__ __forceinline__ unsigned transposed_cell(unsigned cell) {
  unsigned transposed;
  asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(transposed) : "r"(cell));
  return transposed;
}

// c (16 x 8) += a (16 x 16, as four cells column by column) times the transpose of [b0 b1].
__device__ __forceinline__ void mma(float* c, const unsigned (&a)[4], unsigned b0, unsigned b1) {
#if HAS_AMPERE
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
  for (int h = 0; h < 2; ++h)
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[2 * h]), "r"(a[2 * h + 1]), "r"(h ? b1 : b0));
#endif
}

#if HAS_AMPERE
// c (8 x 8) += a (8 x 4) times the transpose of b (8 x 4), in float64. A lane gives the entries at
// row lane / 4, column lane % 4, and has two of c as in a cell.
__device__ __forceinline__ void mma(double (&c)[2], double a, double b) {
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(c[0]), "+d"(c[1]) : "d"(a), "d"(b));
}
#endif

// Starts to copy 16 bytes into shared memory, or to write zeros there.
__device__ __forceinline__ void start_copy(char* to, const char* from, bool exists) {
#if HAS_AMPERE
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                   (unsigned)__cvta_generic_to_shared(to)), "l"(from), "r"(exists ? 16 : 0));
#else
  *(uint4*)to = exists ? __ldg((const uint4*)from) : uint4{};
#endif
}

// Makes a group of the copies that this thread has just started.
__device__ __forceinline__ void group_copies() {
#if HAS_AMPERE
  asm volatile("cp.async.commit_group;");
#endif
}

// Waits for all but the newest PENDING of this thread's groups.
template <int PENDING>
__device__ __forceinline__ void wait_for_copies() {
#if HAS_AMPERE
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

#endif
