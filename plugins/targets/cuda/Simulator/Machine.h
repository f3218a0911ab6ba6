// The simulated GPU's threads, and the warps, blocks and clusters that they
// form.

#ifndef GRAFT_CUDA_SIMULATOR_MACHINE_H
#define GRAFT_CUDA_SIMULATOR_MACHINE_H

#include "Simulator/Async.h"
#include "Simulator/Memory.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>

namespace graft::sim {

class Cluster;
struct Warp;

using Dim3 = std::array<int64_t, 3>;

/// As in "(1, 0, 0)".
std::string toString(const Dim3 &value);

inline constexpr unsigned warpSize = 32;

using Handler = std::function<void(Thread &)>;

/// A place at which a kernel calls into the simulator.
struct Site {
  llvm::StringRef name;
  Place place;
  Handler handler;
  /// Of a load or a store, which has no handler: all but the address.
  Access access = {};
};

/// What translated code calls. The first runs a handler, and the second gives
/// the bytes that a load or a store may touch.
void enterSite(Thread *thread, const Site *site, uint64_t *frame);
char *enterAccess(Thread *thread, const Site *site, uint64_t address);

struct SharedVariable {
  const ptx::Variable *source;
  std::string name;
  uint64_t offset, size;
};

struct Kernel {
  const ptx::Function *source = nullptr;
  /// Takes the regions of the block's shared memory.
  void (*entry)(Thread *, const Region *) = nullptr;
  /// Whether a thread can wait for another, and so needs a stack of its own.
  bool canWait = false;
  /// Whether `wgmma` or a bulk copy reads its shared memory.
  bool usesAsyncProxy = false;
  uint64_t stackBytes = 0;
  /// The offset and the size of each.
  std::vector<std::array<uint64_t, 2>> parameters;
  /// The first is the dynamic shared memory, whose size the launch gives.
  std::vector<SharedVariable> shared;
  Dim3 clusterSize = {1, 1, 1};
  /// What a thread has before any `setmaxnreg`; 0 if the kernel does not say.
  int64_t registers = 0;
};

/// One launch of a kernel.
struct Grid {
  const GlobalMemory *memory;
  const Kernel *kernel;
  Dim3 size, blockSize;
  uint64_t dynamicSharedBytes;
  bool isReversed;
};

/// A warp's lanes, with a null for each that takes no part in an operation.
using Lanes = llvm::ArrayRef<Thread *>;

struct Thread {
  unsigned getLane() const { return index % warpSize; }

  /// The operands of the call that it is in, and then its results. Each holds
  /// the bits of its value, extended with zeros.
  uint64_t &operator[](unsigned position) const { return frame[position]; }

  /// Waits for the lanes of `mask`, which may be at other instructions of this
  /// kind. One of them calls `perform`.
  void joinLanes(uint32_t mask, llvm::function_ref<void(Lanes)> perform = {});
  /// The same, for all 32 lanes at this very instruction.
  void joinWarp(llvm::function_ref<void(Lanes)> perform = {});
  /// Lets others run, until `counter` is not `seen`. `describe` continues
  /// "waits for".
  void waitFor(const uint64_t &counter, uint64_t seen,
               llvm::function_ref<std::string()> describe);
  /// Waits until no other thread can go on, which is as late as asynchronous
  /// work can end.
  void waitUntilIdle();

  /// Ends the cluster with an error about this thread.
  [[noreturn]] void fail(const llvm::Twine &message);

  /// Gives the bytes, or fails with what is wrong with the access.
  char *access(Access access);
  /// The block that has a shared address.
  Block &findOwner(ptx::Space space, uint64_t address);
  /// Notes an ordinary store, if it is to this block's shared memory.
  void noteWrite(const char *data, uint64_t length);
  /// Fails if the asynchronous proxy may not yet see such a store.
  void checkProxyFence(const char *data, uint64_t length);
  /// Gives the address of a new buffer in local memory.
  uint64_t pushLocal(uint64_t size);

  Block *block = nullptr;
  Warp *warp = nullptr;
  Dim3 id = {};
  unsigned index = 0;

  const Site *site = nullptr;
  uint64_t *frame = nullptr;
  void *context = nullptr;
  bool hasExited = false;

