// Rewrites the ops that MLIR's conversions to ROCDL miss, or get wrong.

#include "Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTPREPAREROCDL
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// MLIR would call the C library, which the device lacks.
static void rewrite(ImplicitLocOpBuilder &builder, cf::AssertOp op) {
  auto choice =
      scf::IfOp::create(builder, op.getArg(), /*withElseRegion=*/true);
  builder.setInsertionPointToStart(choice.elseBlock());
  LLVM::Trap::create(builder);
}

static void rewrite(ImplicitLocOpBuilder &builder, math::IsInfOp op) {
  Value isFinite = math::IsFiniteOp::create(builder, op.getOperand());
  Value isNumber = arith::CmpFOp::create(builder, arith::CmpFPredicate::ORD,
                                         op.getOperand(), op.getOperand());
  op.getResult().replaceAllUsesWith(
      arith::XOrIOp::create(builder, isFinite, isNumber));
}

static void rewrite(ImplicitLocOpBuilder &builder, math::SincosOp op) {
  op.getSin().replaceAllUsesWith(math::SinOp::create(builder, op.getOperand()));
  op.getCos().replaceAllUsesWith(math::CosOp::create(builder, op.getOperand()));
}

namespace {

struct PrepareROCDL : graft::impl::GraftPrepareROCDLBase<PrepareROCDL> {
  void runOnOperation() override {
    getOperation().walk([](Operation *any) {
      TypeSwitch<Operation *>(any)
          .Case<cf::AssertOp, math::IsInfOp, math::SincosOp>([](auto op) {
            ImplicitLocOpBuilder builder(op.getLoc(), op);
            rewrite(builder, op);
            op.erase();
          });
    });
  }
};

} // namespace
