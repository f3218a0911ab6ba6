// Whether a named op computes what a generic does.

#ifndef GRAFT_LINALG_FORMS_EQUIVALENCE_H
#define GRAFT_LINALG_FORMS_EQUIVALENCE_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// Whether the ops index the same operands alike, and yield the same
/// expressions. Their loops may be in another order, and their inputs reversed.
/// `named` may lack the flags by which an op of `generic` permits more.
bool computeAlike(mlir::linalg::LinalgOp named, mlir::linalg::LinalgOp generic);

} // namespace graft

#endif // GRAFT_LINALG_FORMS_EQUIVALENCE_H
