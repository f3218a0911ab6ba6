// Schedules a cluster's threads. Each runs alone until it waits or exits, and a
// warp goes on to its next barrier before another starts, so that a missing
// barrier changes the numbers. Asynchronous work ends only when no thread can
// go on without it.

#include "Simulator/Machine.h"

#include "llvm/Support/FormatVariadic.h"

// Boost's `fiber` class ends an unfinished fiber with an exception. This is the
// switch beneath it, which lets a cluster that has failed simply be left.
#include <boost/context/detail/fcontext.hpp>

using namespace llvm;
using namespace graft::sim;
namespace fibers = boost::context::detail;

void graft::sim::enterSite(Thread *thread, const Site *site, uint64_t *frame) {
  thread->site = site;
  thread->frame = frame;
  site->handler(*thread);
}

char *graft::sim::enterAccess(Thread *thread, const Site *site,
                              uint64_t address) {
  thread->site = site;
  Access access = site->access;
  access.address = address;
  char *data = thread->access(access);
  if (access.isWrite)
    thread->noteWrite(data, access.length);
  return data;
}

std::string graft::sim::toString(const Dim3 &value) {
  return formatv("({0}, {1}, {2})", value[0], value[1], value[2]);
}

static Dim3 delinearize(int64_t position, const Dim3 &size) {
  return {position % size[0], position / size[0] % size[1],
          position / size[0] / size[1]};
}

static Error createBlock(Block &block, const Grid &grid) {
  block.idInCluster = delinearize(block.rank, grid.kernel->clusterSize);
  block.threads.resize(product_of(grid.blockSize));
  block.warps.resize(divideCeil(block.threads.size(), warpSize));
  for (auto [index, warp] : enumerate(block.warps))
    warp.lanes = MutableArrayRef(block.threads)
                     .drop_front(index * warpSize)
                     .take_front(warpSize);
  for (auto [index, thread] : enumerate(block.threads)) {
    thread.block = &block;
    thread.warp = &block.warps[index / warpSize];
    thread.index = index;
    thread.id = delinearize(index, grid.blockSize);
  }

  uint64_t bytes = grid.kernel->shared.front().offset + grid.dynamicSharedBytes;
  if (Error error = mapZeros(bytes).moveInto(block.shared))
    return error;
  for (auto [number, variable] : enumerate(grid.kernel->shared)) {
    uint64_t size = &variable == &grid.kernel->shared.front()
                        ? grid.dynamicSharedBytes
                        : variable.size;
    block.regions[number] = {
        getRegionStart(number, sharedShift) + variable.offset, size, size,
        block.getShared() + variable.offset, variable.name.c_str()};
  }
  if (grid.kernel->usesAsyncProxy)
    block.writes.resize(divideCeil(bytes, 16));
  return Error::success();
}

Expected<std::unique_ptr<Cluster>> Cluster::create(const Grid &grid) {
  std::unique_ptr<Cluster> cluster(new Cluster(grid));
  int64_t count = product_of(grid.kernel->clusterSize);
  for (int64_t rank = 0; rank < count; ++rank) {
    Block &block = cluster->blocks.emplace_back();
    block.cluster = cluster.get();
    block.rank = rank;
    if (Error error = createBlock(block, grid))
      return error;
  }
  int64_t fibers =
      grid.kernel->canWait ? count * product_of(grid.blockSize) : 1;
  if (Error error =
          mapZeros(fibers * grid.kernel->stackBytes).moveInto(cluster->stacks))
    return error;
  return cluster;
}

/// Calls `visit` on each element, in the order of the grid.
static void forEachInOrder(const Grid &grid, auto &range, auto visit) {
  for (size_t i = 0, count = range.size(); i < count; ++i)
    visit(range[grid.isReversed ? count - 1 - i : i]);
}

void Cluster::exit(Thread &thread) {
  thread.hasExited = true;
  thread.localCount = 0;
  thread.copies.clear();
  --thread.block->liveThreads;
  ++progress;
  // The cluster's barrier counts only the threads that live.
  barrierArrivals -= thread.clusterArrivals > barrierPhase;
  if (barrierArrivals != 0)
    updateBarrier();
  if (thread.block->liveThreads != 0 || !grid.kernel->usesAsyncProxy)
    return;
  for (Thread &each : thread.block->threads) {
    for (const BulkStore &store : each.stores.pending) {
      each.site = store.site;
      if (store.source)
        each.fail("the block exits before a wait for this " + store.site->name +
                  ", which reads its shared memory");
      store.land();
    }
    each.stores.clear();
  }
}

