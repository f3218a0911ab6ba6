#include "Passes.h"
#include "graft/Types.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTCHECKSIZES
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// The address space of a process, with five levels of page tables. It leaves
/// room in 63 bits to pad, widen and add up such sizes.
constexpr int maxBytesLog2 = 56;

/// Saturates. A dynamic extent counts as 1.
static uint64_t getLeastBytes(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return graft::getElementBytes(type);
  uint64_t bytes = getLeastBytes(shaped.getElementType());
  if (shaped.hasRank())
    for (int64_t extent : shaped.getShape())
      if (ShapedType::isStatic(extent))
        bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent);
  return bytes;
}

static LogicalResult checkSize(Type type, Location loc) {
  if (!isa<ShapedType>(type) || getLeastBytes(type) <= uint64_t{1}
                                                           << maxBytesLog2)
    return success();
  return emitError(loc) << type << " is too large for any memory; expected at "
                        << "most 2^" << maxBytesLog2 << " bytes";
}

static LogicalResult checkSizes(Operation *op) {
  if (auto global = dyn_cast<memref::GlobalOp>(op))
    return checkSize(global.getType(), op->getLoc());
  for (Type type : op->getResultTypes())
    if (failed(checkSize(type, op->getLoc())))
      return failure();
  for (Region &region : op->getRegions())
    for (BlockArgument argument : region.getArguments())
      if (failed(checkSize(argument.getType(), argument.getLoc())))
        return failure();
  return success();
}

namespace {

struct CheckSizes : graft::impl::GraftCheckSizesBase<CheckSizes> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (getOperation()
            .walk<WalkOrder::PreOrder>(
                [](Operation *op) { return WalkResult(checkSizes(op)); })
            .wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
