// Passes that let one pipeline take payloads of many forms.

#include "Passes.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace {

struct EraseSchedulesPass
    : PassWrapper<EraseSchedulesPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EraseSchedulesPass)

  StringRef getName() const override { return "GraftEraseSchedules"; }
  StringRef getArgument() const override { return "graft-erase-schedules"; }
  StringRef getDescription() const override {
    return "Erases the Transform IR that lies beside the payload";
  }

  void runOnOperation() override {
    getOperation().walk([](ModuleOp module) {
      for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
        auto nested = dyn_cast<ModuleOp>(op);
        if (nested ? nested.getBody()->empty()
                   : op.getName().getDialectNamespace() == "transform") {
          op.dropAllUses();
          op.erase();
        }
      }
      module->removeAttr("transform.with_named_sequence");
    });
    // A payload may have a module of its own, apart from its schedule's.
    Block *body = getOperation().getBody();
    while (llvm::hasSingleElement(*body) && isa<ModuleOp>(body->front())) {
      auto only = cast<ModuleOp>(body->front());
      body->getOperations().splice(body->end(),
                                   only.getBody()->getOperations());
      only.erase();
    }
  }
};

struct IfPresentPass : PassWrapper<IfPresentPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(IfPresentPass)

  IfPresentPass() = default;
  IfPresentPass(const IfPresentPass &other)
      : PassWrapper(other), passes(other.passes) {}

  StringRef getName() const override { return "GraftIfPresent"; }
  StringRef getArgument() const override { return "graft-if-present"; }
  StringRef getDescription() const override {
    return "Runs a pipeline if the module holds an op of a dialect";
  }

  LogicalResult initializeOptions(
      StringRef options,
      function_ref<LogicalResult(const Twine &)> onError) override {
    if (failed(Pass::initializeOptions(options, onError)))
      return failure();
    std::string log;
    llvm::raw_string_ostream os(log);
    if (failed(parsePassPipeline(pipeline, passes, os)))
      return onError(log);
    return success();
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    WalkResult search = getOperation().walk([&](Operation *op) {
      return op->getName().getDialectNamespace() == dialect
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (search.wasInterrupted() && failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }

  Option<std::string> dialect{*this, "dialect",
                              llvm::cl::desc("The dialect to look for")};
  Option<std::string> pipeline{*this, "pipeline",
                               llvm::cl::desc("The passes to run")};
  OpPassManager passes{ModuleOp::getOperationName()};
};

} // namespace

void graft::registerEraseSchedulesPass() {
  PassRegistration<EraseSchedulesPass>();
}

void graft::registerIfPresentPass() { PassRegistration<IfPresentPass>(); }