void Cluster::updateBarrier() {
  uint64_t live = 0;
  for (const Block &block : blocks)
    live += block.liveThreads;
  if (barrierArrivals == live) {
    barrierArrivals = 0;
    ++barrierPhase;
  }
}

void Cluster::runFiber(Thread &thread) {
  auto runThread = [&](Thread &each) {
    grid.kernel->entry(&each, each.block->regions.data());
    exit(each);
  };
  if (grid.kernel->canWait)
    runThread(thread);
  else
    forEachInOrder(grid, thread.block->threads, runThread);
  suspend();
}

void Cluster::start(Thread &thread, unsigned stack) {
  uint64_t bytes = grid.kernel->stackBytes;
  thread.warp->runnable |= 1U << thread.getLane();
  thread.context = fibers::make_fcontext(
      static_cast<char *>(stacks.base()) + (stack + 1) * bytes, bytes,
      [](fibers::transfer_t from) {
        Thread &thread = *static_cast<Thread *>(from.data);
        thread.block->cluster->scheduler = from.fctx;
        thread.block->cluster->runFiber(thread);
      });
}

void Cluster::suspend() {
  scheduler = fibers::jump_fcontext(scheduler, nullptr).fctx;
}

const Thread *graft::sim::findMissingLane(const Thread &thread) {
  for (const Thread &lane : thread.warp->lanes)
    if (thread.awaitedLanes >> lane.getLane() & 1 &&
        (lane.awaitedLanes != thread.awaitedLanes ||
         (lane.site != thread.site &&
          (thread.needsSameSite || lane.site->name != thread.site->name))))
      return &lane;
  return nullptr;
}

void Thread::joinLanes(uint32_t mask, function_ref<void(Lanes)> perform) {
  if (!(mask >> getLane() & 1))
    fail(formatv("lane {0} is not in the mask {1:x8} of its {2}", getLane(),
                 mask, site->name));
  awaitedLanes = mask &= maskTrailingOnes<uint32_t>(warp->lanes.size());
  warp->joined |= 1U << getLane();
  if ((warp->joined & mask) == mask && !findMissingLane(*this)) {
    std::array<Thread *, warpSize> members = {};
    for (Thread &lane : warp->lanes) {
      if (mask >> lane.getLane() & 1) {
        members[lane.getLane()] = &lane;
        lane.awaitedLanes = 0;
      }
    }
    if (perform)
      perform(members);
    warp->joined &= ~mask;
    warp->runnable |= mask;
  }
  block->cluster->suspend();
}

void Thread::joinWarp(function_ref<void(Lanes)> perform) {
  if (warp->lanes.size() < warpSize)
    fail(formatv("expected a warp of 32 lanes for {0}, but the block leaves "
                 "this one {1}",
                 site->name, warp->lanes.size()));
  needsSameSite = true;
  joinLanes(~0U, perform);
  needsSameSite = false;
}

void Thread::waitFor(const uint64_t &counter, uint64_t seen,
                     function_ref<std::string()> describe) {
  seenCount = seen;
  awaitedCounter = &counter;
  describeWait = describe;
  block->cluster->suspend();
}

void Thread::waitUntilIdle() {
  block->cluster->isIdleAwaited = true;
  waitFor(block->cluster->idleTimes, block->cluster->idleTimes, {});
}

void Thread::fail(const Twine &message) {
  block->cluster->setFault(*this, message);
  block->cluster->suspend();
  llvm_unreachable("a cluster that has failed is not resumed");
}

void Cluster::setFault(const Thread &thread, const Twine &message) {
  if (!fault)
    fault.emplace(thread.site->place,
                  formatv("kernel '{0}', block {1}, thread {2}: {3}",
                          grid.kernel->source->name, toString(thread.block->id),
                          toString(thread.id), message.str()));
}

