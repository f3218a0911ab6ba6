// Schedules a block's threads. Each runs alone until it waits or exits, and a
// warp goes on to its next barrier before another starts, so that a missing
// barrier changes the numbers.

#include "Simulator/Machine.h"

#include "llvm/Support/FormatVariadic.h"

// Boost's `fiber` class ends an unfinished fiber with an exception. This is the
// switch beneath it, which lets a block that has failed simply be left.
#include <boost/context/detail/fcontext.hpp>

using namespace llvm;
using namespace graft::sim;
namespace fibers = boost::context::detail;

static thread_local Thread *running;

void graft::sim::enterSite(const Site *site, Frame *frame) {
  Thread &thread = *running;
  thread.site = site;
  thread.frame = frame;
  site->handler(thread);
}

std::string graft::sim::toString(const Dim3 &value) {
  return formatv("({0}, {1}, {2})", value[0], value[1], value[2]);
}

static Dim3 delinearize(int64_t position, const Dim3 &size) {
  return {position % size[0], position / size[0] % size[1],
          position / size[0] / size[1]};
}

FailureOr<std::unique_ptr<Block>> Block::create(const Grid &grid) {
  std::unique_ptr<Block> block(new Block(grid));
  block->threads.resize(product_of(grid.blockSize));
  for (auto [index, thread] : enumerate(block->threads)) {
    thread.block = block.get();
    thread.index = index;
    thread.id = delinearize(index, grid.blockSize);
  }

  // An odd count of cache lines keeps the stacks' tops in different cache sets.
  block->stackBytes =
      alignTo(grid.kernel->localBytes, 4096) + (256 << 10) + 7 * 64;
  uint64_t bytes =
      block->stackBytes * (grid.kernel->canWait ? block->threads.size() : 1);
  FailureOr<char *> stacks = block->arena.allocate(bytes);
  if (failed(stacks))
    return failure();
  block->stacks = {"local memory", *stacks, bytes};

  // A variable is no better aligned than if all were packed, as on a GPU.
  block->shared.resize(grid.program->shared.size());
  uint64_t packed = 0;
  for (unsigned position : grid.kernel->shared) {
    const SharedVariable &variable = grid.program->shared[position];
    uint64_t size = variable.size ? variable.size : grid.dynamicSharedBytes;
    uint64_t offset = variable.size ? alignTo(packed, variable.alignment) : 0;
    FailureOr<char *> base = block->arena.allocate(offset + size);
    if (failed(base))
      return failure();
    block->shared[position] = {variable.name, *base + offset, size};
    block->regions.push_back(&block->shared[position]);
    packed = std::max(packed, offset + variable.size);
  }
  append_range(block->regions,
               make_filter_range(grid.buffers, std::identity()));
  append_range(block->regions, make_pointer_range(grid.program->globals));
  block->regions.push_back(&block->stacks);
  return block;
}

/// Calls `visit` on each position below `count`, in the order of the grid.
static void forEachInOrder(const Grid &grid, size_t count, auto visit) {
  for (size_t i = 0; i < count; ++i)
    visit(grid.isReversed ? count - 1 - i : i);
}

void Block::runFiber() {
  auto runThread = [&](size_t index) {
    running = &threads[index];
    running->copies.clear();
    grid.kernel->entry(grid.arguments.data());
    running->hasExited = true;
  };
  if (grid.kernel->canWait)
    runThread(running->index);
  else
    forEachInOrder(grid, threads.size(), runThread);
  suspend();
}

void Block::start(Thread &thread, unsigned stack) {
  thread.hasExited = false;
  thread.awaited = nullptr;
  thread.context =
      fibers::make_fcontext(stacks.base + (stack + 1) * stackBytes, stackBytes,
                            [](fibers::transfer_t from) {
                              running->block->scheduler = from.fctx;
                              running->block->runFiber();
                            });
}

void Block::resume(Thread &thread) {
  running = &thread;
  thread.context = fibers::jump_fcontext(thread.context, nullptr).fctx;
}

void Block::suspend() {
  scheduler = fibers::jump_fcontext(scheduler, nullptr).fctx;
}

void Thread::join(const Collective &collective, uint32_t lanes) {
  if (!(lanes >> getLane() & 1))
    fail(formatv("lane {0} is not in the mask {1:x8} of its {2}", getLane(),
                 lanes, site->name));
  awaited = &collective;
  awaitedLanes = lanes;
  block->suspend();
}

void Thread::fail(const Twine &message) {
  block->setFault(*this, message);
  block->suspend();
  llvm_unreachable("a block that has failed is not resumed");
}

