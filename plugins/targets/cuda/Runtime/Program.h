// What the CUDA runtime interprets: a module's functions, as one block of bytes
// that starts with a CudaProgram and holds no pointers.

#ifndef GRAFT_CUDA_RUNTIME_PROGRAM_H
#define GRAFT_CUDA_RUNTIME_PROGRAM_H

#include "graft/Backend/SizeNode.h"

/// `count` elements, at `offset` bytes from the start of the block.
struct CudaList {
  int64_t offset, count;
};

struct CudaProgram {
  /// The cubin may be empty. The PTX ends in a null.
  struct CudaList cubin, ptx;
  struct CudaList kernels, constants, functions;
};

struct CudaKernel {
  /// Ends in a null.
  struct CudaList name;
  /// The most that a launch of it asks for.
  int64_t dynamicSharedBytes;
};

/// `pattern`, `count` times.
struct CudaConstant {
  struct CudaList pattern;
  int64_t count;
  /// Unless this is negative, the pattern is at this entry of the table of
  /// weights, and not in the block.
  int64_t weight;
};

/// A member that is a size holds its position in `sizes`.
struct CudaFunction {
  /// Of SizeNode.
  struct CudaList sizes;
  /// The inputs that must not be negative.
  struct CudaList extents;
  struct CudaList requirements;
  /// Of CudaBuffer: the caller's buffers, and the temporaries.
  struct CudaList pointers, temporaries;
  int64_t numStorages;
  struct CudaList launches;
  int64_t maxArguments;
};

/// A call returns `status` if `size` is 0.
struct CudaRequirement {
  int64_t size, status;
};

struct CudaBuffer {
  /// An input, or a storage.
  int64_t place;
  int64_t size;
};

enum { CudaMaxTensorMaps = 4, CudaMaxRank = 5 };

/// Of CUtensorMapDataType.
enum { CudaFloat16 = 6, CudaBFloat16 = 9 };

/// Of the buffer that is a launch's `argument`, whose bytes are the size
/// `size`. The offset and the strides are in bytes, and the first dimension has
/// no stride. If the last extent is negative, it is all that the buffer holds.
struct CudaTensorMap {
  int64_t argument, size, offset, type, rank, swizzleBytes;
  int64_t extents[CudaMaxRank], strides[CudaMaxRank - 1], box[CudaMaxRank];
};

static inline int64_t getCudaExtent(const struct CudaTensorMap *map,
                                    int64_t dimension, int64_t bufferBytes) {
  return dimension == 0 || map->extents[dimension] >= 0
             ? map->extents[dimension]
             : bufferBytes / map->strides[dimension - 1];
}

struct CudaLaunch {
  int64_t kernel;
  /// The grid is of sizes, and the block of numbers.
  int64_t grid[3], block[3];
  int64_t dynamicSharedBytes;
  /// The kernel takes its arguments, and then its tensor maps.
  struct CudaList arguments, tensorMaps;
};

/// What the `index` of an argument counts. For CudaFromProgram, it is the
/// block's words.
enum CudaSource {
  CudaFromInput,
  CudaFromSize,
  CudaFromStorage,
  CudaFromConstant,
  CudaFromProgram,
};

struct CudaArgument {
  int64_t source, index;
};

/// The most blocks along x, and along y or z.
enum { CudaMaxColumns = INT32_MAX, CudaMaxRows = UINT16_MAX };

static inline bool fitsCudaGrid(const int64_t *grid) {
  return grid[0] <= CudaMaxColumns && grid[1] <= CudaMaxRows &&
         grid[2] <= CudaMaxRows;
}

#endif // GRAFT_CUDA_RUNTIME_PROGRAM_H