static void wake(Thread &thread) {
  thread.awaitedCounter = nullptr;
  thread.warp->runnable |= 1U << thread.getLane();
}

/// Gives each warp one turn. False if no thread could go on.
bool Cluster::runWarps() {
  if (grid.kernel->canWait)
    for (Block &block : blocks)
      for (Thread &thread : block.threads)
        if (thread.awaitedCounter && *thread.awaitedCounter != thread.seenCount)
          wake(thread);
  bool hasRun = false;
  forEachInOrder(grid, blocks, [&](Block &block) {
    forEachInOrder(grid, block.warps, [&](Warp &warp) {
      while (uint32_t turn = std::exchange(warp.runnable, 0)) {
        hasRun = true;
        forEachInOrder(grid, warp.lanes, [&](Thread &lane) {
          if (turn >> lane.getLane() & 1 && !fault)
            lane.context = fibers::jump_fcontext(lane.context, &lane).fctx;
        });
      }
    });
  });
  return hasRun;
}

/// Lands copies until the phase of an mbarrier ends, and says whether one did.
bool Cluster::landLoad(bool mustBeAwaited) {
  for (auto load = loads.begin(); load != loads.end();) {
    MBarrier &barrier = *load->barrier;
    if (mustBeAwaited && !barrier.isAwaited) {
      ++load;
      continue;
    }
    if (load->block->liveThreads == 0) {
      Thread issuer = *load->issuer;
      issuer.site = load->site;
      setFault(issuer, formatv("block {0} exits before this {1} has landed in "
                               "its shared memory",
                               toString(load->block->id), load->site->name));
      return true;
    }
    copy(load->bytes, load->target);
    barrier.bytes -= load->bytes.size();
    load = loads.erase(load);
    ++progress;
    if (barrier.update())
      return true;
  }
  return false;
}

/// Ends the least that may let a thread go on. False if nothing is left.
bool Cluster::unblock() {
  if (landLoad(/*mustBeAwaited=*/true))
    return true;
  if (std::exchange(isIdleAwaited, false)) {
    ++idleTimes;
    return true;
  }
  if (landLoad(/*mustBeAwaited=*/false))
    return true;

  // A thread whose test of an mbarrier times out may do something else.
  constexpr uint64_t patience = 16;
  fruitlessTimeouts = progress == progressAtTimeout ? fruitlessTimeouts + 1 : 0;
  progressAtTimeout = progress;
  bool hasWoken = false;
  for (Block &block : blocks) {
    if (block.liveThreads == 0 || fruitlessTimeouts == patience)
      continue;
    for (Thread &thread : block.threads) {
      if (thread.isPolling) {
        wake(thread);
        hasWoken = true;
      }
    }
  }
  return hasWoken;
}

void Cluster::reset(Block &block) {
  for (int axis = 0; axis < 3; ++axis)
    block.id[axis] =
        id[axis] * grid.kernel->clusterSize[axis] + block.idInCluster[axis];
  block.liveThreads = block.threads.size();
  std::memset(block.getShared(), poisonByte,
              grid.kernel->shared.front().offset + grid.dynamicSharedBytes);
  block.mbarriers.clear();
  fill(block.writes, Block::Write{});
  if (!grid.kernel->canWait)
    return start(block.threads.front(), 0);
  block.barriers = {};
  block.freeRegisters = 0;
  for (Warp &warp : block.warps)
    warp = {warp.lanes, 0, 0, grid.kernel->registers, {}, 0, 0};
  for (Thread &thread : block.threads) {
    thread.hasExited = false;
    thread.failedPolls = thread.clusterArrivals = thread.clusterWaits = 0;
    start(thread, block.rank * block.threads.size() + thread.index);
  }
}

std::optional<Fault> Cluster::run(int64_t position) {
  Dim3 counts = grid.size;
  for (auto [count, size] : zip_equal(counts, grid.kernel->clusterSize))
    count /= size;
  id = delinearize(position, counts);
  output.clear();
  barrierPhase = barrierArrivals = 0;
  for (Block &block : blocks)
    reset(block);
  while (!fault && (runWarps() || unblock()))
    ;
  if (!fault && any_of(blocks, std::mem_fn(&Block::liveThreads)))
    reportDeadlock();
  return fault;
}
