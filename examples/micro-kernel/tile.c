// A micro-kernel: the sums of one tile of a product. Graft does all the rest.

#include <stdint.h>
#include <string.h>

// schedule.mlir has the same two numbers.
enum { Rows = 6, Columns = 16 };

typedef float Row __attribute__((vector_size(Columns * sizeof(float))));

void tile_6x16(int64_t depth, const float *left, int64_t rowStride,
               int64_t stepStride, const float *right, float *sums) {
  Row tile[Rows] = {0};
  for (int64_t k = 0; k < depth; ++k) {
    Row row;
    memcpy(&row, right + k * Columns, sizeof(row));
    for (int i = 0; i < Rows; ++i)
      tile[i] += left[i * rowStride + k * stepStride] * row;
  }
  memcpy(sums, tile, sizeof(tile));
}
