// ONNX's element types, and the MLIR types that hold them.

#ifndef GRAFT_ONNX_TENSORS_DATATYPE_H
#define GRAFT_ONNX_TENSORS_DATATYPE_H

#include "mlir/IR/Types.h"
#include "llvm/ADT/APFloat.h"

namespace graft::onnx {

using llvm::ArrayRef;
using llvm::function_ref;
using llvm::SmallVector;
using llvm::StringRef;
using llvm::Twine;

/// Numbered as TensorProto.DataType is, up to Int2.
enum class DataType {
  Undefined,
  Float,
  UInt8,
  Int8,
  UInt16,
  Int16,
  Int32,
  Int64,
  String,
  Bool,
  Float16,
  Double,
  UInt32,
  UInt64,
  Complex64,
  Complex128,
  BFloat16,
  Float8E4M3FN,
  Float8E4M3FNUZ,
  Float8E5M2,
  Float8E5M2FNUZ,
  UInt4,
  Int4,
  Float4E2M1,
  Float8E8M0,
  UInt2,
  Int2,
  /// MLIR's `index`.
  Index,
  /// A list of tensors whose length is known at import.
  Sequence,
};

struct DataTypeInfo {
  enum Kind { Other, Bool, Signed, Unsigned, Float };

  llvm::StringLiteral name;
  Kind kind;
  unsigned bits;
  /// What holds a value. No target computes in the narrowest types, so a wider
  /// one holds each exactly.
  DataType storage;
  const llvm::fltSemantics &(*getSemantics)() = nullptr;
};

const DataTypeInfo &describe(DataType type);

/// Undefined if `number` is none of ONNX's.
DataType toDataType(int64_t number);

/// Integers are signless. Null unless `type` is numeric.
mlir::Type toMlirType(DataType type, mlir::MLIRContext *context);

inline StringRef getName(DataType type) { return describe(type).name; }
inline bool isNumeric(DataType type) {
  return describe(type).kind != DataTypeInfo::Other;
}
inline bool isFloat(DataType type) {
  return describe(type).kind == DataTypeInfo::Float;
}
inline bool isSigned(DataType type) {
  return describe(type).kind == DataTypeInfo::Signed;
}
inline bool isUnsigned(DataType type) {
  return describe(type).kind == DataTypeInfo::Unsigned;
}
inline bool isInteger(DataType type) {
  return isSigned(type) || isUnsigned(type);
}

/// The type in which sums and formulas of several steps are computed.
inline DataType getComputeType(DataType type) {
  return isFloat(type) && type != DataType::Double ? DataType::Float : type;
}

} // namespace graft::onnx

#endif // GRAFT_ONNX_TENSORS_DATATYPE_H
