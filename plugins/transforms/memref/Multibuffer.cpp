#include "BufferUses.h"
#include "Retyping.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"

#include "Multibuffer.ops.inc"

using namespace mlir;
using namespace graft;

static bool isDeallocation(OpOperand &use) {
  return hasEffect<MemoryEffects::Free>(use.getOwner(), use.get());
}

/// Whether `use` sets every element of its buffer, and reads none.
static bool overwrites(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto copy = dyn_cast<memref::CopyOp>(user))
    return &use == &copy.getTargetMutable();
  if (auto op = dyn_cast<linalg::LinalgOp>(user))
    return op.isDpsInit(&use) && !isElementUsed(&use) &&
           op.getMatchingIndexingMap(&use).isPermutation();
  auto write = dyn_cast<vector::TransferWriteOp>(user);
  return write && !write.getMask() && !write.isMasked() &&
         write.getPermutationMap().isIdentity() &&
         llvm::all_of(write.getIndices(), isZeroInteger) &&
         write.getVectorType().getShape() == write.getShapedType().getShape();
}

/// The innermost loop around all the uses of `alloc`, but for its deallocation.
static Result<Operation *> findLoop(memref::AllocOp alloc,
                                    const Target &target) {
  Operation *loop = nullptr;
  for (OpOperand &use : alloc->getUses()) {
    if (isDeallocation(use))
      continue;
    Operation *user = use.getOwner();
    if (!loop)
      loop = user->getParentOfType<LoopLikeOpInterface>();
    while (loop && !loop->isProperAncestor(user))
      loop = loop->getParentOfType<LoopLikeOpInterface>();
    if (!loop || loop->isAncestor(alloc))
      return refuseUse(target, user,
                       "expected all uses in one loop that comes after the "
                       "allocation, got one outside");
  }
  if (!loop)
    return target.refuse("expected a buffer that a loop uses, got no use");
  if (!isa<scf::ForOp, affine::AffineForOp>(loop))
    return target.refuse("expected the uses in an 'scf.for' or 'affine.for', "
                         "got '")
           << loop->getName() << "'";
  return loop;
}

/// Whether one write of the whole buffer comes before each read.
static bool isOverwrittenFirst(memref::AllocOp alloc, const BufferUses &uses) {
  DominanceInfo dominance;
  return llvm::any_of(alloc->getUses(), [&](OpOperand &write) {
    return overwrites(write) && llvm::all_of(uses.reads, [&](OpOperand *read) {
             return read == &write || dominance.properlyDominates(
                                          write.getOwner(), read->getOwner(),
                                          /*enclosingOpOk=*/false);
           });
  });
}

/// Whether the first access in the body of `loop` is a read that it always
/// does.
static bool isReadFirst(Operation *loop, memref::AllocOp alloc,
                        const BufferUses &uses) {
  DenseSet<Value> names = {alloc};
  for (Operation *view : uses.views)
    names.insert(view->getResult(0));
  bool isRead = false;
  loop->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands()) {
      if (!names.contains(use.get()) || isPure(op))
        continue;
      isRead = op->getParentOp() == loop && !overwrites(use) &&
               hasEffect<MemoryEffects::Read>(op, use.get());
      return WalkResult::interrupt();
    }
    return WalkResult::advance();
  });
  return isRead;
}

