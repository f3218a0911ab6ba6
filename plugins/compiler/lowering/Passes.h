// The passes that the shipped configs add to MLIR's. Passes.td describes them.

#ifndef GRAFT_LOWERING_PASSES_H
#define GRAFT_LOWERING_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace graft {

#define GEN_PASS_DECL
#include "Passes.h.inc"

void registerLoweringPasses();

} // namespace graft

#endif // GRAFT_LOWERING_PASSES_H
