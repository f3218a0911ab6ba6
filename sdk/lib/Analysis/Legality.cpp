#include "graft/Analysis/Legality.h"
#include "graft/Analysis/Hazards.h"

#include "graft/Analysis/Combiners.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

bool graft::hasStaticProjectedAccesses(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured && !structured.hasDynamicShape() &&
         structured.hasOnlyProjectedPermutations();
}

Target::Ints graft::getStaticLoopExtents(TilingInterface op) {
  if (hasStaticProjectedAccesses(op))
    return cast<linalg::LinalgOp>(*op).getStaticLoopRanges();
  IRRewriter scratch(op);
  Rollback rollback(scratch);
  return llvm::map_to_vector(op.getIterationDomain(scratch), [](Range range) {
    return getConstantIntValue(range.size).value_or(ShapedType::kDynamic);
  });
}

/// The loops that `op` declares, but along which its pieces mean nothing.
static SmallVector<unsigned> getIndivisibleLoops(Operation *op) {
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op))
    return {static_cast<unsigned>(softmax.getDimension())};
  if (isa<linalg::WinogradFilterTransformOp>(op))
    return {1, 2};
  if (isa<linalg::WinogradInputTransformOp, linalg::WinogradOutputTransformOp>(
          op))
    return {0, 1};
  return {};
}

Outcome graft::requireSliceable(TilingInterface op, ArrayRef<LoopTiling> cuts,
                                const Target &target) {
  for (Type type : op->getOperandTypes())
    if (auto buffer = dyn_cast<MemRefType>(type); buffer && !buffer.isStrided())
      return target.refuse("expected buffers with strided layouts, got ")
             << type;
  if (!target.checksMeaning())
    return Outcome::success();

  for (unsigned loop : getIndivisibleLoops(op))
    if (!cuts[loop].isWhole())
      return target.refuse("expected loop " + Twine(loop) + " of '")
             << op->getName()
             << "' to stay whole, since its results need all of it";
  if (auto structured = dyn_cast<LinalgOp>(*op))
    return requireSliceableMaps(structured, cuts, target);
  return Outcome::success();
}

/// Whether pieces that differ along `loop` take disjoint slices along `index`.
static bool separates(AffineExpr index, unsigned loop, unsigned numLoops,
                      bool isBuffer, bool mayBeEmpty) {
  for (unsigned other : llvm::seq(numLoops))
    if (index.isFunctionOfDim(other) != (other == loop))
      return false;
  if (isa<AffineDimExpr>(index))
    return true;
  // A tensor's whole slice is written back. With a constant term it reaches
  // into the next one, and that of an empty piece has a negative size.
  return isIncreasingLinear(index) &&
         (isBuffer || (index.getKind() == AffineExprKind::Mul && !mayBeEmpty));
}

Outcome graft::requireDisjointWrites(TilingInterface op,
                                     ArrayRef<LoopTiling> cuts, bool mayBeEmpty,
                                     const Target &target) {
  if (!target.checksMeaning())
    return Outcome::success();
  auto structured = dyn_cast<LinalgOp>(*op);
  for (auto [loop, cut, kind] :
       llvm::enumerate(cuts, op.getLoopIteratorTypes())) {
    if (cut.isWhole())
      continue;
    if (kind != utils::IteratorType::parallel)
      return target.refuse("expected only parallel loops to be shared among "
                           "threads, got the reduction loop " +
                           Twine(loop));
    if (!structured)
      continue;
    for (OpOperand &init : structured.getDpsInitsMutable()) {
      AffineMap map = structured.getMatchingIndexingMap(&init);
      bool isBuffer = isa<MemRefType>(init.get().getType());
      if (llvm::none_of(map.getResults(), [&](AffineExpr index) {
            return separates(index, loop, cuts.size(), isBuffer, mayBeEmpty);
          }))
        return target.refuse("expected the tiles of loop " + Twine(loop) +
                             " to write disjoint slices, got the init map ")
               << AffineMapAttr::get(map);
    }
  }
  return Outcome::success();
}

Outcome graft::requireReadOnlyBody(LinalgOp op, const Target &target) {
  if (!target.checksMeaning())
    return Outcome::success();
  for (Operation &step : *op.getBlock()) {
    auto effects = getEffectsRecursively(&step);
    if (!effects || !llvm::all_of(*effects, [](const auto &effect) {
          return isa<MemoryEffects::Read>(effect.getEffect());
        }))
      return target.refuse("expected a reduction without side effects, since "
                           "its order changes, got '")
             << step.getName() << "'";
  }
  return Outcome::success();
}

/// Whether `loop` is a reduction that may have several iterations.
static bool carriesUpdates(LinalgOp op, unsigned loop) {
  if (op.getIteratorTypesArray()[loop] != utils::IteratorType::reduction)
    return false;
  int64_t extent = op.getStaticLoopRanges()[loop];
  return extent != 0 && extent != 1;
}

/// Whether the init at `index` ends the same in any order of the loops.
static bool endsAlike(LinalgOp op, unsigned index) {
  OpOperand *init = op.getDpsInitOperand(index);
  if (isa<MemRefType>(init->get().getType()) &&
      llvm::any_of(op.getDpsInputs(), [&](Value input) {
        return isa<MemRefType>(input.getType()) &&
               areTakenToOverlap(input, init->get());
      }))
    return false;
  if (isOrderIndependent(op, index))
    return true;
  // Every order ends with the last iteration of each loop, which overwrites.
  return !readsAccumulator(op, index) &&
         llvm::all_of(op.getMatchingIndexingMap(init).getResults(),
                      llvm::IsaPred<AffineDimExpr, AffineConstantExpr>);
}

Outcome graft::requireLegalLoopOrder(LinalgOp op, ArrayRef<int64_t> nest,
                                     const Target &target) {
  if (!target.checksMeaning() ||
      llvm::is_sorted(llvm::filter_to_vector(
          nest, [&](int64_t loop) { return carriesUpdates(op, loop); })))
    return Outcome::success();
  for (unsigned index : llvm::seq(op.getNumDpsInits()))
    if (!endsAlike(op, index))
      return target.refuse("expected the reduction loops to keep their order, "
                           "since init #" +
                           Twine(index) + " may depend on it");
  return requireReadOnlyBody(op, target);
}

Outcome graft::requirePermutation(ArrayRef<int64_t> list,
                                  const Target &target) {
  Target::Ints sorted(list);
  llvm::sort(sorted);
  if (llvm::equal(sorted, llvm::seq<int64_t>(list.size())))
    return Outcome::success();
  return target.refuse("expected the interchange to be a permutation, got [")
         << list << "]";
}
