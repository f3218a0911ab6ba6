// The `transform.tune.knob` ops of schedules, as params.

#ifndef GRAFT_HOST_PIPELINE_KNOBS_H
#define GRAFT_HOST_PIPELINE_KNOBS_H

#include "Config/Config.h"

#include <set>

namespace mlir {
class MLIRContext;
class Operation;
class OpPassManager;
} // namespace mlir

namespace graft {

/// Of several knobs with one name, the first counts. A schedule that does not
/// parse is reported through the context.
class Knobs {
public:
  explicit Knobs(mlir::MLIRContext &context) : context(context) {}

  /// Those of a config's schedules and transform libraries.
  llvm::LogicalResult addStages(const Config &config);

  /// Those that the `graft-interpreter`s among `passes` would run, and their
  /// libraries. Calls `addPayload` if one takes its schedule from the payload.
  llvm::LogicalResult
  addPasses(const mlir::OpPassManager &passes,
            llvm::function_ref<llvm::LogicalResult()> addPayload);

  llvm::LogicalResult addText(llvm::MemoryBufferRef text);
  void add(mlir::Operation *root, bool keepsOptions = true);

  /// Each knob's value, and its options if it has several of that type. What is
  /// no boolean, number or string is the text of its attribute. A shipped
  /// schedule gives no options, since its configs say which of them work.
  Params::Map params;
  /// The knobs that select no value. In `params` they have their first option.
  std::set<std::string> unset;

private:
  llvm::LogicalResult addFile(llvm::StringRef path);
  llvm::LogicalResult addLibraries(llvm::StringRef pipeline);

  mlir::MLIRContext &context;
};

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_KNOBS_H
