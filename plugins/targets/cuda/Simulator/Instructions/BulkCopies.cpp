// `cp.async.bulk`: the copies of the tensor memory accelerator, between global
// and shared memory.

#include "Simulator/TensorMap.h"
#include "Simulator/Translator.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace graft::sim;
using ptx::Space;

namespace {

/// What a copy's frame holds. The coordinates follow.
enum Slot { SharedAddress, GlobalAddress, Size, BarrierAddress, Mask, Start };

/// The parts of a copy that lie in global memory, by their offsets in shared
/// memory.
struct Layout {
  uint64_t size = 0, alignment = 16;
  std::vector<BulkStore::Piece> pieces;
};

} // namespace

static TensorMap readMap(Thread &thread, unsigned rank) {
  TensorMap map;
  std::memcpy(&map,
              thread.access({Space::Generic, thread[GlobalAddress], sizeof map,
                             64, /*isWrite=*/false}),
              sizeof map);
  if (map.mark != TensorMap::validMark)
    thread.fail("expected the address of a tensor map for this copy");
  if (map.rank != rank)
    thread.fail(formatv("expected a tensor map of rank {0} for this copy, got "
                        "one of {1}",
                        rank, map.rank));
  return map;
}

/// A box lies densely in shared memory, before the swizzle.
static Layout layOutBox(Thread &thread, unsigned rank, bool isStore) {
  TensorMap map = readMap(thread, rank);
  int64_t elementBytes = map.strides[0], rowBytes = map.box[0] * elementBytes;
  int64_t left = int32_t(thread[Start]) * elementBytes;
  if (left % 16 != 0)
    thread.fail(formatv("expected a box that starts at a multiple of 16 bytes "
                        "in its row, got {0}",
                        left));
  Layout layout{uint64_t(rowBytes), 128, {}};
  for (unsigned dim = 1; dim < rank; ++dim)
    layout.size *= map.box[dim];
  if (layout.size > sharedOffsetMask)
    return layout;

  uint64_t base = thread[SharedAddress];
  for (uint64_t offset = 0; offset < layout.size; offset += rowBytes) {
    uint64_t address = map.address, row = offset / rowBytes;
    bool isInside = true;
    for (unsigned dim = 1; dim < rank; row /= map.box[dim++]) {
      uint64_t index = int32_t(thread[Start + dim]) + row % map.box[dim];
      isInside &= index < map.extents[dim];
      address += index * map.strides[dim];
    }
    for (int64_t within = 0; isInside && within < rowBytes; within += 16) {
      int64_t size =
          std::min<int64_t>(16, map.extents[0] * elementBytes - left - within);
      if (left + within >= 0 && size > 0)
        layout.pieces.push_back(
            {thread.access({Space::Global, address + left + within,
                            uint64_t(size), 16, isStore}),
             swizzle(base + offset + within, map.swizzleBytes) - base,
             uint64_t(size)});
    }
  }
  return layout;
}

/// A rank of 0 is for a copy without a tensor map.
static Layout layOut(Thread &thread, unsigned rank, bool isStore) {
  if (rank != 0)
    return layOutBox(thread, rank, isStore);
  uint64_t size = thread[Size];
  if (size % 16 != 0)
    thread.fail("expected a multiple of 16 bytes for this copy, got " +
                Twine(size));
  char *data =
      thread.access({Space::Global, thread[GlobalAddress], size, 16, isStore});
  return {size, 16, {{data, 0, size}}};
}

/// With a mask, each block of it gets the bytes at the same offset, and so does
/// its mbarrier.
static void startLoad(Thread &thread, Space space, unsigned rank,
                      bool multicasts) {
  Layout layout = layOut(thread, rank, /*isStore=*/false);
  auto addTarget = [&](uint64_t address, uint64_t barrierAddress) {
    char *target = thread.access(
        {space, address, layout.size, layout.alignment, /*isWrite=*/true});
    Block &owner = thread.findOwner(space, address);
    if (&owner != &thread.findOwner(space, barrierAddress))
      thread.fail("expected the mbarrier of this copy in the block that it "
                  "writes to");
    std::vector<char> bytes(layout.size);
    for (const BulkStore::Piece &piece : layout.pieces)
      std::copy_n(piece.target, piece.size, &bytes[piece.offset]);
    std::memset(target, poisonByte, layout.size);
    if (!owner.writes.empty())
      std::fill_n(&owner.writes[(target - owner.getShared()) / 16],
                  layout.size / 16, Block::Write{});
    MBarrier &barrier = findMBarrier(thread, space, barrierAddress);
    owner.cluster->loads.push_back(
        {&thread, thread.site, &owner, target, std::move(bytes), &barrier});
  };
  if (!multicasts)
    return addTarget(thread[SharedAddress], thread[BarrierAddress]);
  for (uint64_t block = 0; block < 16; ++block) {
    auto move = [&](uint64_t address) {
      return address % (1 << blockShift) | (block + 1) << blockShift;
    };
    if (thread[Mask] >> block & 1)
      addTarget(move(thread[SharedAddress]), move(thread[BarrierAddress]));
  }
}

