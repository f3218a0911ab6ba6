// Finding the mistakes in a config's stages, before there is a payload.

#ifndef GRAFT_HOST_PIPELINE_CHECKSTAGES_H
#define GRAFT_HOST_PIPELINE_CHECKSTAGES_H

#include "Config/Config.h"

namespace mlir {
class DialectRegistry;
class MLIRContext;
} // namespace mlir

namespace graft {

/// What the command line says about the run to come.
struct StageChecks {
  /// Also check the stages that Graft ships, at the cost of parsing them twice.
  bool includesShipped = false;
  bool allowsUnregisteredDialects = false;
  /// A sequence may come from a transform library.
  bool hasLibrary = false;
  llvm::StringRef root = "builtin.module";
};

/// Reports the first mistake in a pass, option, anchor, schedule, entry or knob
/// at its place. Gives an entry to each stage that may enter a first sequence.
llvm::LogicalResult checkStages(Config &config,
                                const mlir::DialectRegistry &registry,
                                StageChecks checks);

/// The part of that for one pipeline, which runs on the op named `root`.
llvm::LogicalResult
checkPasses(const Setting &pipeline, llvm::StringRef root,
            llvm::function_ref<mlir::MLIRContext &()> getContext);

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_CHECKSTAGES_H
