#include "Vectorization/Vectorizer.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "Vectorize.ops.inc"

using namespace mlir;
using namespace graft;

Result<Replacements> graft::callVectorizer(RewriterBase &rewriter,
                                           Operation *op,
                                           const VectorOptions &options,
                                           const Target &target) {
  FailureOr<linalg::VectorizationResult> result =
      linalg::vectorize(rewriter, op, options.sizes, options.scalable,
                        options.extractsAnyRank, options.flattensDepthwise,
                        options.assumesExactSizes, options.createsContraction);
  if (succeeded(result))
    return std::move(result->replacements);
  bool isScalable = llvm::is_contained(options.scalable, true);
  return target.refuse("expected an op that can be vectorized")
         << (isScalable ? " with these scalable sizes" : "") << ", got '"
         << op->getName() << "'";
}

/// The vectorizer reshapes whole vectors, so an inner tile with spare lanes
/// would shift the tiles after it.
template <typename PackOrUnPack>
static Result<Replacements>
buildRelayout(RewriterBase &rewriter, PackOrUnPack op, Value packed,
              const VectorOptions &options, const Target &target) {
  ArrayRef<int64_t> shape = cast<ShapedType>(packed.getType()).getShape();
  GRAFT_CHECK(requireSizesFor(shape, "packed dimension", options, target));
  if (options.sizes.empty())
    return callVectorizer(rewriter, op, options, target);
  for (unsigned dim : llvm::seq(shape.size()))
    GRAFT_CHECK(requireExtentFits(packed, dim, dim, options, target));

  SmallVector<OpFoldResult> tiles = op.getMixedTiles();
  ArrayRef<int64_t> permutation = op.getOuterDimsPerm();
  for (auto [index, tiledDim] : llvm::enumerate(op.getInnerDimsPos())) {
    size_t inner = shape.size() - tiles.size() + index;
    size_t outer = permutation.empty() ? tiledDim
                                       : llvm::find(permutation, tiledDim) -
                                             permutation.begin();
    std::optional<int64_t> tile = getConstantIntValue(tiles[index]);
    int64_t size = options.sizes[inner];
    bool canMatch = !tile || *tile == size ||
                    (options.scalable[inner] && *tile % size == 0);
    bool isOnlyTile = shape[outer] == 1 ||
                      (options.sizes[outer] == 1 && !options.scalable[outer]);
    if (target.checksMeaning() && !canMatch && !isOnlyTile)
      return target.refuse("expected vector size #")
             << inner << " to equal the inner tile " << *tile << ", got "
             << size;
  }
  return callVectorizer(rewriter, op, options, target);
}

/// Refuses unless vectors can stand for the operands of `op`.
static Outcome requireVectorOperands(Operation *op, const Target &target) {
  for (Type type : op->getOperandTypes()) {
    if (!VectorType::isValidElementType(getElementTypeOrSelf(type)) ||
        isa<VectorType>(type))
      return target.refuse("expected elements that a vector can hold, got ")
             << type;
    auto shaped = dyn_cast<ShapedType>(type);
    if (shaped && llvm::is_contained(shaped.getShape(), 0) &&
        !isa<tensor::PadOp>(op))
      return target.refuse("expected no extent of zero, got ") << type;
  }
  return Outcome::success();
}

Outcome graft::vectorize(RewriterBase &rewriter, Operation *op,
                         const VectorOptions &options, const Target &target) {
  if (!linalg::hasVectorizationImpl(op))
    return target.refuse("transform applied to the wrong op kind: expected a "
                         "Linalg op, a pack, an unpack, a pad or an "
                         "insert_slice, got '")
           << op->getName() << "'";
  GRAFT_CHECK(requireVectorOperands(op, target));

  Rollback rollback(rewriter);
  rewriter.setInsertionPoint(op);
  auto build = [&]() -> Result<Replacements> {
    if (auto pack = dyn_cast<linalg::PackOp>(op))
      return buildRelayout(rewriter, pack, pack.getDest(), options, target);
    if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
      return buildRelayout(rewriter, unpack, unpack.getSource(), options,
                           target);
    if (auto pad = dyn_cast<tensor::PadOp>(op))
      return buildVectorForm(rewriter, pad, options, target);
    if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
      return buildVectorForm(rewriter, insert, options, target);
    return buildVectorForm(rewriter, cast<linalg::LinalgOp>(op), options,
                           target);
  };
  GRAFT_TRY(Replacements values, build());
  // The extents of a pad may fold to constants that its type does not show.
  for (auto [value, type] : llvm::zip(values, op->getResultTypes()))
    if (value.getType() != type)
      value = tensor::CastOp::create(rewriter, op->getLoc(), type, value);
  if (failed(rollback.verifyCreated()))
    return rollback.refuse(target, "vectorized");
  rollback.commit();
  rewriter.replaceOp(op, values);
  return Outcome::success();
}

LogicalResult ops::VectorizeOp::verify() {
  ArrayRef<int64_t> sizes = getStaticVectorSizes();
  if (sizes.size() != getScalableSizes().size())
    return emitOpError("expected one scalable flag for each of the ")
           << sizes.size() << " vector sizes, got "
           << getScalableSizes().size();
  return verifyListOfOperandsOrIntegers(*this, "vector size", sizes.size(),
                                        sizes, getVectorSizes());
}

Outcome ops::VectorizeOp::applyToOne(TransformRewriter &rewriter, Operation *op,
                                     ResultList &, Target &target) {
  VectorOptions options;
  GRAFT_TRY(options.sizes,
            target.readInts(getMixedValues(getStaticVectorSizes(),
                                           getVectorSizes(), rewriter),
                            "vector size", IntRange::positive()));
  llvm::append_range(options.scalable, getScalableSizes());
  options.extractsAnyRank = getVectorizeNdExtract();
  options.assumesExactSizes = getAssumeDynamicDimsMatchVecSizes();
  options.createsContraction = getCreateNamedContraction();
  return vectorize(rewriter, op, options, target);
}
