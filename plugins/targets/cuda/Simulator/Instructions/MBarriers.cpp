// Barriers in shared memory, which count arrivals and bytes. Their state is
// kept beside that memory.

#include "Simulator/Translator.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace graft::sim;
using ptx::Space;

constexpr int64_t maxCount = (1 << 20) - 1;

/// Initialized or not.
static MBarrier &findSlot(Thread &thread, Space space, uint64_t address) {
  if (space == Space::Generic && address >> 32 != sharedWindow >> 32)
    thread.fail("expected an mbarrier in shared memory");
  thread.access({space, address, 8, 8, /*isWrite=*/true});
  return thread.findOwner(space, address).mbarriers[address & sharedOffsetMask];
}

MBarrier &graft::sim::findMBarrier(Thread &thread, Space space,
                                   uint64_t address) {
  MBarrier &barrier = findSlot(thread, space, address);
  if (!barrier.isValid)
    thread.fail(formatv("the mbarrier at offset {0} of block {1} is not "
                        "initialized",
                        address & sharedOffsetMask,
                        toString(thread.findOwner(space, address).id)));
  return barrier;
}

static void checkCount(Thread &thread, StringRef what, int64_t value,
                       int64_t least, int64_t most) {
  if (value < least || value > most)
    thread.fail(formatv("expected {0} to {1} {2} for this {3}, got {4}", least,
                        most, what, thread.site->name, value));
}

/// The frame has the address, the bytes to expect, and the arrivals. It gets
/// the phase.
static void arrive(Thread &thread, Space space, bool drops) {
  MBarrier &barrier = findMBarrier(thread, space, thread[0]);
  int64_t arrivals = thread[2];
  if (arrivals > barrier.pending)
    thread.fail(formatv("phase {0} of the mbarrier at offset {1} gets more "
                        "than the {2} arrivals that it expects",
                        barrier.phase, thread[0] & sharedOffsetMask,
                        barrier.expected));
  barrier.bytes += thread[1];
  checkCount(thread, "pending bytes", barrier.bytes, -maxCount, maxCount);
  barrier.pending -= arrivals;
  barrier.expected -= drops ? arrivals : 0;
  thread[0] = barrier.phase;
  barrier.update();
  ++thread.block->cluster->progress;
}

/// The frame has the address, and a phase or its parity. A test may be only a
/// glance, so the first that fails returns at once, and leaves copies in
/// flight. A later one waits.
static void test(Thread &thread, Space space) {
  MBarrier &barrier = findMBarrier(thread, space, thread[0]);
  uint64_t phase = barrier.phase;
  bool hasEnded = (phase ^ thread[1]) & 1;
  if (!hasEnded && thread.failedPolls++ != 0) {
    barrier.isAwaited = thread.isPolling = true;
    thread.waitFor(barrier.phase, phase, [&] {
      return formatv("phase {0} of the mbarrier at offset {1}, which lacks {2} "
                     "arrivals and {3} bytes",
                     phase, thread[0] & sharedOffsetMask, barrier.pending,
                     barrier.bytes)
          .str();
    });
    thread.isPolling = false;
    hasEnded = barrier.phase != phase;
  }
  if (hasEnded)
    thread.failedPolls = 0;
  thread[0] = hasEnded;
}

bool graft::sim::translateMBarrier(Translator &t) {
  if (t.name != "mbarrier")
    return false;
  t.getType();
  t.takeConsistency();
  Space space = t.takeSpace();
  StringRef kind = t.takeOneOf({"init", "inval", "arrive", "arrive_drop",
                                "expect_tx", "test_wait", "try_wait"});
  Value *zero = t.getConstant(0), *one = t.getConstant(1);
  if (kind == "init") {
    t.call(
        [=](Thread &thread) {
          int64_t count = thread[1];
          checkCount(thread, "arrivals", count, 1, maxCount);
          findSlot(thread, space, thread[0]) = {0, count, count,
                                                0, true,  false};
        },
        {t.readAddress(0, space), t.read(1, ptx::b32)});
  } else if (kind == "inval") {
    t.call(
        [=](Thread &thread) {
          findMBarrier(thread, space, thread[0]).isValid = false;
        },
        t.readAddress(0, space));
  } else if (kind == "expect_tx") {
    t.call([=](Thread &thread) { arrive(thread, space, /*drops=*/false); },
           {t.readAddress(0, space), t.read(1, ptx::b32), zero});
  } else if (kind.starts_with("arrive")) {
    t.take("noComplete");
    bool expects = t.take("expect_tx"), drops = kind == "arrive_drop";
    Value *number = t.getNumOperands() > 2 ? t.read(2, ptx::b32) : one;
    t.call([=](Thread &thread) { arrive(thread, space, drops); },
           {t.readAddress(1, space), expects ? number : zero,
            expects ? one : number});
    t.writeResults();
  } else if (kind.ends_with("wait") && space != Space::Cluster) {
    t.take("parity");
    t.callWaiting([=](Thread &thread) { test(thread, space); },
                  {t.readAddress(1, space), t.read(2, ptx::b64)});
    t.writeResults();
    // A limit of time may follow.
    t.skipOperands();
  } else {
    return false;
  }
  return true;
}
