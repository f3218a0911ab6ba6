// Generated. Include it in one source file, after the payload's headers.
#include "graft/Op.h"
#include "graft/PluginEntry.h"
#define GET_OP_CLASSES
#include "Scale.h.inc"
#define GET_OP_CLASSES
#include "Scale.cpp.inc"

void someSourceMustInclude_Scale_ops_inc(::mlir::Dialect &dialect);
void someSourceMustInclude_Scale_ops_inc(::mlir::Dialect &dialect) {
  (void)dialect;
  if (::graft::detail::isOpNameFree(dialect, "transform.kernels.number"))
    ::mlir::RegisteredOperationName::insert<::graft::ops::NumberOp>(dialect);
  ::graft::detail::loadGeneratedDialect(dialect, "arith", "transform.kernels.scale");
  if (::graft::detail::isOpNameFree(dialect, "transform.kernels.scale"))
    ::mlir::RegisteredOperationName::insert<::graft::ops::ScaleOp>(dialect);
}
