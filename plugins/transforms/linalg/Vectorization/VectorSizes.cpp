// Whether vector sizes fit the extents of an op.

#include "Vectorization/Vectorizer.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace graft;

namespace {

/// Evaluates extents as they are when an op first runs, which is when each
/// enclosing loop is at its lower bound. A full tile shows there.
class FirstRun {
public:
  using Number = std::optional<int64_t>;

  explicit FirstRun(Operation *user) : user(user) {}

  Number getExtent(Value shaped, unsigned dim) {
    auto type = dyn_cast<ShapedType>(shaped.getType());
    if (!type || !type.hasRank() || dim >= type.getRank())
      return std::nullopt;
    if (!type.isDynamicDim(dim))
      return type.getDimSize(dim);
    Operation *op = shaped.getDefiningOp();
    if (!op || --budget < 0)
      return std::nullopt;
    if (isa<tensor::CastOp, memref::CastOp>(op))
      return getExtent(op->getOperand(0), dim);
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
      return getExtent(writer.getTiedOpOperand(cast<OpResult>(shaped))->get(),
                       dim);
    unsigned position = type.getDynamicDimIndex(dim);
    if (isa<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp>(op))
      return evaluate(op->getOperand(position));
    if (isa<tensor::ExtractSliceOp, memref::SubViewOp>(op))
      return evaluate(
          cast<OffsetSizeAndStrideOpInterface>(op).getSizes()[position]);
    return std::nullopt;
  }

private:
  Number evaluate(Value value) {
    if (Number constant = getConstantIntValue(value))
      return constant;
    if (--budget < 0)
      return std::nullopt;
    Operation *op = value.getDefiningOp();
    if (!op)
      return getLowerBound(cast<BlockArgument>(value));
    if (isa<tensor::DimOp, memref::DimOp>(op)) {
      Number dim = getConstantIntValue(op->getOperand(1));
      return dim ? getExtent(op->getOperand(0), *dim) : std::nullopt;
    }
    if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
      return evaluateMinimum(apply.getAffineMap(), op->getOperands());
    if (auto min = dyn_cast<affine::AffineMinOp>(op))
      return evaluateMinimum(min.getAffineMap(), op->getOperands());
    return std::nullopt;
  }

  Number evaluateMinimum(AffineMap map, ValueRange operands) {
    SmallVector<Attribute> constants;
    for (Value operand : operands) {
      Number number = evaluate(operand);
      if (!number)
        return std::nullopt;
      constants.push_back(Builder(map.getContext()).getIndexAttr(*number));
    }
    SmallVector<int64_t> results;
    map.partialConstantFold(constants, &results);
    return results.empty() ? Number() : *llvm::min_element(results);
  }

  /// Nothing if a condition could keep the user out of the first iteration.
  Number getLowerBound(BlockArgument counter) {
    Operation *owner = counter.getOwner()->getParentOp();
    for (Operation *op = user; op != owner;) {
      op = op->getParentOp();
      if (!isa_and_present<LoopLikeOpInterface>(op))
        return std::nullopt;
    }
    auto loop = cast<LoopLikeOpInterface>(owner);
    auto counters = loop.getLoopInductionVars();
    auto bounds = loop.getLoopLowerBounds();
    if (counters && bounds)
      for (auto [candidate, bound] : llvm::zip(*counters, *bounds))
        if (candidate == counter)
          return getConstantIntValue(bound);
    return std::nullopt;
  }

  Operation *user;
  /// Keeps the time for each extent constant, however long its history.
  int budget = 32;
};

} // namespace

Outcome graft::requireSizesFor(ArrayRef<int64_t> shape, StringRef what,
                               const VectorOptions &options,
                               const Target &target) {
  if (options.sizes.empty() && ShapedType::isDynamicShape(shape))
    return target.refuse("expected vector sizes for a dynamic shape, got none");
  if (!options.sizes.empty() && options.sizes.size() != shape.size())
    return target.refuse("expected ")
           << shape.size() << " vector sizes, one for each " << what.str()
           << ", got " << options.sizes.size();
  return Outcome::success();
}

Outcome graft::requireExtentFits(Value shaped, unsigned dim, unsigned position,
                                 const VectorOptions &options,
                                 const Target &target) {
  if (options.sizes.empty())
    return Outcome::success();
  bool isDynamic = cast<ShapedType>(shaped.getType()).isDynamicDim(dim);
  if (isDynamic && (options.scalable[position] || !target.checksMeaning()))
    return Outcome::success();

  int64_t size = options.sizes[position];
  FirstRun::Number extent = FirstRun(target.getOp()).getExtent(shaped, dim);
  bool mustMatch = isDynamic && options.assumesExactSizes;
  if (!extent || *extent == size || (*extent < size && !mustMatch))
    return Outcome::success();
  return target.refuse("expected vector size #")
         << position << " to be " << (mustMatch ? "exactly" : "at least")
         << " the extent " << *extent << ", got " << size;
}
