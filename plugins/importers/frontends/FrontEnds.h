// What front ends leave in the IR that they export. Passes.td describes the
// passes.

#ifndef GRAFT_FRONTENDS_FRONTENDS_H
#define GRAFT_FRONTENDS_FRONTENDS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace graft {

#define GEN_PASS_DECL
#include "Passes.h.inc"

void registerFrontEnds(mlir::DialectRegistry &registry);
void registerFrontEndPasses();

/// Makes an error about a front end's own dialect say what lowers it.
void registerDialectHints(mlir::DialectRegistry &registry);

} // namespace graft

#endif // GRAFT_FRONTENDS_FRONTENDS_H
