/* Calls ../matmul_relu.mlir from C:
 *
 *   graft-opt ../matmul_relu.mlir --config=cpu --emit=object -o matmul_relu.o
 *   cc main.c matmul_relu.o -I. -lm -o main && ./main
 */

#include "matmul_relu.h"

#include <stdio.h>

int main(void) {
  enum { rows = 2 };
  const float x[rows][3] = {{1, 2, 3}, {4, 5, 6}};
  const float w[3][2] = {{1, -1}, {1, -1}, {1, 1}};
  float y[rows][2];

  /* A dynamic extent follows its pointer, for the result too. */
  int status = matmul_relu(x[0], rows, w[0], y[0], rows);
  if (status != GRAFT_SUCCESS) {
    fprintf(stderr, "matmul_relu failed with status %d\n", status);
    return 1;
  }
  for (int row = 0; row < rows; ++row)
    printf("%g %g\n", y[row][0], y[row][1]);
  return 0;
}
