// A config's pipeline as passes.

#ifndef GRAFT_HOST_PIPELINE_STAGES_H
#define GRAFT_HOST_PIPELINE_STAGES_H

#include "Config/Config.h"

namespace mlir {
class MLIRContext;
class PassManager;
} // namespace mlir

namespace graft {

class TakesUnits;

/// How many stages run if the one named `stopAfter` is the last; all of them if
/// that is empty.
llvm::FailureOr<size_t> countStages(llvm::ArrayRef<Stage> stages,
                                    llvm::StringRef stopAfter);

/// Adds a pass that describes the target's hardware, and then one for each
/// stage of `config`, up to the one named `stopAfter` if that is not empty.
/// Reports a mistake at its place in the config, which must outlive the run.
/// If there is a `taker` of the outcome, kernels may be left for it to lower.
llvm::LogicalResult addStages(const Config &config, llvm::StringRef stopAfter,
                              mlir::PassManager &manager,
                              const TakesUnits *taker = nullptr);

/// What addStages runs, as a value of --pass-pipeline that needs only plugins.
llvm::FailureOr<std::string> formatPipeline(const Config &config,
                                            llvm::StringRef stopAfter,
                                            mlir::MLIRContext &context);

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_STAGES_H
