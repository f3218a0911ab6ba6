#include "Support/Divergence.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

#include "InsertBarrier.ops.inc"

using namespace mlir;
using namespace graft;

static bool isKernel(Operation *op) {
  return isa<gpu::LaunchOp, gpu::GPUFuncOp>(op) || isBlockForall(op);
}

Outcome ops::InsertBarrierOp::checkOne(Operation *op, Target &target) {
  if (!getBefore() && op->hasTrait<OpTrait::IsTerminator>())
    return target.refuse("expected an op that another can follow, got the "
                         "terminator '")
           << op->getName() << "'";
  Operation *parent = op->getParentOp();
  while (parent && !isKernel(parent) && isa<RegionBranchOpInterface>(parent))
    parent = parent->getParentOp();
  if (!parent)
    return target.refuse("expected an op in a kernel, got the root");
  if (!isKernel(parent))
    return target.refuse("expected an op in a kernel, with only control flow "
                         "around it, got one in '")
           << parent->getName() << "'";

  Operation *control =
      target.checksMeaning() ? findThreadDependentControl(op) : nullptr;
  if (!control)
    return Outcome::success();
  Outcome refusal = target.refuse("expected every thread to reach the barrier, "
                                  "got a thread-dependent condition");
  refusal.attachNote(control->getLoc())
      << "the op that only some threads enter";
  return refusal;
}

Outcome ops::InsertBarrierOp::applyToOne(TransformRewriter &rewriter,
                                         Operation *op, ResultList &results,
                                         Target &) {
  if (!getBefore())
    rewriter.setInsertionPointAfter(op);
  results.push_back(gpu::BarrierOp::create(rewriter, op->getLoc()));
  return Outcome::success();
}
