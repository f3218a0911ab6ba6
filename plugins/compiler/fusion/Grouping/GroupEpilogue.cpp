#include "Grouping/FusionGroup.h"
#include "graft/Analysis/Combiners.h"
#include "graft/Clone.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

#include "GroupEpilogue.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

constexpr IntRange multipleRange = {1, 1 << 20};

static int64_t roundUp(int64_t extent, int64_t multiple) {
  return llvm::divideCeilSigned(extent, multiple) * multiple;
}

/// Whether zeros in both inputs add nothing. MLIR's test of a contraction lets
/// any unary op through, `exp` too.
static bool isPlainContraction(LinalgOp op) {
  return linalg::isaContractionOpInterface(op) &&
         llvm::all_of(op.getBlock()->without_terminator(),
                      [](Operation &inner) {
                        return inner.getNumOperands() == 2 ||
                               isa<CastOpInterface, arith::NegFOp>(inner);
                      });
}

static unsigned getInnermostReduction(LinalgOp op) {
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  return loops.back();
}

static Outcome checkContraction(LinalgOp op, int64_t reductionMultiple,
                                const Target &target) {
  if (!isPlainContraction(op) ||
      llvm::any_of(op.getRegionInputArgs(), [](Value input) {
        return !input.getType().isIntOrIndexOrFloat();
      }))
    return target.refuse("expected a contraction that only casts, multiplies "
                         "and adds integers or floats");
  if (!hasStaticDenseTensors(op) ||
      llvm::is_contained(op.getStaticLoopRanges(), 0))
    return target.refuse(
               "expected dense tensors with static, non-zero extents, got ")
           << op->getOperandTypes();
  unsigned loop = getInnermostReduction(op);
  if (op.getStaticLoopRanges()[loop] % reductionMultiple == 0)
    return Outcome::success();
  for (OpOperand *input : op.getDpsInputOperands())
    if (!op.getMatchingIndexingMap(input).isFunctionOfDim(loop))
      return target.refuse("expected the padded reduction loop in both inputs, "
                           "since zero times an infinity is not zero");
  return Outcome::success();
}

namespace {

/// Builds a group's values again, on larger shapes.
class Grower {
public:
  Grower(OpBuilder &builder, const FusionGroup &group,
         int64_t reductionMultiple)
      : builder(builder), group(group), reductionMultiple(reductionMultiple) {}

  /// A tensor of `type` that starts with the elements of `value`.
  Value grow(Value value, RankedTensorType type) {
    Operation *producer = value.getDefiningOp();
    if (!producer || !group.members.contains(producer))
      return pad(value, type);
    if (Value known = grown.lookup({value, type}))
      return known;
    Value result = rebuild(cast<LinalgOp>(producer), type);
    return grown[{value, type}] = result;
  }

  Value createEmpty(Location loc, RankedTensorType type) {
    return tensor::EmptyOp::create(builder, loc, type, ValueRange());
  }

  /// The rebuilt members.
  SmallVector<Operation *> ops;

private:
  Value pad(Value value, RankedTensorType type) {
    if (value.getType() == type)
      return value;
    Value zero = arith::ConstantOp::create(
        builder, value.getLoc(), builder.getZeroAttr(type.getElementType()));
    return tensor::createPadHighOp(type, value, zero, /*nofold=*/false,
                                   value.getLoc(), builder);
  }

  SmallVector<int64_t> getLoopExtents(LinalgOp op,
                                      RankedTensorType type) const {
    SmallVector<int64_t> extents = op.getStaticLoopRanges();
    AffineMap map = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
    for (auto [dim, extent] : llvm::enumerate(type.getShape()))
      extents[map.getDimPosition(dim)] = extent;
    if (op.getNumReductionLoops() != 0) {
      int64_t &extent = extents[getInnermostReduction(op)];
      extent = roundUp(extent, reductionMultiple);
    }
    return extents;
  }

  Value growOperand(LinalgOp op, OpOperand &operand,
                    ArrayRef<int64_t> extents) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type)
      return operand.get();
    SmallVector<int64_t> shape(type.getShape());
    for (auto [index, extent] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(), shape))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        extent = extents[loop.getPosition()];
    if (!isElementUsed(&operand))
      return createEmpty(op.getLoc(), type.clone(shape));
    // A contraction needs zeros in its inputs' padding, which only a pad gives.
    if (op.getNumReductionLoops() != 0 && op.isDpsInput(&operand))
      return pad(operand.get(), type.clone(shape));
    return grow(operand.get(), type.clone(shape));
  }

  Value rebuild(LinalgOp op, RankedTensorType type) {
    SmallVector<int64_t> extents = getLoopExtents(op, type);
    SmallVector<Value> operands;
    for (OpOperand &operand : op->getOpOperands())
      operands.push_back(growOperand(op, operand, extents));
    IRMapping mapping;
    Type resultType = type;
    Operation *clone = cloneWithResultTypes(op, TypeRange(resultType), mapping);
    clone->setOperands(operands);
    ops.push_back(builder.insert(clone));
    return clone->getResult(0);
  }

  OpBuilder &builder;
  const FusionGroup &group;
  int64_t reductionMultiple;
  DenseMap<std::pair<Value, Type>, Value> grown;
};

} // namespace

/// Erases the members that nothing uses any more, users first.
static void eraseDead(RewriterBase &rewriter, FusionGroup &group) {
  SmallVector<Operation *> worklist = {group.last};
  while (!worklist.empty()) {
    Operation *op = worklist.pop_back_val();
    if (!group.members.contains(op) || !op->use_empty())
      continue;
    for (Value operand : op->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        worklist.push_back(producer);
    group.members.remove(op);
    rewriter.eraseOp(op);
  }
}

Outcome ops::GroupEpilogueOp::applyToOne(TransformRewriter &rewriter,
                                         LinalgOp op, ResultList &results,
                                         Target &target) {
  GRAFT_TRY(auto multiples, target.readNamedInts("multiples", multipleRange));
  GRAFT_TRY(int64_t reductionMultiple,
            target.readNamedInt("reduction_multiple", multipleRange));
  GRAFT_CHECK(checkContraction(op, reductionMultiple, target));

  FusionGroup group = FusionGroup::around(op);
  Value result = group.last->getResult(0);
  auto type = cast<RankedTensorType>(result.getType());
  SmallVector<int64_t> shape(type.getShape());
  for (auto [extent, multiple] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(multiples)))
    extent = roundUp(extent, multiple);

  Location loc = op.getLoc();
  rewriter.setInsertionPoint(group.last);
  Grower grower(rewriter, group, reductionMultiple);
  Value grown = grower.grow(result, type.clone(shape));
  auto root = linalg::CopyOp::create(
      rewriter, loc, grown, grower.createEmpty(loc, type.clone(shape)));
  SmallVector<OpFoldResult> zeros(type.getRank(), rewriter.getIndexAttr(0));
  SmallVector<OpFoldResult> ones(type.getRank(), rewriter.getIndexAttr(1));
  rewriter.replaceAllUsesWith(
      result, rewriter.createOrFold<tensor::ExtractSliceOp>(
                  loc, root.getResult(0), zeros,
                  getAsIndexOpFoldResult(getContext(), type.getShape()), ones));
  eraseDead(rewriter, group);

  results.push_back(root);
  results.push_back(ResultList::Entry::of(llvm::reverse(grower.ops)));
  return Outcome::success();
}
