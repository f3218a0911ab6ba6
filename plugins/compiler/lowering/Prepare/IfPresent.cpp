#include "Passes.h"

#include "mlir/Pass/PassManager.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTIFPRESENT
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

static bool matches(OperationName name, StringRef word) {
  return name.getStringRef() == word || name.getDialectNamespace() == word;
}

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
    SmallVector<StringRef> wanted;
    StringRef(dialect).split(wanted, ',');
    llvm::SmallDenseSet<OperationName, 64> seen;
    WalkResult search = getOperation().walk([&](Operation *op) {
      OperationName name = op->getName();
      return seen.insert(name).second &&
                     llvm::any_of(wanted,
                                  [&](StringRef word) {
                                    return matches(name, word.trim());
                                  })
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (search.wasInterrupted() && failed(runPipeline(passes, getOperation())))
      signalPassFailure();
    // Each pass that ran was verified, and dropped the analyses that it broke.
    markAllAnalysesPreserved();
  }

  OpPassManager passes{ModuleOp::getOperationName()};
};

} // namespace
