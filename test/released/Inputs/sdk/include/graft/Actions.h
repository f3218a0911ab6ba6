// What graft-interpreter tells a context's action handler, if it has one.

#ifndef GRAFT_ACTIONS_H
#define GRAFT_ACTIONS_H

#include "graft/Outcome.h"

#include "mlir/IR/Action.h"

namespace graft {

/// One run of a step, outside matchers. A handler that does not execute it ends
/// the schedule there, with success. Later versions add fields at the end.
struct StepAction : mlir::tracing::ActionImpl<StepAction> {
  static constexpr llvm::StringLiteral tag = "graft-step";

  struct Facts {
    mlir::Operation *step;
    mlir::Operation *payloadRoot;
    /// It changes the payload itself, and not only through steps in it.
    bool changesPayload;
    /// It does so without Graft's guarantees.
    bool hasNoTwin;
    /// The ops that its operands point to, before it runs.
    llvm::SmallVector<mlir::Operation *> targets;
    llvm::SmallVector<size_t> operandSizes;
    /// These two are set by the execution. The handler may replace the outcome.
    llvm::SmallVector<size_t> resultSizes;
    Outcome outcome;
  };

  StepAction(llvm::ArrayRef<mlir::IRUnit> units, Facts &facts)
      : ActionImpl(units), facts(facts) {}

  void print(llvm::raw_ostream &os) const override {
    os << "`" << tag << " " << facts.step->getName() << "`";
  }

  Facts &facts;
};

/// One run of a whole schedule. Later versions add fields at the end.
struct ScheduleAction : mlir::tracing::ActionImpl<ScheduleAction> {
  static constexpr llvm::StringLiteral tag = "graft-schedule";

  struct Facts {
    /// The op that the pass runs on.
    mlir::Operation *payload;
    /// A module with all that the schedule needs; null if `payload` holds that.
    /// It is valid only before the execution.
    mlir::Operation *schedule;
    /// The options that run the same schedule again, once it is in the IR.
    std::string options;
    /// Set by the execution.
    bool succeeded;
  };

  ScheduleAction(llvm::ArrayRef<mlir::IRUnit> units, Facts &facts)
      : ActionImpl(units), facts(facts) {}

  Facts &facts;
};

} // namespace graft

#endif // GRAFT_ACTIONS_H
