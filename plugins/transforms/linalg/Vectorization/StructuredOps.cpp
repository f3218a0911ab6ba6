// The vector form of a Linalg op.

#include "Vectorization/Vectorizer.h"
#include "graft/Analysis/Combiners.h"
#include "graft/Analysis/Hazards.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

static Outcome requireSizesFitLoops(LinalgOp op, const VectorOptions &options,
                                    const Target &target) {
  GRAFT_CHECK(
      requireSizesFor(op.getStaticLoopRanges(), "loop", options, target));
  for (OpOperand &operand : op->getOpOperands())
    for (auto [dim, index] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        GRAFT_CHECK(requireExtentFits(operand.get(), dim, loop.getPosition(),
                                      options, target));
  return Outcome::success();
}

/// The first op that converts an input and is not one of `Casts`, if any.
template <typename... Casts>
static Operation *findCastOtherThan(LinalgOp op) {
  for (Operation &inner : *op.getBlock())
    if (isa<CastOpInterface>(inner) && !isa<Casts...>(inner))
      return &inner;
  return nullptr;
}

/// A convolution is rebuilt from its types and maps, whatever its body says.
static Outcome requirePlainConvolution(LinalgOp op,
                                       const VectorOptions &options,
                                       const Target &target) {
  bool isDepthwise = isa<linalg::DepthwiseConv1DNwcWcOp>(op);
  for (OpOperand &operand : op->getOpOperands()) {
    ArrayRef<int64_t> shape = op.getShape(&operand);
    if (isDepthwise && !options.sizes.empty())
      shape = shape.drop_back();
    if (ShapedType::isDynamicShape(shape))
      return target.refuse("expected a convolution whose only dynamic extent "
                           "is of depthwise channels with a vector size, got ")
             << operand.get().getType();
  }

  OpOperand *filter = op.getDpsInputOperand(1);
  bool isPooling = !isElementUsed(filter);
  if (isPooling)
    return Outcome::success();
  if (Operation *cast =
          findCastOtherThan<arith::ExtFOp, arith::ExtSIOp, arith::SIToFPOp>(op))
    return target.refuse("expected a convolution that at most widens its "
                         "inputs, got one with '")
           << cast->getName() << "'";
  // Only the form with a contraction keeps `or` as the sum of booleans.
  if (target.checksMeaning() && op.getRank(filter) < 3 &&
      getElementTypeOrSelf(op.getDpsInits()[0]).isInteger(1))
    return target.refuse("expected a convolution of numbers, got one of i1");
  return Outcome::success();
}

/// Whether `vector.contract` converts the inputs as the body of `op` does.
static bool castsLikeContract(LinalgOp op) {
  return getElementTypeOrSelf(op->getOperand(0)) ==
             getElementTypeOrSelf(op->getOperand(1)) &&
         !findCastOtherThan<arith::ExtFOp, arith::ExtSIOp>(op);
}

static Outcome requireElementwiseBody(LinalgOp op, const VectorOptions &options,
                                      const Target &target) {
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto extract = dyn_cast<tensor::ExtractOp>(inner)) {
      if (extract.getIndices().size() != 1 && !options.extractsAnyRank)
        return target.refuse("expected 'vectorize_nd_extract' for a "
                             "'tensor.extract' with ")
               << extract.getIndices().size() << " indices";
    } else if (!isa<arith::ConstantOp, linalg::IndexOp, affine::AffineApplyOp>(
                   inner) &&
               !OpTrait::hasElementwiseMappableTraits(&inner)) {
      return target.refuse("expected a body of elementwise ops, got '")
             << inner.getName() << "'";
    }
  }
  return Outcome::success();
}

/// The vectorizer reduces along the reduction loops, whatever an init's map is.
static Outcome requireVectorMaps(LinalgOp op, const Target &target) {
  for (AffineMap map : op.getIndexingMapsArray())
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return target.refuse("expected indexing maps that are projected "
                           "permutations, got ")
             << AffineMapAttr::get(map);

  for (auto [index, init] : llvm::enumerate(op.getDpsInitsMutable())) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    if (map.isPermutation())
      continue;
    for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray()))
      if (map.isFunctionOfDim(loop) == linalg::isReductionIterator(kind))
        return target.refuse("expected init #")
               << index << " to be indexed by exactly the parallel loops, got "
               << AffineMapAttr::get(map);
    std::optional<Combiner> combiner = findCombiner(op, index);
    if (!combiner || !linalg::getCombinerOpKind(combiner->op))
      return target.refuse("expected init #")
             << index << " to be reduced by a single sum, product, minimum, "
             << "maximum or bitwise op";
  }
  return Outcome::success();
}

/// The vectorizer makes no mask when the sizes equal the static extents, even
/// if some are scalable. A transfer survives that, being checked for bounds.
static Outcome requireScalableLanesMasked(LinalgOp op,
                                          const VectorOptions &options,
                                          const Target &target) {
  bool usesSpareLanes = op.getNumReductionLoops() != 0 ||
                        !op.getBlock()->getOps<tensor::ExtractOp>().empty();
  if (usesSpareLanes && llvm::is_contained(options.scalable, true) &&
      llvm::equal(op.getStaticLoopRanges(), options.sizes))
    return target.refuse("expected fixed vector sizes for a reduction or a "
                         "gather whose extents equal them, got scalable ones");
  return Outcome::success();
}

Result<Replacements> graft::buildVectorForm(RewriterBase &rewriter, LinalgOp op,
                                            const VectorOptions &options,
                                            const Target &target) {
  GRAFT_CHECK(requireSizesFitLoops(op, options, target));
  if (op.getNumReductionLoops() != 0)
    GRAFT_CHECK(requireNoProvableOverlap(op, target));
  if (isa<linalg::ConvolutionOpInterface>(*op)) {
    GRAFT_CHECK(requirePlainConvolution(op, options, target));
    return callVectorizer(rewriter, op, options, target);
  }

  GRAFT_CHECK(requireVectorMaps(op, target));
  GRAFT_CHECK(requireElementwiseBody(op, options, target));
  if (target.checksMeaning())
    GRAFT_CHECK(requireScalableLanesMasked(op, options, target));
  VectorOptions adjusted = options;
  adjusted.createsContraction &=
      isa<linalg::ContractionOpInterface>(*op) && castsLikeContract(op);

  auto scratch = cast<LinalgOp>(rewriter.clone(*op));
  if (failed(prepareBody(rewriter, scratch, options)))
    return target.refuse(
        "expected each 'affine.apply' to divide by positive constants only");
  GRAFT_TRY(Replacements values,
            callVectorizer(rewriter, scratch, adjusted, target));
  rewriter.eraseOp(scratch);
  return values;
}
