// Numbers and their arithmetic, as C expressions.
//
// An integer is held unsigned, so that it wraps, with zeros above its width. A
// float of 16 bits is held as its bits.

#ifndef CBACKEND_SCALARS_H
#define CBACKEND_SCALARS_H

#include "mlir/IR/Operation.h"

namespace cbackend {

/// The C type that holds a number of this type; empty if there is none.
std::string getScalarType(mlir::Type type);

/// The number of `type` that has these bits.
std::string writeLiteral(mlir::Type type, const llvm::APInt &bits);

/// `bits` without what lies above the width of `type`.
std::string truncate(mlir::Type type, const std::string &bits);

/// The integer in `variable`, with its sign.
std::string asSigned(mlir::Type type, const std::string &variable);

/// The result of `op`, given the variables or literals of its operands. Empty
/// if it is no op on numbers that this file knows.
std::string writeExpression(mlir::Operation *op,
                            llvm::ArrayRef<std::string> operands);

} // namespace cbackend

#endif // CBACKEND_SCALARS_H
