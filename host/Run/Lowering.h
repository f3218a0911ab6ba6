// From a payload to what a device takes: by a config, or as plainly as can be.

#ifndef GRAFT_HOST_RUN_LOWERING_H
#define GRAFT_HOST_RUN_LOWERING_H

#include "Run/Execute.h"
#include "Run/Payload.h"

namespace graft {

/// Runs the stages of `config` on `module`, for the sake of one function: the
/// others are dropped unless it calls them. If only `device` will see the
/// outcome, kernels may be left for it to lower.
llvm::LogicalResult lowerByConfig(mlir::ModuleOp module,
                                  llvm::StringRef function,
                                  const Config &config,
                                  const Device *device = nullptr);

struct PlainOptions {
  bool isReversed = false;
  /// In seconds; 0 for no limit.
  double timeout = 0;
  /// What becomes of undefined behavior: a value for the param `undefined`, if
  /// the device's reference config has it. Null for the default.
  const char *undefined = nullptr;
};

/// Runs the function of `payload` in a copy of `module` with no schedule, on
/// the device of chooseReferenceDevice. This defines what it means. A module
/// that calls linked code, or that names its machine, runs on the payload's own
/// device if that has a reference config.
Observation executePlainly(mlir::ModuleOp module, const Payload &payload,
                           llvm::ArrayRef<Array> operands,
                           const PlainOptions &options);

} // namespace graft

#endif // GRAFT_HOST_RUN_LOWERING_H
