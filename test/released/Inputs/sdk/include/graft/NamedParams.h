// `params(name = %p, ...)`: params that stand in for an op's number attributes.

#ifndef GRAFT_NAMEDPARAMS_H
#define GRAFT_NAMEDPARAMS_H

#include "mlir/IR/OpImplementation.h"

namespace graft {
namespace detail {
mlir::LogicalResult verifyNamedParams(mlir::Operation *op, size_t numParams,
                                      llvm::ArrayRef<llvm::StringRef> known);
} // namespace detail

/// Verifies that each param has one of the op's `paramNames`, and none twice.
template <typename OpT>
struct TakesParams : mlir::OpTrait::TraitBase<OpT, TakesParams> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return detail::verifyNamedParams(op, OpT(op).getParams().size(),
                                     OpT::getKnownParamNames());
  }
};

using UnresolvedOperands =
    llvm::SmallVectorImpl<mlir::OpAsmParser::UnresolvedOperand>;

/// `custom<NamedParams>($params, $param_names)`, for an op whose type lists all
/// its operands: `params(factor = %p)`.
mlir::ParseResult parseNamedParams(mlir::OpAsmParser &parser,
                                   UnresolvedOperands &params,
                                   mlir::ArrayAttr &names);
void printNamedParams(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                      mlir::OperandRange params, mlir::ArrayAttr names);

/// `custom<NamedParams>($params, $param_names, type($params))`, for any other:
/// `params(factor = %p : !transform.any_param)`.
mlir::ParseResult parseNamedParams(mlir::OpAsmParser &parser,
                                   UnresolvedOperands &params,
                                   mlir::ArrayAttr &names,
                                   llvm::SmallVectorImpl<mlir::Type> &types);
void printNamedParams(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                      mlir::OperandRange params, mlir::ArrayAttr names,
                      mlir::TypeRange types);

} // namespace graft

#endif // GRAFT_NAMEDPARAMS_H
