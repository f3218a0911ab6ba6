#include "Lifetimes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace graft;
using bufferization::MaterializeInDestinationOp;

bool graft::isAssignableStructured(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured || !structured.hasPureTensorSemantics())
    return false;
  WalkResult search = structured.getBlock()->walk([](Operation *inner) {
    auto isTensor = llvm::IsaPred<TensorType>;
    return llvm::any_of(inner->getResultTypes(), isTensor) ||
                   (!isa<tensor::ExtractOp, tensor::DimOp>(inner) &&
                    llvm::any_of(inner->getOperandTypes(), isTensor))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return !search.wasInterrupted();
}

static bool isOutput(OpOperand &use, Block &block) {
  auto copy = dyn_cast<MaterializeInDestinationOp>(use.getOwner());
  auto argument = copy ? dyn_cast<BlockArgument>(copy.getDest()) : nullptr;
  auto type = argument ? dyn_cast<MemRefType>(argument.getType()) : nullptr;
  return type && copy->getBlock() == &block && copy.getRestrict() &&
         type.getLayout().isIdentity() &&
         type.getShape() == copy.getSource().getType().getShape() &&
         llvm::all_of(argument.getUsers(), [&](Operation *user) {
           return user == copy || isa<memref::DimOp>(user);
         });
}

namespace {

/// The time during which an op needs the buffers of its operands. Times are
/// positions in the block.
struct LiveRange {
  size_t position = 0;
  /// The last time at which they may be read: by the op itself, or through a
  /// result that aliases them.
  size_t lastRead = 0;
};

/// The uses of one tensor, as the one that comes last and all the others.
struct Uses {
  void add(OpOperand &use, LiveRange range) {
    if (!latest || range.position > latestRange.position) {
      latest = &use;
      std::swap(range, latestRange);
    }
    lastReadByOthers = std::max(lastReadByOthers, range.lastRead);
  }

  /// The latest use may overwrite the buffer if all other uses, and the views
  /// that they made, are dead strictly before it. So a second use by the same
  /// op forbids that. So does a use within a region, which may run again.
  bool mayOverwrite(Block &block) const {
    return latest && lastReadByOthers < latestRange.position &&
           latest->getOwner()->getBlock() == &block;
  }

  size_t getLastRead() const {
    return std::max(lastReadByOthers, latestRange.lastRead);
  }

  OpOperand *latest = nullptr;
  LiveRange latestRange;
  size_t lastReadByOthers = 0;
};

} // namespace

/// Whether a result of `op` may be a view of an operand. The ops that are ruled
/// out here take over a buffer only at its last use, and otherwise copy it.
static bool mayAliasOperands(Operation &op) {
  return !isAssignableStructured(&op) &&
         !isa<tensor::ConcatOp, tensor::InsertOp, tensor::InsertSliceOp>(op);
}

/// Goes backwards, so that the ranges of an op's users are known before its
/// own.
Lifetimes::Lifetimes(Block &block) {
  // The caller reads an output, and a memref's readers are not followed.
  constexpr size_t forever = std::numeric_limits<size_t>::max();
  DenseMap<Operation *, LiveRange> ranges;
  size_t position = block.getOperations().size();
  for (Operation &op : llvm::reverse(block)) {
    --position;
    LiveRange own{.position = position, .lastRead = position};
    for (Value result : op.getResults()) {
      if (!isa<TensorType>(result.getType())) {
        if (isa<BaseMemRefType>(result.getType()))
          own.lastRead = forever;
        continue;
      }
      Uses uses;
      for (OpOperand &use : result.getUses()) {
        if (isa<tensor::DimOp>(use.getOwner()))
          continue;
        LiveRange range =
            ranges.at(block.findAncestorOpInBlock(*use.getOwner()));
        if (isOutput(use, block)) {
          outputs[result] = &use;
          range.lastRead = forever;
        }
        uses.add(use, range);
      }
      if (uses.mayOverwrite(block))
        lastUses[result] = uses.latest;
      if (mayAliasOperands(op))
        own.lastRead = std::max(own.lastRead, uses.getLastRead());
    }
    ranges[&op] = own;
  }
}
