#include "Simulator/TensorMap.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace graft::sim;

Expected<TensorMap> TensorMap::encode(uint64_t address, unsigned elementBytes,
                                      ArrayRef<uint64_t> extents,
                                      ArrayRef<uint64_t> strides,
                                      ArrayRef<uint32_t> box,
                                      unsigned swizzleBytes) {
  std::string problem;
  auto require = [&](bool holds, StringRef expected, uint64_t value) {
    if (!holds && problem.empty())
      problem =
          formatv("expected {0} in a tensor map, got {1}", expected, value);
  };
  require(!extents.empty() && extents.size() <= maxRank, "a rank from 1 to 5",
          extents.size());
  if (!problem.empty())
    return createStringError(problem);
  require(address % 16 == 0, "an address that is a multiple of 16", address);
  for (uint64_t extent : extents)
    require(extent - 1 <= UINT32_MAX, "extents from 1 to 2^32", extent);
  for (uint64_t stride : strides)
    require(stride % 16 == 0 && stride >> 40 == 0,
            "strides that are multiples of 16 below 2^40", stride);
  for (uint32_t size : box)
    require(size - 1 < 256, "a box of sizes from 1 to 256", size);
  uint64_t rowBytes = uint64_t(box.front()) * elementBytes;
  require(rowBytes % 16 == 0, "a box whose rows have a multiple of 16 bytes",
          rowBytes);
  // The driver also takes shorter rows, but does not say how they then lie.
  require(swizzleBytes == 0 || rowBytes == swizzleBytes,
          "a box whose rows have as many bytes as the swizzle", rowBytes);
  if (!problem.empty())
    return createStringError(problem);

  TensorMap map;
  map.address = address;
  map.rank = extents.size();
  map.swizzleBytes = swizzleBytes;
  map.strides.front() = elementBytes;
  copy(extents, map.extents.begin());
  copy(strides, map.strides.begin() + 1);
  copy(box, map.box.begin());
  return map;
}
