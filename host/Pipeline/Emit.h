// What a run produces: --emit, and the config's target.

#ifndef GRAFT_HOST_PIPELINE_EMIT_H
#define GRAFT_HOST_PIPELINE_EMIT_H

#include "Target/ConfigTarget.h"
#include "graft/Files.h"

namespace mlir {
class PassManager;
} // namespace mlir

namespace graft {

class TakesUnits;

class Emitter {
public:
  /// `kind` is the value of --emit, or empty for the config's default. Fails
  /// now for whatever would fail after the pipeline, such as a missing tool.
  static llvm::FailureOr<Emitter> create(const Config &config,
                                         llvm::StringRef kind,
                                         llvm::StringRef outputPath);

  /// Whether the output is the IR as the pipeline leaves it.
  bool printsIR() const { return kind == "mlir"; }

  /// The back end, if it lowers kernels itself. Text shows a whole program.
  const TakesUnits *getUnitTaker() const { return unitTaker; }

  /// Adds a pass that compiles the module and appends the outputs to `files`.
  /// This object must outlive the run.
  void addPass(mlir::PassManager &manager,
               std::vector<OutputFile> &files) const;

private:
  class EmitPass;
  llvm::LogicalResult checkOutputPath(const Manifest::Output &output) const;

  std::string kind;
  std::string outputPath;
  /// A config that has this target and nothing else.
  std::string replay;
  /// Without a back end if the config has no target.
  ConfigTarget target;
  const TakesUnits *unitTaker = nullptr;
};

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_EMIT_H
