// Passes over stacks of float64 networks. matrices: (count, n, n). pairs: (count, size), the
// strict lower triangles row by row. Must match portable/dense.py.
#include "team.cuh"

struct Strides { long long matrix, row, column; };

// Unless noted, each kernel here gives a warp to each row of each matrix.
struct Row {
  long long matrix, at;  // `at` counts the rows of the whole stack
  int i;

  __device__ explicit Row(int rows) {
    at = (long long)blockIdx.x * warps() + warp(), matrix = at / rows, i = at - matrix * rows;
  }
};

extern "C" __global__ void row_products(const double* __restrict__ x, Strides xs,
                                        const double* __restrict__ y, Strides ys, long long count,
                                        int rows, int columns, double* out) {
  const Row row(rows);
  if (row.matrix >= count) return;
  x += row.matrix * xs.matrix + row.i * xs.row;
  y += row.matrix * ys.matrix + row.i * ys.row;
  double sum = 0;
#pragma unroll 4
  for (int j = lane(); j < columns; j += 32) sum += x[j * xs.column] * y[j * ys.column];
  sum = warp_sum(sum);
  if (lane() == 0) out[row.at] = sum;
}

// surveys: (3, count, n), of which the caller takes the maxima.
extern "C" __global__ void fold(const double* __restrict__ matrices, Strides strides,
                                long long count, int n, double* pairs, double* surveys) {
  const Row row(n);
  if (row.matrix >= count) return;
  const double* a = matrices + row.matrix * strides.matrix;
  double* x = pairs + row.matrix * first_pair(n) + first_pair(row.i);
  double most[3] = {0, -a[strides.row], a[strides.row]};
#pragma unroll 4
  for (int j = lane(); j < row.i; j += 32) {
    const double y = x[j] = a[row.i * strides.row + j * strides.column];
    if (y != a[j * strides.row + row.i * strides.column]) most[0] = 1;
    most[1] = max(most[1], -y), most[2] = max(most[2], y);
  }
  for (int k = 0; k < 3; ++k) {
    most[k] = warp_max(most[k]);
    if (lane() == 0) surveys[k * count * n + row.at] = most[k];
  }
}

extern "C" __global__ void unfold(const double* __restrict__ pairs, long long count, int n,
                                  double* matrices) {
  const Row row(n);
  if (row.matrix >= count) return;
  const double* x = pairs + row.matrix * first_pair(n);
#pragma unroll 4
  for (int j = lane(); j < n; j += 32)
    matrices[row.at * n + j] = row.i == j ? 0 : x[first_pair(max(row.i, j)) + min(row.i, j)];
}
