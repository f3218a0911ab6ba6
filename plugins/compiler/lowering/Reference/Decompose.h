// The definitions of compound ops, in terms of simpler ones.

#ifndef GRAFT_LOWERING_REFERENCE_DECOMPOSE_H
#define GRAFT_LOWERING_REFERENCE_DECOMPOSE_H

#include "Reference/Builders.h"

namespace graft::reference {

/// Replaces each compound op within `root`.
void decomposeAll(mlir::Operation *root);

/// Each builds the result of `op`, or gives null if it is not of its kind. The
/// first is for ops that only place elements: pad, concat, pack and the like.
mlir::Value defineDataMovement(LocBuilder &b, mlir::Operation *op);
mlir::Value defineWinograd(LocBuilder &b, mlir::Operation *op);

} // namespace graft::reference

#endif // GRAFT_LOWERING_REFERENCE_DECOMPOSE_H
