// The op through which the interpreter gains control at each step.

#ifndef GRAFT_CORE_INTERPRETER_PROXYOP_H
#define GRAFT_CORE_INTERPRETER_PROXYOP_H

#include "graft/Outcome.h"

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace graft {

/// What a proxy op does when MLIR applies it.
struct Proxy {
  /// The op whose effects the proxy op reports as its own, or null.
  mlir::Operation *standsFor;
  std::function<Outcome(mlir::transform::TransformState &)> run;
};

/// Creates an op without operands or results, located at `step`, and allowed in
/// a matcher unless it stands for an op that is not. `proxy` must outlive it.
void createProxyOp(mlir::OpBuilder &builder, mlir::Operation *step,
                   Proxy &proxy);

void registerProxyOps(mlir::DialectRegistry &registry);

} // namespace graft

#endif // GRAFT_CORE_INTERPRETER_PROXYOP_H
