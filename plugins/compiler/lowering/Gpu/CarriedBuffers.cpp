#include "Gpu/CarriedBuffers.h"

#include "Gpu/Hoister.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;

namespace {

class BufferPinner {
public:
  explicit BufferPinner(Operation *op)
      : op(op), builder(op->getLoc(), op), hoister(op) {}

  LogicalResult run() {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      pinIterArgs(loop.getInitArgsMutable(), loop.getRegionIterArgs(),
                  loop.getBody()->getTerminator());
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      pinIterArgs(loop.getInitsMutable(), loop.getBeforeArguments(),
                  loop.getYieldOp());
    hoister.hoistAllocations();
    for (OpResult result : op->getResults())
      if (isa<BaseMemRefType>(result.getType()) && failed(pinResult(result)))
        return emitError(op->getLoc(), "cannot lower '")
               << op->getName()
               << "' for a GPU: expected results whose extents are known "
                  "before it runs";
    return success();
  }

private:
  /// A new buffer in front of the op, of the type and the extents that `like`
  /// has where the builder is. Null if those are not known so early.
  Value allocate(Value like) {
    auto type = cast<MemRefType>(like.getType());
    SmallVector<Value> sizes;
    for (int64_t dim : llvm::seq(type.getRank()))
      if (type.isDynamicDim(dim))
        sizes.push_back(
            hoister.hoistExtent(builder.createOrFold<memref::DimOp>(like, dim),
                                *builder.getBlock()));
    if (llvm::is_contained(sizes, nullptr))
      return nullptr;
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(op);
    Value buffer = memref::AllocOp::create(
        builder, MemRefType::get(type.getShape(), type.getElementType()),
        sizes);
    return builder.createOrFold<memref::CastOp>(type, buffer);
  }

  void copy(Value from, Value to) {
    auto type = cast<MemRefType>(from.getType());
    for (int64_t dim : llvm::seq(type.getRank())) {
      Value isSame = builder.createOrFold<arith::CmpIOp>(
          arith::CmpIPredicate::eq,
          builder.createOrFold<memref::DimOp>(from, dim),
          builder.createOrFold<memref::DimOp>(to, dim));
      if (!matchPattern(isSame, m_One()))
        cf::AssertOp::create(builder, isSame,
                             "expected a tensor to have the same extents in "
                             "every iteration and branch");
    }
    linalg::CopyOp::create(builder, from, to);
  }

  void pinIterArgs(MutableArrayRef<OpOperand> inits,
                   MutableArrayRef<BlockArgument> arguments, Operation *yield) {
    SmallVector<std::pair<Value, Value>> updates;
    for (auto [init, argument, next] :
         llvm::zip(inits, arguments, yield->getOpOperands())) {
      if (!isa<MemRefType>(argument.getType()))
        continue;
      if (next.get() == argument) {
        argument.replaceAllUsesWith(init.get());
        continue;
      }
      builder.setInsertionPoint(op);
      Value place = allocate(init.get()), pending = allocate(place);
      copy(init.get(), place);
      init.set(place);
      argument.replaceAllUsesWith(place);
      // One value may go on as another, so all are read before any is written.
      builder.setInsertionPoint(yield);
      copy(next.get(), pending);
      next.set(place);
      updates.emplace_back(pending, place);
    }
    for (auto [pending, place] : updates)
      copy(pending, place);
  }

  /// Replaces `result` with a buffer from outside the op.
  LogicalResult pinResult(OpResult result) {
    unsigned index = result.getResultNumber();
    auto type = dyn_cast<MemRefType>(result.getType());
    Value place;
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      place = loop.getInitArgs()[index];
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      place = hoister.hoist(loop.getConditionOp().getArgs()[index]);
      if (!place)
        return failure();
      loop.getAfterArguments()[index].replaceAllUsesWith(place);
      hoister.hoistAllocations();
    } else if (type && isa<scf::IfOp, scf::IndexSwitchOp>(op)) {
      for (Region &region : op->getRegions()) {
        OpOperand &yielded =
            region.front().getTerminator()->getOpOperand(index);
        builder.setInsertionPoint(yielded.getOwner());
        if (!place)
          place = allocate(yielded.get());
        if (!place)
          return failure();
        copy(yielded.get(), place);
        yielded.set(place);
      }
    }
    if (!type || !place)
      return failure();
    result.replaceAllUsesWith(place);
    return success();
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
  Hoister hoister;
};

} // namespace

LogicalResult graft::pinCarriedBuffers(Operation *op) {
  return BufferPinner(op).run();
}
