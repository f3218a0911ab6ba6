#ifndef GRAFT_FRONTENDS_TMTENSOR_OPS_H
#define GRAFT_FRONTENDS_TMTENSOR_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialect-decls.h.inc"
#define GET_OP_CLASSES
#include "op-decls.h.inc"

namespace graft::tm {

inline mlir::RankedTensorType getTensorType(mlir::Value tensor) {
  return llvm::cast<mlir::RankedTensorType>(tensor.getType());
}

using Values = llvm::SmallVector<mlir::Value>;

/// Builds what the op computes, and gives its results.
Values lower(mlir::ImplicitLocOpBuilder &b, AttentionOp op);

} // namespace graft::tm

#endif // GRAFT_FRONTENDS_TMTENSOR_OPS_H
