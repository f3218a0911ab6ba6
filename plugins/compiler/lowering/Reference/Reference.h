// The passes of the configs `reference` and `reference-cuda`. Reference.td
// describes them. They judge Graft's other passes, so they call none of those.

#ifndef GRAFT_LOWERING_REFERENCE_REFERENCE_H
#define GRAFT_LOWERING_REFERENCE_REFERENCE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace graft::reference {

#define GEN_PASS_DECL
#include "Reference.h.inc"

#define GEN_PASS_REGISTRATION
#include "Reference.h.inc"

} // namespace graft::reference

#endif // GRAFT_LOWERING_REFERENCE_REFERENCE_H
