// The simulated GPU: its memory, and the threads of a block.

#ifndef GRAFT_CUDA_SIMULATOR_MACHINE_H
#define GRAFT_CUDA_SIMULATOR_MACHINE_H

#include "mlir/IR/Location.h"
#include "llvm/Support/Memory.h"

#include <array>
#include <deque>
#include <functional>

namespace graft::sim {

class Block;
struct Thread;

using Dim3 = std::array<int64_t, 3>;

inline constexpr unsigned warpSize = 32;

/// Fills memory that nothing has written. It is a NaN in every type of float.
inline constexpr int poisonByte = 0xff;

/// Memory that a kernel may touch.
struct Region {
  std::string name;
  char *base = nullptr;
  uint64_t size = 0;
  bool isReadOnly = false;
};

/// Owns memory, which it keeps so far apart that a stray address is in none.
class Arena {
public:
  /// Gives an address that is aligned to a page. Reports its own error.
  llvm::FailureOr<char *> allocate(uint64_t size);

private:
  std::vector<llvm::sys::OwningMemoryBlock> mappings;
};

struct Access {
  uint64_t address;
  uint64_t length;
  uint64_t alignment;
  bool isWrite;
};

/// The operands and results of one call from a kernel into the simulator. Each
/// holds the bits of its value, extended with zeros.
struct Frame {
  std::array<uint64_t, 24> in;
  std::array<uint64_t, 8> out;
};

using Handler = std::function<void(Thread &)>;

/// A place at which a kernel calls into the simulator.
struct Site {
  std::string name;
  mlir::Location location;
  Handler handler;
};

/// What compiled code calls to run `site` on the current thread.
void enterSite(const Site *site, Frame *frame);

struct SharedVariable {
  std::string name;
  /// Zero for the dynamic shared memory, whose size the launch gives.
  uint64_t size;
  uint64_t alignment;
};

struct Kernel {
  /// Takes the bits of each argument.
  void (*entry)(const uint64_t *) = nullptr;
  /// Whether a thread can wait for another, and so needs a stack of its own.
  bool canWait = false;
  uint64_t localBytes = 0;
  /// Its positions in Program::shared.
  std::vector<unsigned> shared;
};

/// What all the kernels of one module have in common.
struct Program {
  std::deque<Site> sites;
  std::vector<SharedVariable> shared;
  std::vector<Region> globals;
};

/// One launch of a kernel.
struct Grid {
  const Program *program;
  const Kernel *kernel;
  std::string name;
  Dim3 size;
  Dim3 blockSize;
  uint64_t dynamicSharedBytes;
  bool isReversed;
  std::vector<uint64_t> arguments;
  /// For each argument, its buffer, or null.
  std::vector<const Region *> buffers;
};

/// An operation that threads perform together.
struct Collective {
  enum class Scope {
    Block,
    /// Every lane of a full warp, at one instruction.
    Warp,
    /// The lanes of a mask.
    Lanes
  };

  Scope scope;
  /// Sets every member's results. It gets a block's threads, or a warp's 32
  /// lanes with a null for each that takes no part.
  std::function<void(llvm::ArrayRef<Thread *>)> perform;
};

struct AsyncCopy {
  char *target;
  const char *source;
  uint64_t size;
  uint64_t sourceSize;
  /// How many groups its thread had committed before it.
  uint64_t group;
};

struct Thread {
  Block *block;
  Dim3 id;
  unsigned index;

  /// The call that it is in.
  const Site *site = nullptr;
  Frame *frame = nullptr;

  std::vector<AsyncCopy> copies;
  uint64_t committedGroups = 0;

  void *context = nullptr;
  const Collective *awaited = nullptr;
  uint32_t awaitedLanes = 0;
  bool hasExited = false;

  unsigned getLane() const { return index % warpSize; }
  uint64_t in(unsigned position) const { return frame->in[position]; }
  uint64_t &out(unsigned position = 0) const { return frame->out[position]; }

  /// Returns when all the members have arrived and have their results.
  void join(const Collective &collective, uint32_t lanes = ~0U);

  /// Ends the block with an error about this thread.
  [[noreturn]] void fail(const llvm::Twine &message);
  /// Fails with what is wrong with an access that was meant for `region`.
  [[noreturn]] void fail(const Access &access, const Region &region);
  /// Fails unless the access is sound in the region nearest to it.
  void check(const Access &access);
};

struct Fault {
  mlir::Location location;
  std::string message;
};

/// Runs blocks of one grid, one after another, on the calling thread.
class Block {
public:
  static llvm::FailureOr<std::unique_ptr<Block>> create(const Grid &grid);

  /// Runs the block at this position in the grid, where x varies fastest.
  std::optional<Fault> run(int64_t position);

  const Region &findNearestRegion(uint64_t address) const;

  const Grid &grid;
  Dim3 id = {};
  /// Parallel to Program::shared. Those of other kernels have no base.
  std::vector<Region> shared;
  /// What the block has printed.
  std::string output;

private:
  friend Thread;
  explicit Block(const Grid &grid) : grid(grid) {}

  void start(Thread &thread, unsigned stack);
  void resume(Thread &thread);
  void suspend();
  void runFiber();
  void runWarp(llvm::MutableArrayRef<Thread> warp);
  bool releaseLanes(llvm::MutableArrayRef<Thread> warp, Thread &leader);
  bool releaseBarrier();
  void setFault(const Thread &thread, const llvm::Twine &message);
  void setMissing(const Thread &waiting, const Thread &missing);

  Arena arena;
  Region stacks;
  uint64_t stackBytes = 0;
  std::vector<const Region *> regions;
  std::vector<Thread> threads;
  void *scheduler = nullptr;
  std::optional<Fault> fault;
};

/// As in "(1, 0, 0)".
std::string toString(const Dim3 &value);

/// Runs every block, and reports the error of the first that has one.
llvm::LogicalResult runGrid(const Grid &grid);

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_MACHINE_H
