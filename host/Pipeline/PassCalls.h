// The plugins' passes that the host adds by itself. It spells their options as
// text, so that stock mlir-opt can be given the very same.

#ifndef GRAFT_HOST_PIPELINE_PASSCALLS_H
#define GRAFT_HOST_PIPELINE_PASSCALLS_H

#include "Config/Config.h"

namespace mlir {
class MLIRContext;
class OpPassManager;
class Pass;
class PassInfo;
} // namespace mlir

namespace graft {

inline constexpr llvm::StringLiteral interpreterPassName = "graft-interpreter";

struct PassCall {
  const mlir::PassInfo *pass;
  std::string options;
  /// What in the config asks for it.
  Place place;

  llvm::LogicalResult addTo(mlir::OpPassManager &passes) const;
  /// As an element of a textual pipeline.
  std::string format() const;
};

/// Runs a stage that has a schedule, with `params` for its knobs.
llvm::FailureOr<PassCall> interpretSchedule(const Stage &stage,
                                            const Params &params,
                                            mlir::MLIRContext &context);

/// Gives each interpreter among `passes`, which come from the command line, the
/// params that --set or an extending config gave. Its own `knobs` win.
llvm::LogicalResult setKnobs(mlir::OpPassManager &passes, const Params &params,
                             mlir::MLIRContext &context);

std::string formatPasses(const mlir::OpPassManager &passes);

/// The value of an option, as text.
std::string getOption(const mlir::Pass &pass, llvm::StringRef key);

/// Puts the facts of the config's target on the module. Also gives `context`
/// what the target's back end needs of it.
llvm::FailureOr<PassCall> describeHardware(const Config &config,
                                           mlir::MLIRContext &context);

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_PASSCALLS_H
