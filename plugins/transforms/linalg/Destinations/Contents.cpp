#include "Destinations/Contents.h"

#include "graft/Analysis/Padding.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

bool graft::writesEveryElement(LinalgOp op, OpOperand &init) {
  AffineMap map = op.getMatchingIndexingMap(&init);
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  return map.isProjectedPermutation() &&
         llvm::all_of(llvm::seq(extents.size()), [&](size_t loop) {
           return map.isFunctionOfDim(loop) || extents[loop] > 0;
         });
}

Outcome graft::requireMemorySpace(Attribute space, const Target &target) {
  Location loc = target.getOp()->getLoc();
  CapturedDiagnostics ignored(loc.getContext());
  if (MemRefType::getChecked(loc, ArrayRef<int64_t>(),
                             Type(IndexType::get(loc.getContext())),
                             MemRefLayoutAttrInterface(), space))
    return Outcome::success();
  return target.refuse("expected a memory space, got ") << space;
}

Target::Sizes graft::reifySizes(OpBuilder &builder, Value tensor) {
  Location loc = tensor.getLoc();
  auto type = cast<RankedTensorType>(tensor.getType());
  auto result = dyn_cast<OpResult>(tensor);
  // MLIR derives these from the loops, which an init may be larger than.
  if (auto op = tensor.getDefiningOp<LinalgOp>();
      op && !op.getIndexingMapMatchingResult(result).isProjectedPermutation())
    return tensor::getMixedSizes(builder, loc,
                                 op.getTiedOpOperand(result)->get());
  ReifiedRankedShapedTypeDims shapes;
  if (type.hasStaticShape() || !result ||
      failed(reifyResultShapes(builder, result.getOwner(), shapes)) ||
      shapes.size() != result.getOwner()->getNumResults())
    return tensor::getMixedSizes(builder, loc, tensor);
  Target::Sizes sizes;
  for (auto [extent, size] :
       llvm::zip_equal(type.getShape(), shapes[result.getResultNumber()]))
    sizes.push_back(ShapedType::isStatic(extent)
                        ? OpFoldResult(builder.getIndexAttr(extent))
                        : getValueOrCreateConstantIndexOp(builder, loc, size));
  return sizes;
}

SmallVector<Value> graft::reifyDynamicSizes(OpBuilder &builder, Value tensor) {
  return decomposeMixedValues(reifySizes(builder, tensor)).second;
}

/// A copy of `body`, that of a pad or a generate, for the element at `indices`.
static Value copyBody(OpBuilder &builder, Block &body, ValueRange indices) {
  IRMapping copies;
  copies.map(body.getArguments(), indices);
  for (Operation &op : body.without_terminator())
    builder.clone(op, copies);
  return copies.lookupOrDefault(body.getTerminator()->getOperand(0));
}

/// `compute` gives an element from its indices and its old value.
static Operation *
createElementwise(OpBuilder &builder, Location loc, Value destination,
                  function_ref<Value(OpBuilder &, ValueRange, Value)> compute) {
  auto type = cast<ShapedType>(destination.getType());
  SmallVector<Type> resultTypes(isa<TensorType>(type), type);
  SmallVector<utils::IteratorType> iterators(type.getRank(),
                                             utils::IteratorType::parallel);
  return linalg::GenericOp::create(
      builder, loc, resultTypes, ValueRange(), destination,
      builder.getMultiDimIdentityMap(type.getRank()), iterators,
      [&](OpBuilder &inner, Location, ValueRange old) {
        SmallVector<Value> indices;
        for (int64_t dim : llvm::seq(type.getRank()))
          indices.push_back(linalg::IndexOp::create(inner, loc, dim));
        linalg::YieldOp::create(inner, loc, compute(inner, indices, old[0]));
      });
}

Operation *graft::fillLike(OpBuilder &builder, tensor::GenerateOp generate,
                           Value destination) {
  return createElementwise(builder, generate.getLoc(), destination,
                           [&](OpBuilder &inner, ValueRange indices, Value) {
                             return copyBody(inner, generate.getBody().front(),
                                             indices);
                           });
}

/// Whether the element of `pad` at `indices` lies outside the source.
static Value createIsPadding(OpBuilder &builder, tensor::PadOp pad,
                             ValueRange indices, ArrayRef<OpFoldResult> sizes) {
  Location loc = pad.getLoc();
  Value isOutside = arith::ConstantIntOp::create(builder, loc, 0, 1);
  for (auto [index, low, size] :
       llvm::zip_equal(indices, pad.getMixedLowPad(), sizes)) {
    // An index in the low padding wraps around.
    Value position = builder.createOrFold<arith::SubIOp>(
        loc, index, getValueOrCreateConstantIndexOp(builder, loc, low));
    Value isBeyond = arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::uge, position,
        getValueOrCreateConstantIndexOp(builder, loc, size));
    isOutside = builder.createOrFold<arith::OrIOp>(loc, isBeyond, isOutside);
  }
  return isOutside;
}

Operation *graft::fillLike(OpBuilder &builder, tensor::PadOp pad,
                           Value destination) {
  Location loc = pad.getLoc();
  Block &body = *pad.getBody();
  bool isHarmless = llvm::all_of(body.without_terminator(), [](Operation &op) {
    return isPure(&op) && !mayTrap(&op);
  });
  Value constant = pad.getConstantPaddingValue();
  if (isHarmless && constant && !isa<ShapedType>(constant.getType()))
    return linalg::FillOp::create(
        builder, loc, materializePadding(builder, pad), destination);
  if (isHarmless)
    return createElementwise(builder, loc, destination,
                             [&](OpBuilder &inner, ValueRange indices, Value) {
                               return copyBody(inner, body, indices);
                             });

  Target::Sizes sizes = tensor::getMixedSizes(builder, loc, pad.getSource());
  auto compute = [&](OpBuilder &inner, ValueRange indices, Value old) {
    auto pads = [&](OpBuilder &branch, Location) {
      scf::YieldOp::create(branch, loc, copyBody(branch, body, indices));
    };
    auto keeps = [&](OpBuilder &branch, Location) {
      scf::YieldOp::create(branch, loc, old);
    };
    Value isPadding = createIsPadding(inner, pad, indices, sizes);
    return scf::IfOp::create(inner, loc, isPadding, pads, keeps).getResult(0);
  };
  return createElementwise(builder, loc, destination, compute);
}

bool graft::hasNoElements(Value shaped) {
  return llvm::is_contained(cast<ShapedType>(shaped.getType()).getShape(), 0);
}
