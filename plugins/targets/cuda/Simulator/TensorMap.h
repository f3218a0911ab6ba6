// What the simulator keeps in the 128 opaque bytes of a CUtensorMap.

#ifndef GRAFT_CUDA_SIMULATOR_TENSORMAP_H
#define GRAFT_CUDA_SIMULATOR_TENSORMAP_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <array>

namespace graft::sim {

/// Of a tiled tensor that is not interleaved, and is zero outside its bounds.
/// Its dimensions go from the innermost out.
struct TensorMap {
  static constexpr uint64_t validMark = 0x70616d726f736e65;
  static constexpr unsigned maxRank = 5;

  /// Fails for what cuTensorMapEncodeTiled refuses. `strides` are in bytes, and
  /// leave out the first dimension's. `swizzleBytes` is 0, 32, 64 or 128.
  static llvm::Expected<TensorMap>
  encode(uint64_t address, unsigned elementBytes,
         llvm::ArrayRef<uint64_t> extents, llvm::ArrayRef<uint64_t> strides,
         llvm::ArrayRef<uint32_t> box, unsigned swizzleBytes);

  uint64_t address = 0;
  /// Callers clear a bit of this word, for the sake of some drivers.
  uint64_t unused = 0;
  uint64_t mark = validMark;
  std::array<uint64_t, maxRank> extents = {}, strides = {};
  std::array<uint16_t, maxRank> box = {};
  uint16_t rank = 0, swizzleBytes = 0;
  std::array<char, 10> padding = {};
};
static_assert(sizeof(TensorMap) == 128);

/// Within each span of 32, 64 or 128 bytes of shared memory, a swizzle permutes
/// the chunks of 16 by the number of their line of 128.
inline uint64_t swizzle(uint64_t address, unsigned spanBytes) {
  return spanBytes == 0 ? address : address ^ (address >> 3 & (spanBytes - 16));
}

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_TENSORMAP_H
