// Places the temporaries between kernels in one allocation.

#include "Memory/LastUse.h"
#include "Passes.h"
#include "graft/Backend/Calls.h"
#include "graft/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <map>
#include <set>

namespace graft {
#define GEN_PASS_DEF_GRAFTPLANARENA
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

constexpr int64_t alignment = 64;

/// Larger ones fail by themselves, and the sum of smaller ones cannot overflow.
constexpr uint64_t maxBufferBytes = uint64_t{1} << 36;

namespace {

/// A best-fit allocator of offsets.
class Arena {
public:
  int64_t allocate(int64_t size) {
    auto best = bySize.lower_bound({size, 0});
    if (best != bySize.end()) {
      auto [room, offset] = *best;
      removeGap(offset);
      if (room > size)
        addGap(offset + size, room - size);
      return offset;
    }
    int64_t offset = takeGapBefore(end);
    end = offset + size;
    return offset;
  }

  void release(int64_t offset, int64_t size) {
    int64_t last = offset + size;
    if (gaps.contains(last))
      last += removeGap(last);
    offset = takeGapBefore(offset);
    addGap(offset, last - offset);
  }

  int64_t getSize() const { return end; }

private:
  void addGap(int64_t offset, int64_t size) {
    gaps[offset] = size;
    bySize.emplace(size, offset);
  }

  /// Gives its size.
  int64_t removeGap(int64_t offset) {
    int64_t size = gaps.extract(offset).mapped();
    bySize.erase({size, offset});
    return size;
  }

  /// Removes the gap that ends at `offset`, if any, and gives its start.
  int64_t takeGapBefore(int64_t offset) {
    auto next = gaps.lower_bound(offset);
    if (next == gaps.begin())
      return offset;
    auto [start, size] = *std::prev(next);
    if (start + size != offset)
      return offset;
    removeGap(start);
    return start;
  }

  std::map<int64_t, int64_t> gaps;
  std::set<std::pair<int64_t, int64_t>> bySize;
  int64_t end = 0;
};

struct Temporary {
  memref::AllocOp alloc;
  int64_t size = 0, offset = 0;
};

} // namespace

/// The bytes to set aside for `alloc`; 0 if it cannot lie in an arena.
static int64_t getPlannedBytes(memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      type.getMemorySpace() || !type.getElementType().isIntOrIndexOrFloat() ||
      alloc.getAlignment().value_or(0) > alignment)
    return 0;
  uint64_t bytes = getElementBytes(type.getElementType());
  for (int64_t extent : type.getShape())
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent);
  return bytes <= maxBufferBytes ? llvm::alignTo(bytes, alignment) : 0;
}

/// Whether no loop of the function itself accesses `buffer`. LLVM vectorizes
/// such a loop only if it can tell its buffers apart.
static bool isOnlyForKernels(Value buffer, const SymbolTable &symbols) {
  SmallVector<Value> views = {buffer};
  while (!views.empty()) {
    for (Operation *user : views.pop_back_val().getUsers()) {
      if (auto view = dyn_cast<ViewLikeOpInterface>(user)) {
        views.push_back(view.getViewDest());
      } else if (auto call = dyn_cast<func::CallOp>(user)) {
        if (!symbols.lookup(call.getCallee())->hasAttr(kernelAttrName))
          return false;
      } else if (user->getBlock() != buffer.getParentBlock() ||
                 user->getNumRegions() != 0) {
        return false;
      }
    }
  }
  return true;
}

static void planArena(Block &body, const SymbolTable &symbols) {
  Arena arena;
  SmallVector<Temporary> temporaries;
  DenseMap<Operation *, SmallVector<size_t, 2>> endingAt;
  for (Operation &op : body) {
    auto alloc = dyn_cast<memref::AllocOp>(op);
    int64_t size = alloc ? getPlannedBytes(alloc) : 0;
    if (Operation *last = size != 0 && isOnlyForKernels(alloc, symbols)
                              ? findLastUse(alloc)
                              : nullptr) {
      endingAt[last].push_back(temporaries.size());
      temporaries.push_back({alloc, size, arena.allocate(size)});
    }
    for (size_t ended : endingAt.lookup(&op))
      arena.release(temporaries[ended].offset, temporaries[ended].size);
  }
  if (temporaries.size() < 2)
    return;

  IRRewriter rewriter(temporaries.front().alloc);
  Value whole = memref::AllocOp::create(
      rewriter, temporaries.front().alloc.getLoc(),
      MemRefType::get({arena.getSize()}, rewriter.getI8Type()),
      rewriter.getI64IntegerAttr(alignment));
  for (auto [alloc, size, offset] : temporaries) {
    rewriter.setInsertionPoint(alloc);
    Value start =
        arith::ConstantIndexOp::create(rewriter, alloc.getLoc(), offset);
    rewriter.replaceOpWithNewOp<memref::ViewOp>(alloc, alloc.getType(), whole,
                                                start, ValueRange());
  }
}

namespace {

struct PlanArena : graft::impl::GraftPlanArenaBase<PlanArena> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.getBody().hasOneBlock() &&
          !function->hasAttr(kernelAttrName))
        planArena(function.front(), symbols);
  }
};

} // namespace
