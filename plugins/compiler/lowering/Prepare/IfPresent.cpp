#include "Passes.h"

#include "mlir/Pass/PassManager.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTIFPRESENT
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

namespace {

struct IfPresent : graft::impl::GraftIfPresentBase<IfPresent> {
  using Base::Base;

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

  OpPassManager passes{ModuleOp::getOperationName()};
};

} // namespace
