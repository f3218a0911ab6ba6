// Says who waits for what, when no thread of a cluster can go on.

#include "Simulator/Machine.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace graft::sim;

/// The first thread that does not come to the barrier or to the operation of a
/// warp at which `thread` waits, if it waits at one.
static const Thread *findMissing(const Thread &thread) {
  if (thread.awaitedLanes)
    return findMissingLane(thread);
  if (thread.awaitsBlock)
    for (const Thread &other : thread.block->threads)
      if (other.hasExited || other.site != thread.site)
        return &other;
  return nullptr;
}

static std::string describeMissing(const Thread &waiting,
                                   const Thread &missing) {
  std::string instead = "has exited";
  if (!missing.hasExited)
    instead =
        formatv("waits at {0} {1}, on line {2}",
                missing.site->name == waiting.site->name ? "another" : "a",
                missing.site->name, missing.site->place.line);
  return formatv("not every {0} reaches this {1}: thread {2} {3}",
                 waiting.awaitsBlock ? "thread" : "lane", waiting.site->name,
                 toString(missing.id), instead);
}

void Cluster::reportDeadlock() {
  std::vector<const Thread *> live;
  for (const Block &block : blocks)
    for (const Thread &thread : block.threads)
      if (!thread.hasExited)
        live.push_back(&thread);

  // Threads that have parted ways are the cause, unless those that are missing
  // are themselves stuck.
  for (bool wantsLanes : {true, false}) {
    for (const Thread *thread : live) {
      const Thread *missing = findMissing(*thread);
      if (missing && (thread->awaitedLanes != 0) == wantsLanes &&
          (missing->hasExited || missing->awaitedLanes || missing->awaitsBlock))
        return setFault(*thread, describeMissing(*thread, *missing));
    }
  }

  MapVector<std::tuple<const Block *, const Site *, const uint64_t *>,
            SmallVector<const Thread *>>
      groups;
  for (const Thread *thread : live)
    groups[{thread->block, thread->site, thread->awaitedCounter}].push_back(
        thread);
  std::string message = "deadlock; no thread can go on:";
  for (auto &[key, threads] : groups) {
    const Thread &first = *threads.front();
    message += formatv(
        "\n  block {0}, thread {1}{2}: the {3} on line {4} waits for {5}",
        toString(first.block->id), toString(first.id),
        threads.size() > 1 ? formatv(" and {0} more", threads.size() - 1).str()
                           : "",
        first.site->name, first.site->place.line,
        first.awaitedLanes ? "the rest of its warp" : first.describeWait());
  }
  setFault(*live.front(), message);
}
