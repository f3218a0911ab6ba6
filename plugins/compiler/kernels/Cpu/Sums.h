// The arithmetic of a sum of products, on numbers or vectors.

#ifndef GRAFT_KERNELS_CPU_SUMS_H
#define GRAFT_KERNELS_CPU_SUMS_H

#include "Cpu/Emitter.h"
#include "graft/Types.h"

namespace graft::cpu {

/// At least 32 bits: few CPUs multiply narrower numbers as fast, if at all.
inline mlir::Type getSumType(mlir::Type element) {
  if (getElementBytes(element) >= 4)
    return element;
  mlir::Builder builder(element.getContext());
  return mlir::isa<mlir::FloatType>(element) ? mlir::Type(builder.getF32Type())
                                             : builder.getI32Type();
}

/// Between an element type and its getSumType, either way.
inline mlir::Value emitConversion(Emitter &e, mlir::Value scalar,
                                  mlir::Type to) {
  if (scalar.getType() == to)
    return scalar;
  bool isWider = getElementBytes(to) > getElementBytes(scalar.getType());
  if (mlir::isa<mlir::FloatType>(to))
    return isWider ? mlir::Value(e.create<mlir::arith::ExtFOp>(to, scalar))
                   : e.create<mlir::arith::TruncFOp>(to, scalar);
  return isWider ? mlir::Value(e.create<mlir::arith::ExtUIOp>(to, scalar))
                 : e.create<mlir::arith::TruncIOp>(to, scalar);
}

/// A product and a sum of floats may fuse.
inline mlir::Value emitAdd(Emitter &e, mlir::Value a, mlir::Value b) {
  if (mlir::getElementTypeOrSelf(a).isInteger())
    return e.create<mlir::arith::AddIOp>(a, b);
  return e.create<mlir::arith::AddFOp>(a, b,
                                       mlir::arith::FastMathFlags::contract);
}

inline mlir::Value emitMultiply(Emitter &e, mlir::Value a, mlir::Value b) {
  if (mlir::getElementTypeOrSelf(a).isInteger())
    return e.create<mlir::arith::MulIOp>(a, b);
  return e.create<mlir::arith::MulFOp>(a, b,
                                       mlir::arith::FastMathFlags::contract);
}

/// `start + sum`, of the type of `start`.
inline mlir::Value emitTotal(Emitter &e, mlir::Value start, mlir::Value sum) {
  return emitConversion(
      e, emitAdd(e, emitConversion(e, start, sum.getType()), sum),
      start.getType());
}

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_SUMS_H
