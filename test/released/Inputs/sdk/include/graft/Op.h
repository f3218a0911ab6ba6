// Everything that an op built on graft/Op.td needs.

#ifndef GRAFT_OP_H
#define GRAFT_OP_H

#include "graft/ApplyToEach.h"
#include "graft/Checks.h"
#include "graft/Effects.h"
#include "graft/NamedParams.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/IR/TransformTypes.h"
#include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.h"

namespace graft {
using mlir::transform::TransformResults;
using mlir::transform::TransformRewriter;
using mlir::transform::TransformState;
} // namespace graft

#endif // GRAFT_OP_H
