// The passes of the command line, which run before a config's stages.

#ifndef GRAFT_HOST_PIPELINE_FIRSTPASSES_H
#define GRAFT_HOST_PIPELINE_FIRSTPASSES_H

#include "Pipeline/Knobs.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassRegistry.h"

namespace graft {

/// Declares a flag for each pass, so it is made after the plugins are loaded
/// and before the command line is parsed.
class FirstPasses {
public:
  llvm::LogicalResult run(mlir::ModuleOp module, const Params &params) const;

  /// As a pipeline; empty if there are none.
  llvm::FailureOr<std::string> format() const;

  /// The knobs of the schedules that these passes and `config` run on
  /// `payload`.
  llvm::FailureOr<Knobs> findKnobs(const Config &config,
                                   mlir::ModuleOp payload) const;

private:
  mlir::PassPipelineCLParser parser{"", "Passes to run before the config", "p"};
};

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_FIRSTPASSES_H
