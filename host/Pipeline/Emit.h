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

/// The files of a run, which are written all or none.
struct Outputs {
  llvm::LogicalResult add(llvm::StringRef path, Writer write) {
    paths.push_back(path.str());
    return drafts.add(path, write);
  }
  llvm::LogicalResult add(llvm::StringRef path, llvm::StringRef contents) {
    return add(path, [&](llvm::raw_ostream &os) { os << contents; });
  }

  Drafts drafts;
  std::vector<std::string> paths;
};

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

  /// Asks the target to keep the weights in a file beside the output.
  llvm::LogicalResult keepWeightsBeside();

  /// Adds a pass that compiles the module and adds to `outputs`. This object
  /// must outlive the run.
  void addPass(mlir::PassManager &manager, Outputs &outputs) const;

private:
  class EmitPass;
  llvm::LogicalResult checkOutputPath(const Manifest::Output &output) const;

  std::string kind;
  std::string outputPath;
  /// Empty if the weights go in the output.
  std::string weightsPath;
  /// A config that has this target and nothing else.
  std::string replay;
  /// Without a back end if the config has no target.
  ConfigTarget target;
  const TakesUnits *unitTaker = nullptr;
};

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_EMIT_H
