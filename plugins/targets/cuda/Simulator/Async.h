// Work that an instruction has started, and that ends later.
//
// A GPU may do such work at any time before the wait for it. So what it writes
// holds poison until then, and what it reads may not change until then.

#ifndef GRAFT_CUDA_SIMULATOR_ASYNC_H
#define GRAFT_CUDA_SIMULATOR_ASYNC_H

#include "Simulator/Ptx.h"

#include "llvm/ADT/ArrayRef.h"

#include <functional>

namespace graft::sim {

struct Block;
struct Site;
struct Thread;

/// Operations that are committed and awaited in groups.
template <typename Operation>
struct Groups {
  void add(Operation operation) {
    pending.push_back(std::move(operation));
    pending.back().group = committed;
  }

  /// How many groups must end for at most `allowed` to be left.
  uint64_t countDue(uint64_t allowed) const {
    return committed - std::min(committed, allowed);
  }
  /// Their operations.
  llvm::MutableArrayRef<Operation> getDue(uint64_t allowed) {
    return llvm::MutableArrayRef(pending).take_while(
        [&](const Operation &each) { return each.group < countDue(allowed); });
  }
  void dropDue(uint64_t allowed) {
    pending.erase(pending.begin(), pending.begin() + getDue(allowed).size());
  }

  void clear() {
    pending.clear();
    committed = 0;
  }

  std::vector<Operation> pending;
  uint64_t committed = 0;
};

/// Of `cp.async`, which fills what the source lacks with zeros.
struct AsyncCopy {
  char *target;
  const char *source;
  uint64_t size, sourceSize;
  uint64_t group = 0;
};

struct MBarrier {
  /// Ends the phase if it lacks nothing, and says whether it did.
  bool update() {
    if (pending != 0 || bytes != 0)
      return false;
    ++phase;
    pending = expected;
    isAwaited = false;
    return true;
  }

  uint64_t phase = 0;
  int64_t expected = 0, pending = 0, bytes = 0;
  bool isValid = false, isAwaited = false;
};

/// The mbarrier at an address, which must have been initialized.
MBarrier &findMBarrier(Thread &thread, ptx::Space space, uint64_t address);

struct BulkLoad {
  const Thread *issuer;
  const Site *site;
  Block *block;
  char *target;
  std::vector<char> bytes;
  MBarrier *barrier;
};

struct BulkStore {
  struct Piece {
    char *target;
    /// In `bytes`.
    uint64_t offset, size;
  };

  void land() const {
    for (const Piece &piece : pieces)
      std::copy_n(&bytes[piece.offset], piece.size, piece.target);
  }

  const Site *site;
  /// Null once a wait has allowed it to change.
  const char *source;
  /// What the source held when the copy began.
  std::vector<char> bytes;
  std::vector<Piece> pieces;
  uint64_t group = 0;
};

/// What one `wgmma` of a warp reads from shared memory.
struct MatrixRead {
  struct Chunk {
    const char *source;
    std::array<char, 16> bytes;
  };

  const Site *site;
  std::vector<Chunk> chunks;
  uint64_t group = 0;
};

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_ASYNC_H
