// Rewrites the ops that MLIR's conversions to ROCDL miss, or get wrong.

#include "Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"
#include "llvm/ADT/TypeSwitch.h"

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

struct PrepareROCDLPass
    : PassWrapper<PrepareROCDLPass, OperationPass<gpu::GPUModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PrepareROCDLPass)

  StringRef getName() const override { return "GraftPrepareROCDL"; }
  StringRef getArgument() const override { return "graft-prepare-rocdl"; }
  StringRef getDescription() const override {
    return "Rewrites assertions and math ops that have no lowering for AMD "
           "GPUs";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, LLVM::LLVMDialect, scf::SCFDialect>();
  }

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

void graft::registerPrepareROCDLPass() { PassRegistration<PrepareROCDLPass>(); }
