#include "Grouping/FusionGroup.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <set>

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

bool graft::hasStaticDenseTensors(LinalgOp op) {
  return op.hasPureTensorSemantics() &&
         llvm::all_of(op->getOperandTypes(), [](Type type) {
           auto tensor = dyn_cast<RankedTensorType>(type);
           return !tensor || (tensor.hasStaticShape() && !tensor.getEncoding());
         });
}

/// Whether `op` computes each element alone, and is harmless on any values.
static bool isPaddableElementwise(Operation *op) {
  auto linalgOp = dyn_cast_if_present<LinalgOp>(op);
  if (!linalgOp || op->getNumResults() != 1 ||
      linalgOp.getNumReductionLoops() != 0 || !hasStaticDenseTensors(linalgOp))
    return false;
  auto isPlain = [](AffineMap map) {
    return map.isProjectedPermutation(/*allowZeroInResults=*/true);
  };
  auto isHarmless = [](Operation &inner) {
    return isPure(&inner) && inner.getNumRegions() == 0 &&
           llvm::none_of(inner.getOperandTypes(), llvm::IsaPred<ShapedType>);
  };
  SmallVector<AffineMap> maps = linalgOp.getIndexingMapsArray();
  return maps.back().isPermutation() && llvm::all_of(maps, isPlain) &&
         llvm::all_of(*linalgOp.getBlock(), isHarmless);
}

/// Whether `use` can be served tile by tile without computing an element twice.
static bool continuesEpilogue(OpOperand &use, Block *block) {
  Operation *user = use.getOwner();
  return user->getBlock() == block && isPaddableElementwise(user) &&
         cast<LinalgOp>(user).getMatchingIndexingMap(&use).isPermutation();
}

/// The contraction and its transitive users, in order, up to the last point at
/// which the newest of them is the only one with uses still to come.
static SmallVector<Operation *> findEpilogue(Operation *contraction) {
  auto isBefore = [](Operation *a, Operation *b) {
    return a->isBeforeInBlock(b);
  };
  std::set<Operation *, decltype(isBefore)> pending = {contraction};
  SmallVector<Operation *> chain;
  size_t length = 0;
  while (!pending.empty()) {
    Operation *op = pending.extract(pending.begin()).value();
    chain.push_back(op);
    if (pending.empty())
      length = chain.size();
    if (op->use_empty() || !llvm::all_of(op->getUses(), [&](OpOperand &use) {
          return continuesEpilogue(use, op->getBlock());
        }))
      break;
    pending.insert(op->user_begin(), op->user_end());
  }
  chain.resize(length);
  return chain;
}

FusionGroup FusionGroup::around(LinalgOp contraction) {
  FusionGroup group;
  group.members.insert_range(findEpilogue(contraction));
  group.last = cast<LinalgOp>(group.members.back());

  auto isMember = [&](Operation *op) { return group.members.contains(op); };
  // The set grows meanwhile, so producers of producers join too.
  for (size_t i = 0; i < group.members.size(); ++i) {
    auto member = cast<LinalgOp>(group.members[i]);
    for (OpOperand &operand : member->getOpOperands()) {
      Operation *producer = operand.get().getDefiningOp();
      if ((member == contraction && member.isDpsInput(&operand)) ||
          !isPaddableElementwise(producer))
        continue;
      if (isa<linalg::FillOp, linalg::BroadcastOp>(producer) ||
          llvm::all_of(producer->getUsers(), isMember))
        group.members.insert(producer);
    }
  }
  return group;
}
