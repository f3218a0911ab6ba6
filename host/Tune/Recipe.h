// How the command line says to compile a candidate.

#ifndef GRAFT_HOST_TUNE_RECIPE_H
#define GRAFT_HOST_TUNE_RECIPE_H

#include "Pipeline/FirstPasses.h"
#include "Tune/Records.h"

namespace graft {

class Device;

struct Recipe {
  /// The values of --config and --set.
  llvm::StringRef config;
  std::vector<std::string> assignments;
  const FirstPasses &passes;
  const Knobs &knobs;

  /// Runs the passes and the stages on `module`, and gives the config with the
  /// values of `candidate`. `device` is as for lowerByConfig.
  llvm::FailureOr<Config> lower(mlir::ModuleOp module, llvm::StringRef function,
                                const Candidate &candidate,
                                const Device *device = nullptr) const;
};

} // namespace graft

#endif // GRAFT_HOST_TUNE_RECIPE_H