  /// The lanes or the counter that it waits for, and what that was.
  uint32_t awaitedLanes = 0;
  bool needsSameSite = false;
  const uint64_t *awaitedCounter = nullptr;
  uint64_t seenCount = 0;
  llvm::function_ref<std::string()> describeWait;
  /// Whether it waits at the barrier of the whole block.
  bool awaitsBlock = false;
  /// The tests of an mbarrier that have failed since one succeeded. Its wait at
  /// one may time out.
  unsigned failedPolls = 0;
  bool isPolling = false;

  struct Local {
    Region region;
    std::vector<char> bytes;
  };
  /// The first `localCount` are in use.
  std::vector<Local> locals;
  uint64_t localCount = 0;

  Groups<AsyncCopy> copies;
  Groups<BulkStore> stores;
  /// By its block's clock.
  uint64_t lastProxyFence = 0;
  /// The phases of the cluster's barrier that it has arrived at and waited for.
  uint64_t clusterArrivals = 0, clusterWaits = 0;
};

struct Warp {
  llvm::MutableArrayRef<Thread> lanes;
  /// The lanes that can go on, and those that wait for others.
  uint32_t runnable = 0, joined = 0;
  int64_t registers = 0;
  Groups<MatrixRead> products;
  /// The `wgmma.fence`s so far, and the groups of `products` that have ended.
  uint64_t fences = 0, retiredGroups = 0;
};

/// One of a block's 16.
struct NamedBarrier {
  uint64_t phase = 0, arrived = 0, expected = 0;
  /// The true predicates of this phase, and of the last.
  uint64_t votes = 0, result = 0;
  const Site *site = nullptr;
};

struct Block {
  char *getShared() const { return static_cast<char *>(shared.base()); }

  Cluster *cluster = nullptr;
  Dim3 id = {}, idInCluster = {};
  unsigned rank = 0, liveThreads = 0;
  std::vector<Thread> threads;
  std::vector<Warp> warps;

  llvm::sys::OwningMemoryBlock shared;
  std::array<Region, maxSharedRegions> regions = {};
  std::array<NamedBarrier, 16> barriers;
  /// By their offsets in shared memory.
  std::map<uint64_t, MBarrier> mbarriers;
  /// What `setmaxnreg` has released, for one lane of each warp.
  uint64_t freeRegisters = 0;

  struct Write {
    const Thread *thread;
    const Site *site;
    uint64_t time;
  };
  /// The last ordinary store to each 16 bytes of shared memory, if the kernel
  /// usesAsyncProxy. The clock counts them.
  std::vector<Write> writes;
  uint64_t clock = 0;
};

/// Runs clusters of one grid, one after another, on the calling thread.
class Cluster {
public:
  static llvm::Expected<std::unique_ptr<Cluster>> create(const Grid &grid);

  /// Runs the cluster at this position in the grid, where x varies fastest.
  std::optional<Fault> run(int64_t position);

  /// Ends the phase of the cluster's barrier, if no live thread is missing.
  void updateBarrier();

  const Grid &grid;
  Dim3 id = {};
  std::deque<Block> blocks;
  /// Bulk copies to shared memory that have not landed.
  std::deque<BulkLoad> loads;
  uint64_t barrierPhase = 0, barrierArrivals = 0;
  /// Counts what could end a wait. Threads that poll while it stands are stuck.
  uint64_t progress = 0;
  /// What its threads have printed.
  std::string output;

private:
  friend Thread;
  explicit Cluster(const Grid &grid) : grid(grid) {}

  void reset(Block &block);
  void start(Thread &thread, unsigned stack);
  void runFiber(Thread &thread);
  void exit(Thread &thread);
  void suspend();
  bool runWarps();
  bool landLoad(bool mustBeAwaited);
  bool unblock();
  void setFault(const Thread &thread, const llvm::Twine &message);
  void reportDeadlock();

  llvm::sys::OwningMemoryBlock stacks;
  void *scheduler = nullptr;
  uint64_t idleTimes = 0;
  bool isIdleAwaited = false;
  uint64_t progressAtTimeout = 0, fruitlessTimeouts = 0;
  std::optional<Fault> fault;
};

/// The first lane that `thread`, which has joined, still waits for.
const Thread *findMissingLane(const Thread &thread);

/// Runs every cluster, prints their output, and gives the error of the first
/// that has one. If the launch is long, it first tells `prepare` for how many
/// seconds, and that may replace the kernel's entry.
llvm::Error runGrid(const Grid &grid,
                    llvm::function_ref<llvm::Error(double)> prepare);

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_MACHINE_H
