#include "Rewriting/PaddedShapes.h"

#include "graft/Analysis/Bounds.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Options = linalg::LinalgPaddingOptions;

/// The operand dimensions whose index is `loop` and nothing more.
static SmallVector<std::pair<Value, unsigned>> getDimsOf(LinalgOp op,
                                                         unsigned loop) {
  SmallVector<std::pair<Value, unsigned>> dims;
  for (OpOperand &operand : op->getOpOperands())
    if (std::optional<unsigned> dim =
            op.getMatchingIndexingMap(&operand).getResultPosition(
                getAffineDimExpr(loop, op.getContext())))
      dims.emplace_back(operand.get(), *dim);
  return dims;
}

/// The extent of `loop` if any operand has it static.
static int64_t getStaticExtent(LinalgOp op, unsigned loop) {
  for (auto [operand, dim] : getDimsOf(op, loop))
    if (auto type = cast<ShapedType>(operand.getType());
        !type.isDynamicDim(dim))
      return type.getDimSize(dim);
  return ShapedType::kDynamic;
}

/// The tightest static bound of `loop` that an operand gives, if any does.
static std::optional<int64_t> findBound(LinalgOp op, unsigned loop,
                                        presburger::BoundType kind) {
  SmallVector<int64_t> bounds;
  for (auto [operand, dim] : getDimsOf(op, loop))
    if (std::optional<int64_t> bound = findConstantBound(kind, {operand, dim}))
      bounds.push_back(*bound);
  if (bounds.empty())
    return std::nullopt;
  return kind == presburger::BoundType::UB ? *llvm::min_element(bounds)
                                           : *llvm::max_element(bounds);
}

Result<PaddedLoops> graft::planLoops(LinalgOp op, const Options &options,
                                     bool roundsAtRunTime,
                                     const Target &target) {
  SmallVector<int64_t> multiples(op.getNumLoops());
  for (auto [loop, multiple] :
       llvm::zip_equal(options.paddingDimensions, *options.padToMultipleOf))
    multiples[loop] = multiple;

  PaddedLoops loops;
  for (auto [loop, multiple] : llvm::enumerate(multiples)) {
    int64_t &extent = loops.extents.emplace_back(getStaticExtent(op, loop));
    if (multiple == 0)
      continue;
    bool grows = multiple > 1;
    if (ShapedType::isStatic(extent)) {
      grows = extent % multiple != 0;
      extent = llvm::alignTo(extent, multiple);
    } else if (!roundsAtRunTime) {
      std::optional<int64_t> most =
          findBound(op, loop, presburger::BoundType::UB);
      if (!most)
        return target.refuse("expected a static upper bound for loop ")
               << loop << ", got none";
      extent = llvm::alignTo(std::max<int64_t>(*most, 1), multiple);
      grows = findBound(op, loop, presburger::BoundType::LB) != extent;
    }
    if (grows)
      loops.grown.push_back(loop);
  }
  return loops;
}

Result<SmallVector<bool>>
graft::planOperands(RewriterBase &rewriter, LinalgOp op,
                    const PaddedLoops &loops, bool roundsAtRunTime,
                    Options &options, const Target &target) {
  SmallVector<bool> isPadded = options.nofoldFlags;
  for (OpOperand &operand : op->getOpOperands()) {
    unsigned number = operand.getOperandNumber();
    for (auto [dim, index, extent] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults(),
                         op.getShape(&operand))) {
      bool isDynamic = ShapedType::isDynamic(extent);
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (isDynamic && !loop && op.isDpsInit(&operand))
        return target.refuse("expected each dynamic dimension of an init to "
                             "be indexed by a loop of its own, got ")
               << AffineMapAttr::get(op.getMatchingIndexingMap(&operand));

      bool isChosen = false;
      for (auto [chosen, multiple] :
           llvm::zip_equal(options.paddingDimensions, *options.padToMultipleOf))
        if (index.isFunctionOfDim(chosen)) {
          isChosen = true;
          isPadded[number] |= isDynamic || extent % multiple != 0;
        }
      OpFoldResult size;
      if (isDynamic && roundsAtRunTime) {
        size = tensor::getMixedSize(rewriter, op.getLoc(), operand.get(), dim);
      } else if (isChosen && isDynamic && loop) {
        size = rewriter.getIndexAttr(loops.extents[loop.getPosition()]);
      }
      if (!loop && loops.isGrown(index)) {
        GRAFT_TRY(int64_t needed, getExtentNeededFor(index, loops, target));
        if (!isDynamic && needed > extent)
          size = rewriter.getIndexAttr(needed);
        else if (isDynamic && roundsAtRunTime)
          return target.refuse("expected a static extent for a window that "
                               "grows, got ")
                 << operand.get().getType();
      }
      if (isChosen && size) {
        options.setSizeToPadTo(number, dim, size);
        isPadded[number] = true;
      }
    }
  }
  return isPadded;
}
