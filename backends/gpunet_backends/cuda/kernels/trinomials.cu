// tables, products: (count, height, width), with room for the product. factors: (count, 3).
// One factor of portable/trinomials.py: multiply_trinomials.

extern "C" __global__ void multiply_trinomial(const double* tables, const double* factors,
                                              long long total, int height, int width,
                                              double* products) {
  const long long at = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= total) return;
  const long long row = at / width;
  const double* factor = factors + 3 * (row / height);
  products[at] = factor[0] * tables[at] + (at % width ? factor[1] * tables[at - 1] : 0) +
                 (row % height ? factor[2] * tables[at - width] : 0);
}