static void startStore(Thread &thread, unsigned rank) {
  Layout layout = layOut(thread, rank, /*isStore=*/true);
  const char *source = thread.access({Space::Shared, thread[SharedAddress],
                                      layout.size, layout.alignment, false});
  thread.checkProxyFence(source, layout.size);
  thread.stores.add({thread.site,
                     source,
                     {source, source + layout.size},
                     std::move(layout.pieces)});
}

/// A wait that is `onlyForReads` frees the source, and lands nothing.
static void finishStores(Thread &thread, uint64_t allowed, bool onlyForReads) {
  if (any_of(thread.stores.getDue(allowed), std::mem_fn(&BulkStore::source)))
    thread.waitUntilIdle();
  for (BulkStore &store : thread.stores.getDue(allowed)) {
    if (store.source &&
        !std::equal(store.bytes.begin(), store.bytes.end(), store.source)) {
      thread.site = store.site;
      thread.fail("the shared memory that this " + store.site->name +
                  " reads is overwritten before the wait for it");
    }
    store.source = nullptr;
    if (!onlyForReads)
      store.land();
  }
  if (!onlyForReads)
    thread.stores.dropDue(allowed);
}

static void translateTransfer(Translator &t) {
  unsigned rank = 0;
  if (t.take("tensor")) {
    t.take("tile");
    StringRef word = t.takeOneOf({"1d", "2d", "3d", "4d", "5d"});
    if (word.consumeInteger(10, rank))
      return t.refuse();
  }
  t.take("L2::cache_hint");
  Space to = t.takeSpace(), from = t.takeSpace();
  bool isStore = to == Space::Global, multicasts = t.take("multicast::cluster");
  if (!t.take(isStore ? "bulk_group" : "mbarrier::complete_tx::bytes") ||
      from != (isStore ? Space::Shared : Space::Global))
    return t.refuse();

  Values frame(Start, t.getConstant(0));
  unsigned next = 2;
  frame[SharedAddress] = t.readAddress(isStore, Space::Shared);
  frame[GlobalAddress] =
      t.readAddress(!isStore, rank ? Space::Generic : Space::Global);
  if (rank == 0)
    frame[Size] = t.read(next++, ptx::b32);
  if (!isStore)
    frame[BarrierAddress] = t.readAddress(next++, Space::Shared);
  if (multicasts)
    frame[Mask] = t.read(next, ptx::b16);
  if (rank != 0) {
    ArrayRef<ptx::Operand> parts = t.getParts(!isStore);
    if (parts.size() != 2 || parts[1].parts.size() != rank)
      return t.refuse();
    for (const ptx::Operand &coordinate : parts[1].parts)
      frame.push_back(t.read(coordinate, ptx::b32));
  }
  t.skipOperands();
  t.title = rank ? "cp.async.bulk.tensor" : "cp.async.bulk";
  t.kernel.usesAsyncProxy |= isStore;
  t.callWaiting(
      [=](Thread &thread) {
        isStore ? startStore(thread, rank)
                : startLoad(thread, to, rank, multicasts);
      },
      frame);
}

bool graft::sim::translateBulkCopy(Translator &t) {
  if (t.name != "cp" || !t.take("bulk") || !t.take("async"))
    return false;
  if (t.take("commit_group")) {
    t.call([](Thread &thread) { ++thread.stores.committed; });
  } else if (t.take("wait_group")) {
    t.callWaiting([allowed = t.getImmediate(0),
                   onlyForReads = t.take("read")](Thread &thread) {
      finishStores(thread, allowed, onlyForReads);
    });
  } else {
    translateTransfer(t);
  }
  return true;
}