/// The number of the current iteration of `loop`, modulo `factor`.
static Value buildTurn(OpBuilder &builder, Operation *loop, int64_t factor) {
  Location loc = loop->getLoc();
  SmallVector<OpFoldResult> values;
  if (auto plain = dyn_cast<scf::ForOp>(loop)) {
    for (Value value :
         {plain.getInductionVar(), plain.getLowerBound(), plain.getStep()}) {
      Type index = builder.getIndexType();
      if (value.getType() != index)
        value =
            plain.getUnsignedCmp()
                ? builder.createOrFold<arith::IndexCastUIOp>(loc, index, value)
                : builder.createOrFold<arith::IndexCastOp>(loc, index, value);
      values.push_back(value);
    }
  } else {
    auto bounded = cast<affine::AffineForOp>(loop);
    values = {bounded.getInductionVar(),
              bounded.getSingleLowerBound().value_or(builder.getIndexAttr(0)),
              builder.getIndexAttr(bounded.getStepAsInt())};
  }
  // Any start and step give a turn within range, so drop those that an affine
  // expression cannot hold.
  if (!llvm::isInt<63>(getConstantIntValue(values[1]).value_or(0)))
    values[1] = builder.getIndexAttr(0);
  if (getConstantIntValue(values[2]).value_or(1) < 1)
    values[2] = builder.getIndexAttr(1);
  AffineExpr lower, step;
  bindSymbols(builder.getContext(), lower, step);
  return affine::makeComposedAffineApply(
      builder, loc,
      (builder.getAffineDimExpr(0) - lower).floorDiv(step) % factor, values);
}

static Result<MemRefType> getStackedType(MemRefType type, int64_t factor,
                                         const Target &target) {
  int64_t numElements = factor;
  for (int64_t size : type.getShape())
    if (!ShapedType::isDynamic(size) &&
        llvm::MulOverflow(numElements, size, numElements))
      return target.refuse("expected a size that fits in 64 bits, got ")
             << factor << " times " << type;
  SmallVector<int64_t> shape = {factor};
  llvm::append_range(shape, type.getShape());
  return MemRefType(MemRefType::Builder(type).setShape(shape).setLayout({}));
}

Outcome ops::MultibufferOp::applyToOne(TransformRewriter &rewriter,
                                       memref::AllocOp alloc,
                                       ResultList &results, Target &target) {
  GRAFT_TRY(int64_t factor,
            target.readNamedInt("factor", IntRange::positive()));
  MemRefType type = alloc.getType();
  GRAFT_TRY(MemRefType stackedType, getStackedType(type, factor, target));
  GRAFT_TRY(Operation * loop, findLoop(alloc, target));

  SmallVector<int64_t> strides = stackedType.getStridesAndOffset().first;
  MemRefType copyType =
      MemRefType::Builder(type).setLayout(StridedLayoutAttr::get(
          getContext(), ShapedType::kDynamic, ArrayRef(strides).drop_front()));
  GRAFT_TRY(ViewTypes viewTypes, retypeViews(alloc, copyType, target));

  if (target.checksMeaning()) {
    BufferUses uses(alloc);
    if (getSkipAnalysis() ? isReadFirst(loop, alloc, uses)
                          : !isOverwrittenFirst(alloc, uses))
      return target.refuse("expected each iteration to overwrite the buffer "
                           "first, got one that may read what an earlier one "
                           "wrote");
  }

  Location loc = alloc.getLoc();
  auto stacked = memref::AllocOp::create(rewriter, loc, stackedType,
                                         alloc.getDynamicSizes(),
                                         alloc.getAlignmentAttr());
  stacked->setDiscardableAttrs(alloc->getDiscardableAttrDictionary());
  rewriter.setInsertionPointToStart(&loop->getRegion(0).front());
  OpFoldResult one = rewriter.getIndexAttr(1);
  SmallVector<OpFoldResult> offsets(strides.size(), rewriter.getIndexAttr(0));
  offsets.front() = buildTurn(rewriter, loop, factor);
  SmallVector<OpFoldResult> sizes = stacked.getMixedSizes();
  sizes.front() = one;
  Value copy = memref::SubViewOp::create(
      rewriter, loc, copyType, stacked, offsets, sizes,
      SmallVector<OpFoldResult>(strides.size(), one));

  rewriter.replaceUsesWithIf(alloc, stacked.getResult(), isDeallocation);
  rewriter.replaceOp(alloc, copy);
  for (auto &[view, viewType] : viewTypes)
    rewriter.modifyOpInPlace(view.getDefiningOp(),
                             [&] { view.setType(viewType); });
  results.push_back(stacked);
  return Outcome::success();
}
