// One run of a config's stage, or of its target, as an action handler sees it.

#ifndef GRAFT_HOST_PIPELINE_STAGEACTION_H
#define GRAFT_HOST_PIPELINE_STAGEACTION_H

#include "mlir/IR/Action.h"
#include "mlir/IR/Operation.h"

namespace graft {

struct StageAction : mlir::tracing::ActionImpl<StageAction> {
  static constexpr llvm::StringLiteral tag = "graft-stage";

  struct Facts {
    std::string title;
    mlir::Operation *payload;
    /// A config that does the stage's work and needs no file. It is empty for a
    /// schedule, which is an action of its own.
    std::string replay;
    /// Set by the execution.
    bool succeeded = true;
  };

  StageAction(llvm::ArrayRef<mlir::IRUnit> units, Facts &facts)
      : ActionImpl(units), facts(facts) {}

  /// Does `work` as this action, unless a handler skips it. Shows its progress,
  /// and aims its diagnostics at the payload.
  static llvm::LogicalResult
  run(Facts facts, llvm::function_ref<llvm::LogicalResult()> work);

  Facts &facts;
};

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_STAGEACTION_H
