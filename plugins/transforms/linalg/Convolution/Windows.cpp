#include "Convolution/Windows.h"

#include "Rewriting/Operands.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

Outcome graft::requireStaticLoops(LinalgOp op, const Target &target) {
  GRAFT_CHECK(requireTensors(op, target));
  for (auto [loop, extent] : llvm::enumerate(getKnownLoopExtents(op)))
    if (ShapedType::isDynamic(extent) || extent == 0)
      return target.refuse("expected a static extent above zero for loop ")
             << loop << ", got " << (extent == 0 ? "0" : "a dynamic one");
  return Outcome::success();
}

Outcome graft::requireUnitSteps(LinalgOp op, StringRef name,
                                const Target &target) {
  auto steps = op->getAttrOfType<DenseIntElementsAttr>(name);
  if (!steps || llvm::all_of(steps, std::mem_fn(&APInt::isOne)))
    return Outcome::success();
  return target.refuse("expected " + name + " of 1, got ") << steps;
}

void graft::makeOperandsStatic(RewriterBase &rewriter, LinalgOp op,
                               bool trimsInput) {
  SmallVector<int64_t> last = llvm::map_to_vector(
      getKnownLoopExtents(op), [](int64_t extent) { return extent - 1; });
  for (OpOperand &operand : op->getOpOperands()) {
    SmallVector<int64_t> covered =
        llvm::map_to_vector(op.getMatchingIndexingMap(&operand).compose(last),
                            [](int64_t index) { return index + 1; });
    ArrayRef<int64_t> shape = op.getShape(&operand);
    if (operand.getOperandNumber() != 0) {
      refineShape(rewriter, operand, covered);
      continue;
    }
    if (shape == ArrayRef(covered) ||
        (!trimsInput && ShapedType::isStaticShape(shape)))
      continue;
    SmallVector<OpFoldResult> zeros(shape.size(), rewriter.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(shape.size(), rewriter.getIndexAttr(1));
    Value windows = tensor::ExtractSliceOp::create(
        rewriter, op.getLoc(), operand.get(), zeros,
        getAsIndexOpFoldResult(op.getContext(), covered), ones);
    rewriter.modifyOpInPlace(op, [&] { operand.set(windows); });
  }
}
