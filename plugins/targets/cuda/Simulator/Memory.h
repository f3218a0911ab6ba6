// The simulated GPU's addresses.
//
// The high bits of an address number a region, which lies in the middle of
// what its number spans. So a stray address is in no region, and still tells
// which one was meant.
//
//   generic and global   region << 40 | offset
//   local                region << 22 | offset
//   shared               block << 27 | region << 20 | offset
//
// The low 18 bits of a shared address are as on a GPU, since swizzles and
// matrix descriptors depend on them. Its block is 0 for a thread's own, and
// otherwise one more than the rank in the cluster.

#ifndef GRAFT_CUDA_SIMULATOR_MEMORY_H
#define GRAFT_CUDA_SIMULATOR_MEMORY_H

#include "Simulator/Ptx.h"

#include "llvm/Support/Memory.h"

namespace graft::sim {

/// Fills memory that nothing has written. It is a NaN in every type of float.
inline constexpr int poisonByte = 0xff;

inline constexpr unsigned globalShift = 40, localShift = 22, sharedShift = 20,
                          blockShift = 27;
inline constexpr uint64_t maxGlobalRegions = 1 << 20,
                          maxSharedRegions = 1 << (blockShift - sharedShift),
                          sharedOffsetMask = (1 << 18) - 1;

constexpr uint64_t getRegionStart(uint64_t number, unsigned shift) {
  return number << shift | uint64_t(1) << (shift - 1);
}

/// What `cvta` adds to make a generic address.
inline constexpr uint64_t sharedWindow = uint64_t(1) << globalShift,
                          localWindow = uint64_t(2) << globalShift;
inline constexpr unsigned parameterRegion = 3;
inline constexpr uint64_t maxParameterBytes = 32764;

/// Memory that a kernel may touch. Translated code reads these fields.
struct Region {
  uint64_t start, size, writableSize;
  char *data;
  /// Null if there is no such region.
  const char *name;
};

struct Access {
  ptx::Space space;
  uint64_t address, length, alignment;
  bool isWrite;
};

/// Zeros that take no memory until they are touched.
llvm::Expected<llvm::sys::OwningMemoryBlock> mapZeros(uint64_t size);

class GlobalMemory {
public:
  static llvm::Expected<std::unique_ptr<GlobalMemory>> create();

  /// Fills it with poison. `name` is what messages call it.
  llvm::Expected<Region &> allocate(const llvm::Twine &name, uint64_t size,
                                    bool isReadOnly = false);

  Region *getRegions() const { return static_cast<Region *>(table.base()); }
  const Region &find(uint64_t address) const {
    return getRegions()[(address >> globalShift) % maxGlobalRegions];
  }

private:
  llvm::sys::OwningMemoryBlock table;
  std::vector<llvm::sys::OwningMemoryBlock> mappings;
  std::deque<std::string> names;
};

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_MEMORY_H
