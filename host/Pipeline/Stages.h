// A config's pipeline as passes.

#ifndef GRAFT_HOST_PIPELINE_STAGES_H
#define GRAFT_HOST_PIPELINE_STAGES_H

#include "Config/Config.h"

namespace mlir {
class PassManager;
} // namespace mlir

namespace graft {

/// How many stages run if the one named `stopAfter` is the last; all of them if
/// that is empty.
llvm::FailureOr<size_t> countStages(llvm::ArrayRef<Stage> stages,
                                    llvm::StringRef stopAfter);

/// Adds one pass for each stage of `config`, up to the one named `stopAfter` if
/// that is not empty. Reports a mistake at its place in the config, which must
/// outlive the run.
llvm::LogicalResult addStages(const Config &config, llvm::StringRef stopAfter,
                              mlir::PassManager &manager);

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_STAGES_H
