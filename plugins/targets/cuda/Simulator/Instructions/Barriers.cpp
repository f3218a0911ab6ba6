// The barriers of a warp, a block and a cluster, fences, and `setmaxnreg`.

#include "Simulator/Translator.h"

#include "llvm/Support/FormatVariadic.h"

#include <atomic>

using namespace llvm;
using namespace graft::sim;

namespace {

/// The frame has the barrier's number, its count of threads, and a vote.
struct Arrival {
  void operator()(Thread &thread) const;

  bool hasCount, waits, isAligned;
  /// How the votes are combined, if there are any.
  StringRef reduction;
};

} // namespace

void Arrival::operator()(Thread &thread) const {
  Block &block = *thread.block;
  uint64_t number = thread[0];
  uint64_t expected = hasCount ? thread[1] : block.threads.size(), weight = 1;
  if (number >= block.barriers.size())
    thread.fail("expected a barrier from 0 to 15, got " + Twine(number));
  if (hasCount) {
    if (expected == 0 || expected % warpSize != 0)
      thread.fail("expected a positive multiple of 32 threads for this "
                  "barrier, got " +
                  Twine(expected));
    // A warp arrives as one, and counts as full.
    thread.joinLanes(~0U);
    if (thread.getLane() == 0)
      weight += warpSize - thread.warp->lanes.size();
  }

  NamedBarrier &barrier = block.barriers[number];
  if (barrier.arrived == 0) {
    barrier.expected = expected;
    barrier.site = thread.site;
  } else if (barrier.expected != expected) {
    thread.fail(formatv("barrier {0} is for {1} threads here, and for {2} on "
                        "line {3}",
                        number, expected, barrier.expected,
                        barrier.site->place.line));
  }
  // One that the whole block must reach at one instruction never ends else.
  thread.awaitsBlock = !hasCount && isAligned;
  if (!thread.awaitsBlock || thread.site == barrier.site)
    barrier.arrived += weight;
  barrier.votes += thread[2];
  uint64_t phase = barrier.phase;
  if (barrier.arrived == expected) {
    barrier = {phase + 1, 0, 0, 0, barrier.votes, nullptr};
    ++block.cluster->progress;
  }
  if (!waits)
    return;
  thread.waitFor(barrier.phase, phase, [&] {
    return formatv("{0} more threads at barrier {1}",
                   barrier.expected - barrier.arrived, number)
        .str();
  });
  thread.awaitsBlock = false;
  thread[0] = reduction == "and"  ? barrier.result == expected
              : reduction == "or" ? barrier.result != 0
                                  : barrier.result;
}

static void translateBlockBarrier(Translator &t) {
  t.take("cta");
  StringRef kind = t.takeOneOf({"sync", "arrive", "red"});
  bool votes = kind == "red";
  Arrival arrival{t.getNumOperands() == (votes ? 4 : 2), kind != "arrive",
                  t.name == "bar" || t.take("aligned"),
                  votes ? t.takeOneOf({"popc", "and", "or"}) : ""};
  if (kind.empty() || (!arrival.waits && !arrival.hasCount))
    return t.refuse();
  t.title = "barrier";
  t.callWaiting(
      arrival,
      {t.read(votes, ptx::b32),
       arrival.hasCount ? t.read(votes + 1, ptx::b32) : t.getConstant(0),
       votes ? t.read(2 + arrival.hasCount, ptx::pred) : t.getConstant(0)});
  if (votes) {
    t.getType();
    t.writeResults();
  }
}

static void arriveInCluster(Thread &thread) {
  Cluster &cluster = *thread.block->cluster;
  if (thread.clusterArrivals != thread.clusterWaits)
    thread.fail("the thread arrives at the cluster's barrier twice, with no "
                "wait between");
  ++thread.clusterArrivals;
  ++cluster.barrierArrivals;
  ++cluster.progress;
  cluster.updateBarrier();
}

static void waitForCluster(Thread &thread) {
  Cluster &cluster = *thread.block->cluster;
  thread.waitFor(cluster.barrierPhase, thread.clusterWaits++,
                 [] { return std::string("the rest of the cluster"); });
}

/// A warp takes registers from its block's pool, or gives some to it.
static void setRegisters(Thread &thread, int64_t count, bool increases) {
  thread.joinWarp();
  Block &block = *thread.block;
  Warp &warp = *thread.warp;
  // Without a limit in the kernel's header, ptxas drops the instruction.
  if (thread.getLane() == 0 && warp.registers != 0) {
    int64_t more = count - warp.registers;
    if (increases ? more < 0 : more > 0)
      thread.fail(formatv("this {0} to {1} registers finds the thread with {2}",
                          thread.site->name, count, warp.registers));
    while (int64_t(block.freeRegisters) < more)
      thread.waitFor(block.freeRegisters, block.freeRegisters, [&] {
        return formatv("{0} more registers for each lane, of which the block "
                       "has released {1}",
                       more, block.freeRegisters)
            .str();
      });
    block.freeRegisters -= more;
    warp.registers = count;
    ++block.cluster->progress;
  }
  thread.joinWarp();
}

static void translateFence(Translator &t) {
  t.takeConsistency();
  if (!t.take("proxy")) {
    t.take("mbarrier_init");
    return t.call(
        [](Thread &) { std::atomic_thread_fence(std::memory_order_seq_cst); });
  }
  if (!t.take("async"))
    return t.refuse();
  if (t.takeSpace() != ptx::Space::Global)
    t.call([](Thread &thread) { thread.lastProxyFence = thread.block->clock; });
}

bool graft::sim::translateBarrier(Translator &t) {
  if (t.name == "bar" && t.take("warp") && t.take("sync")) {
    t.callWaiting([](Thread &thread) { thread.joinLanes(thread[0]); },
                  t.read(0, ptx::b32));
  } else if (t.name == "barrier" && t.take("cluster")) {
    t.take("aligned");
    t.takeConsistency();
    t.callWaiting(t.takeOneOf({"arrive", "wait"}) == "wait" ? waitForCluster
                                                            : arriveInCluster);
  } else if (t.name == "bar" || t.name == "barrier") {
    translateBlockBarrier(t);
  } else if (t.name == "fence" || t.name == "membar") {
    translateFence(t);
  } else if (t.name == "setmaxnreg" && t.take("sync") && t.take("aligned")) {
    t.getType();
    int64_t count = t.getImmediate(0);
    if (count < 24 || count > 256 || count % 8 != 0)
      t.refuse();
    bool increases = t.takeOneOf({"inc", "dec"}) == "inc";
    t.callWaiting(
        [=](Thread &thread) { setRegisters(thread, count, increases); });
  } else if (t.name == "griddepcontrol") {
    // Launches do not overlap here.
    t.takeOneOf({"wait", "launch_dependents"});
  } else if (t.name == "nanosleep") {
    t.read(0, t.getType());
  } else {
    return false;
  }
  return true;
}
