#include "Rewriting/Operands.h"

#include "Rewriting/ExtraIterations.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

Outcome graft::requireTensors(LinalgOp op, const Target &target) {
  if (op.hasPureTensorSemantics())
    return Outcome::success();
  return target.refuse("expected an op on tensors, got one on buffers");
}

SmallVector<int64_t> graft::getKnownLoopExtents(LinalgOp op) {
  SmallVector<int64_t> extents(op.getNumLoops(), ShapedType::kDynamic);
  for (OpOperand &operand : op->getOpOperands())
    for (auto [index, extent] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand)))
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && ShapedType::isStatic(extent))
        extents[loop.getPosition()] = extent;
  return extents;
}

Value graft::castTensor(OpBuilder &builder, Location loc, Value tensor,
                        Type type) {
  if (tensor.getType() == type)
    return tensor;
  return tensor::CastOp::create(builder, loc, type, tensor);
}

void graft::refineShape(RewriterBase &rewriter, OpOperand &operand,
                        ArrayRef<int64_t> shape) {
  auto op = cast<DestinationStyleOpInterface>(operand.getOwner());
  auto type = cast<RankedTensorType>(operand.get().getType());
  SmallVector<int64_t> extents;
  for (auto [own, known] : llvm::zip_equal(type.getShape(), shape))
    extents.push_back(ShapedType::isDynamic(own) ? known : own);
  Value refined =
      castTensor(rewriter, op.getLoc(), operand.get(),
                 RankedTensorType::get(extents, type.getElementType(),
                                       type.getEncoding()));
  rewriter.modifyOpInPlace(op, [&] {
    operand.set(refined);
    if (op.isDpsInit(&operand))
      op.getTiedOpResult(&operand).setType(refined.getType());
  });
}

Value graft::createScratch(OpBuilder &builder, Location loc, Value model,
                           ArrayRef<OpFoldResult> sizes) {
  Type element = getElementTypeOrSelf(model);
  if (isa<TensorType>(model.getType()))
    return tensor::EmptyOp::create(builder, loc, sizes, element);
  return memref::AllocOp::create(builder, loc, sizes, element);
}

Value graft::createTransposed(OpBuilder &builder, Location loc, Value source,
                              ArrayRef<int64_t> order) {
  SmallVector<OpFoldResult> sizes;
  for (int64_t dim : order)
    sizes.push_back(linalg::createFoldedDimOp(builder, loc, source, dim));
  Value copy = createScratch(builder, loc, source, sizes);
  auto transpose =
      linalg::TransposeOp::create(builder, loc, source, copy, order);
  return transpose->getNumResults() ? transpose->getResult(0) : copy;
}

Value graft::createPadding(OpBuilder &builder, Location loc, Type type,
                           Attribute value) {
  if (!value || !(isa<ComplexType>(type) ||
                  arith::ConstantOp::isBuildableWith(value, type)))
    value = ub::PoisonAttr::get(builder.getContext());
  return createElement(builder, loc, type, value);
}
