// `cp.async`, by which a thread copies a few bytes to shared memory.

#include "Simulator/Translator.h"

using namespace llvm;
using namespace graft::sim;
using ptx::Space;

static void finishCopies(Thread &thread, uint64_t allowed) {
  for (const AsyncCopy &copy : thread.copies.getDue(allowed))
    std::fill_n(std::copy_n(copy.source, copy.sourceSize, copy.target),
                copy.size - copy.sourceSize, 0);
  thread.copies.dropDue(allowed);
}

/// The frame has the target, the source and the source's size.
static void startCopy(Thread &thread, uint64_t size) {
  uint64_t sourceSize = thread[2];
  if (sourceSize > size)
    thread.fail("expected a source size of at most " + Twine(size) +
                " bytes for this cp.async, got " + Twine(int32_t(sourceSize)));
  const char *source =
      sourceSize == 0 ? nullptr
                      : thread.access({Space::Global, thread[1], sourceSize,
                                       size, /*isWrite=*/false});
  char *target =
      thread.access({Space::Shared, thread[0], size, size, /*isWrite=*/true});
  std::memset(target, poisonByte, size);
  thread.copies.add({target, source, size, sourceSize});
}

bool graft::sim::translateCopy(Translator &t) {
  if (t.name != "cp" || !t.take("async"))
    return false;
  if (t.take("commit_group")) {
    t.call([](Thread &thread) { ++thread.copies.committed; });
  } else if (t.take("wait_all")) {
    t.call([](Thread &thread) {
      ++thread.copies.committed;
      finishCopies(thread, 0);
    });
  } else if (t.take("wait_group")) {
    t.call([allowed = t.getImmediate(0)](Thread &thread) {
      finishCopies(thread, allowed);
    });
  } else {
    bool hasPolicy = t.take("L2::cache_hint");
    t.takeConsistency();
    int64_t size = t.getImmediate(2);
    if (t.takeSpace() != Space::Shared || t.takeSpace() != Space::Global ||
        !is_contained({4, 8, 16}, size))
      return false;
    bool hasSourceSize = t.getNumOperands() > 3U + hasPolicy;
    // A predicate in its place says whether to ignore the source.
    bool isPredicate = hasSourceSize && t.isPredicate(t.getOperand(3));
    t.call(
        [=](Thread &thread) {
          if (isPredicate)
            thread[2] = thread[2] ? 0 : size;
          startCopy(thread, size);
        },
        {t.readAddress(0, Space::Shared), t.readAddress(1, Space::Global),
         t.read(hasSourceSize ? 3 : 2, ptx::b32)});
    t.skipOperands();
  }
  return true;
}
