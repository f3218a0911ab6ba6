// What a step tells the interpreter and its trace, beside its outcome.

#ifndef GRAFT_STEPS_H
#define GRAFT_STEPS_H

#include "mlir/IR/Action.h"
#include "mlir/IR/Operation.h"

namespace graft {

/// Whether an op of this name keeps the promise of docs/twins.md: it is one of
/// `transform.graft.*`, or its definition sets `keepsMeaning`.
bool keepsMeaning(mlir::OperationName step);

/// Tells the trace that the running step, though it succeeds, leaves `op` as it
/// was. `reason` reads as a refusal does, and is only made if there is a trace.
void noteUntransformed(mlir::Operation *op, const llvm::Twine &reason);

/// How an action handler hears of that. Later versions add fields at the end.
struct UntransformedAction : mlir::tracing::ActionImpl<UntransformedAction> {
  static constexpr llvm::StringLiteral tag = "graft-untransformed";

  UntransformedAction(llvm::ArrayRef<mlir::IRUnit> units, mlir::Operation *op,
                      llvm::StringRef reason)
      : ActionImpl(units), op(op), reason(reason) {}

  mlir::Operation *op;
  llvm::StringRef reason;
};

} // namespace graft

#endif // GRAFT_STEPS_H
