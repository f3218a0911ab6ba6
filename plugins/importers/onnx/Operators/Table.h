// The operators that are supported. Each file of this folder has the table of
// one family, from which the list in docs/onnx.md is generated.

#ifndef GRAFT_ONNX_OPERATORS_TABLE_H
#define GRAFT_ONNX_OPERATORS_TABLE_H

#include "Model/Node.h"

namespace graft::onnx {

struct Operator {
  llvm::StringLiteral name;
  /// The opset that brought it.
  int since;
  /// The first `minInputs` are there when `convert` is called.
  int minInputs;
  int maxInputs;
  /// Those of all its versions, separated by spaces. Any other is refused.
  llvm::StringLiteral attributes;
  /// Gives the first output, and sets any others.
  Tensor (*convert)(Node &);
  /// What a user should know of it, as Markdown.
  llvm::StringLiteral note = "";
};

/// As `maxInputs`.
inline constexpr int many = INT_MAX;

struct Family {
  llvm::StringLiteral name;
  ArrayRef<Operator> operators;
};

ArrayRef<Family> getFamilies();
/// Null if it is not supported.
const Operator *findOperator(StringRef name);

} // namespace graft::onnx

#endif // GRAFT_ONNX_OPERATORS_TABLE_H
