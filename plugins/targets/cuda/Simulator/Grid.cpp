// Device memory, and the spreading of blocks over the cores.

#include "Simulator/Machine.h"
#include "graft/Report.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ThreadPool.h"

#include <chrono>
#include <map>

using namespace llvm;
using namespace graft::sim;

FailureOr<char *> Arena::allocate(uint64_t size) {
  constexpr uint64_t gap = 1 << 20;
  std::error_code error;
  sys::MemoryBlock mapping = sys::Memory::allocateMappedMemory(
      size + 2 * gap, nullptr, sys::Memory::MF_READ | sys::Memory::MF_WRITE,
      error);
  if (error)
    return reportError("the simulator cannot allocate " + Twine(size) +
                       " bytes: " + error.message());
  mappings.emplace_back(mapping);
  return static_cast<char *>(mapping.base()) + gap;
}

static int64_t getOffset(uint64_t address, const Region &region) {
  return address - reinterpret_cast<uint64_t>(region.base);
}

static bool isInside(const Access &access, const Region &region) {
  uint64_t offset = getOffset(access.address, region);
  return offset <= region.size && access.length <= region.size - offset;
}

const Region &Block::findNearestRegion(uint64_t address) const {
  return **std::ranges::min_element(regions, {}, [&](const Region *region) {
    int64_t offset = getOffset(address, *region);
    return std::max<int64_t>({0, -offset, offset + 1 - int64_t(region->size)});
  });
}

void Thread::check(const Access &access) {
  const Region &region = block->findNearestRegion(access.address);
  if (access.length != 0 &&
      (!isInside(access, region) || access.address % access.alignment != 0 ||
       (access.isWrite && region.isReadOnly)))
    fail(access, region);
}

void Thread::fail(const Access &access, const Region &region) {
  StringRef verb = access.isWrite ? "write" : "read";
  std::string what = formatv("{0} bytes at offset {1} of {2}", access.length,
                             getOffset(access.address, region), region.name);
  if (!isInside(access, region))
    fail(formatv("{0} out of bounds: {1}, which has {2} bytes", verb, what,
                 region.size));
  if (access.isWrite && region.isReadOnly)
    fail("write to read-only memory: " + what);
  fail(formatv("misaligned {0}: {1}; expected an address that is a multiple "
               "of {2}",
               verb, what, access.alignment));
}

namespace {

/// Hands out a grid's blocks in order. Every block before one that fails still
/// runs to its end, so the first error is the same on any number of cores.
class BlockQueue {
public:
  explicit BlockQueue(const Grid &grid)
      : count(product_of(grid.size)), end(count) {}

  bool isEmpty() const { return next >= end; }

  /// Returns false if no block was left.
  bool runNext(Block &block) {
    int64_t turn = next++;
    if (turn >= end)
      return false;
    std::optional<Fault> found =
        block.run(block.grid.isReversed ? count - 1 - turn : turn);
    if (!found && block.output.empty())
      return true;
    std::scoped_lock lock(mutex);
    outputs[turn] = block.output;
    if (found && turn < end) {
      end = turn + 1;
      fault = std::move(found);
    }
    return true;
  }

  LogicalResult report() {
    for (auto &[turn, text] : outputs)
      if (turn < end)
        outs() << text;
    outs().flush();
    return fault ? mlir::emitError(fault->location, fault->message) : success();
  }

private:
  const int64_t count;
  std::atomic<int64_t> next = 0;
  std::atomic<int64_t> end;
  std::mutex mutex;
  std::map<int64_t, std::string> outputs;
  std::optional<Fault> fault;
};

} // namespace

LogicalResult graft::sim::runGrid(const Grid &grid) {
  BlockQueue queue(grid);
  FailureOr<std::unique_ptr<Block>> first = Block::create(grid);
  if (failed(first))
    return failure();

  // A short launch stays on one core, where its blocks are strictly in order.
  using Clock = std::chrono::steady_clock;
  Clock::time_point limit = Clock::now() + std::chrono::milliseconds(20);
  while (Clock::now() < limit && queue.runNext(**first))
    ;
  if (queue.isEmpty())
    return queue.report();

  DefaultThreadPool pool;
  std::vector<std::unique_ptr<Block>> blocks;
  blocks.push_back(std::move(*first));
  while (blocks.size() < pool.getMaxConcurrency()) {
    FailureOr<std::unique_ptr<Block>> block = Block::create(grid);
    if (failed(block))
      return failure();
    blocks.push_back(std::move(*block));
  }
  for (Block &block : make_pointee_range(blocks))
    pool.async([&] {
      while (queue.runNext(block))
        ;
    });
  pool.wait();
  return queue.report();
}