void Block::setFault(const Thread &thread, const Twine &message) {
  if (!fault)
    fault = {thread.site->location,
             formatv("kernel '{0}', block {1}, thread {2}: {3}", grid.name,
                     toString(id), toString(thread.id), message.str())};
}

void Block::setMissing(const Thread &waiting, const Thread &missing) {
  std::string instead = "has exited";
  if (!missing.hasExited) {
    instead = (missing.site->name == waiting.site->name ? "waits at another "
                                                        : "waits at a ") +
              missing.site->name;
    if (auto place = dyn_cast<mlir::FileLineColLoc>(missing.site->location))
      instead += ", on line " + std::to_string(place.getLine());
  }
  bool isBarrier = waiting.awaited->scope == Collective::Scope::Block;
  setFault(waiting, formatv("not every {0} reaches this {1}: thread {2} "
                            "{3}",
                            isBarrier ? "thread" : "lane", waiting.site->name,
                            toString(missing.id), instead));
}

static bool waitsForLanes(const Thread &thread) {
  return thread.awaited && thread.awaited->scope != Collective::Scope::Block;
}

/// The first lane that `leader` still waits for. Lanes with a mask may meet at
/// different instructions of one kind.
static const Thread *findMissingLane(ArrayRef<Thread> warp,
                                     const Thread &leader) {
  for (const Thread &lane : warp) {
    if (!(leader.awaitedLanes >> lane.getLane() & 1))
      continue;
    if (!lane.awaited || lane.awaitedLanes != leader.awaitedLanes)
      return &lane;
    if (lane.site != leader.site &&
        (leader.awaited->scope == Collective::Scope::Warp ||
         lane.site->name != leader.site->name))
      return &lane;
  }
  return nullptr;
}

bool Block::releaseLanes(MutableArrayRef<Thread> warp, Thread &leader) {
  if (!waitsForLanes(leader) || findMissingLane(warp, leader))
    return false;
  const Collective &collective = *leader.awaited;
  if (collective.scope == Collective::Scope::Warp && warp.size() < warpSize) {
    setFault(leader, formatv("expected a warp of 32 lanes for {0}, but "
                             "the block leaves this one {1}",
                             leader.site->name, warp.size()));
    return false;
  }
  std::array<Thread *, warpSize> members = {};
  for (Thread &lane : warp) {
    if (leader.awaitedLanes >> lane.getLane() & 1) {
      members[lane.getLane()] = &lane;
      lane.awaited = nullptr;
    }
  }
  collective.perform(members);
  return true;
}

/// Runs until every lane has exited or waits for the block.
void Block::runWarp(MutableArrayRef<Thread> warp) {
  for (bool canGoOn = true; canGoOn && !fault;) {
    forEachInOrder(grid, warp.size(), [&](size_t lane) {
      if (!fault && !warp[lane].hasExited && !warp[lane].awaited)
        resume(warp[lane]);
    });
    canGoOn = false;
    for (Thread &lane : warp)
      canGoOn |= !fault && releaseLanes(warp, lane);
  }
  if (Thread *stuck = find_if(warp, waitsForLanes);
      !fault && stuck != warp.end())
    setMissing(*stuck, *findMissingLane(warp, *stuck));
}

/// Whether all the threads were at one barrier, and may go on.
bool Block::releaseBarrier() {
  auto leader = find_if(threads, [](Thread &t) { return t.awaited; });
  if (leader == threads.end())
    return false;
  for (Thread &thread : threads) {
    if (thread.hasExited || thread.site != leader->site) {
      setMissing(*leader, thread);
      return false;
    }
  }
  if (leader->awaited->perform)
    leader->awaited->perform(to_vector(make_pointer_range(threads)));
  for (Thread &thread : threads)
    thread.awaited = nullptr;
  return true;
}

std::optional<Fault> Block::run(int64_t position) {
  id = delinearize(position, grid.size);
  fault.reset();
  output.clear();
  for (unsigned variable : grid.kernel->shared)
    std::memset(shared[variable].base, poisonByte, shared[variable].size);

  if (!grid.kernel->canWait) {
    start(threads.front(), 0);
    resume(threads.front());
    return fault;
  }
  for (Thread &thread : threads)
    start(thread, thread.index);
  do {
    forEachInOrder(grid, divideCeil(threads.size(), warpSize),
                   [&](size_t warp) {
                     runWarp(MutableArrayRef(threads)
                                 .drop_front(warp * warpSize)
                                 .take_front(warpSize));
                   });
  } while (!fault && releaseBarrier());
  return fault;
}
