#include "Sizes/SizeResults.h"

#include "graft/Analysis/Legality.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Transform/IR/TransformTypes.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

bool graft::givesParams(Operation *step) {
  return isa<transform::TransformParamTypeInterface>(
      step->getResult(0).getType());
}

LogicalResult graft::verifySizeResults(Operation *step) {
  if (!llvm::all_equal(step->getResultTypes()))
    return step->emitOpError("expected one type for all results");
  return success();
}

void graft::getSizeEffects(Operation *step, EffectList &effects) {
  transform::onlyReadsHandle(step->getOpOperands(), effects);
  transform::producesHandle(step->getOpResults(), effects);
  if (givesParams(step))
    transform::onlyReadsPayload(effects);
  else
    transform::modifiesPayload(effects);
}

Result<int64_t> graft::readDimension(LinalgOp op, const Target &target) {
  if (op.getNumLoops() == 0)
    return target.refuse("expected an op with loops, got none");
  return target.readNamedInt("dimension", IntRange::below(op.getNumLoops()));
}

Result<OpFoldResult> graft::getExtent(OpBuilder &builder, LinalgOp op,
                                      int64_t loop, const Target &target) {
  auto tileable = cast<TilingInterface>(*op);
  int64_t extent = getStaticLoopExtents(tileable)[loop];
  if (ShapedType::isStatic(extent))
    return OpFoldResult(builder.getIndexAttr(extent));
  if (givesParams(target.getStep().getTransformOp()))
    return target.refuse("expected a static extent for sizes that are params, "
                         "got a dynamic one");
  return tileable.getIterationDomain(builder)[loop].size;
}

Result<ResultList::Entry::Element> graft::makeSizeResult(OpBuilder &builder,
                                                         OpFoldResult size,
                                                         const Target &target) {
  using Element = ResultList::Entry::Element;
  Operation *step = target.getStep().getTransformOp();
  // An op of its own, since the size may have folded to a block argument.
  if (!givesParams(step))
    return Element(
        affine::makeComposedAffineApply(builder, target.getOp()->getLoc(),
                                        builder.getAffineSymbolExpr(0), size)
            .getOperation());
  auto param = dyn_cast<transform::ParamType>(step->getResult(0).getType());
  Type type = param ? param.getType() : builder.getI64Type();
  int64_t number = *getConstantIntValue(size);
  if (!llvm::isIntN(type.getIntOrFloatBitWidth(), number))
    return target.refuse("expected a type of param that holds " +
                         Twine(number) + ", got ")
           << type;
  return Element(Attribute(builder.getIntegerAttr(type, number)));
}
