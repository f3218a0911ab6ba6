#include "Cpu/Function.h"
#include "graft/Backend/Calls.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

#include "OutlineLoops.ops.inc"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

static bool isPassable(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return type.isIntOrIndexOrFloat() || isa<VectorType, ComplexType>(type);
  return buffer.getLayout().isIdentity() &&
         isPassable(buffer.getElementType()) &&
         !isa<MemRefType>(buffer.getElementType());
}

/// Whether `op` touches nothing but its operands, and leaves them allocated.
static bool isSelfContained(Operation *op) {
  return llvm::is_contained({"affine", "arith", "complex", "index", "linalg",
                             "math", "memref", "scf", "ub", "vector"},
                            op->getName().getDialectNamespace()) &&
         !isa<memref::DeallocOp, memref::ReallocOp, memref::GetGlobalOp,
              memref::ExtractAlignedPointerAsIndexOp>(op) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

static bool canOutline(Operation &op) {
  if (!isa<LoopLikeOpInterface, linalg::LinalgOp>(op) ||
      op.getNumResults() != 0)
    return false;
  SetVector<Value> inputs(llvm::from_range, op.getOperands());
  getUsedValuesDefinedAbove(op.getRegions(), inputs);
  return llvm::all_of(
             inputs, [](Value value) { return isPassable(value.getType()); }) &&
         !op.walk([](Operation *inner) {
              return WalkResult(success(isSelfContained(inner)));
            }).wasInterrupted();
}

Outcome ops::OutlineLoopsOp::applyToOne(TransformRewriter &rewriter,
                                        ModuleOp module, ResultList &,
                                        Target &) {
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (function->hasAttr(kernelAttrName))
      continue;
    SmallVector<Operation *> loops;
    for (Operation &op : function.getOps())
      if (canOutline(op))
        loops.push_back(&op);
    if (loops.size() < getMinLoops())
      continue;
    for (Operation *loop : loops)
      replaceWithCall(rewriter, loop, "nest", Machine(), {},
                      [](Emitter &e, ArrayRef<Operation *> copies) {
                        e.builder.clone(*copies.front());
                      });
  }
  return Outcome::success();
}
