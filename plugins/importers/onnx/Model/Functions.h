// A model's own functions, and a first look at all that it calls.

#ifndef GRAFT_ONNX_MODEL_FUNCTIONS_H
#define GRAFT_ONNX_MODEL_FUNCTIONS_H

#include "Model/Schema.h"

#include "llvm/Support/LogicalResult.h"

#include <map>

namespace graft::onnx {

struct Function {
  const proto::FunctionProto &definition;
  std::vector<proto::AttributeProto> defaults;
  int64_t opset;
};

class Functions {
public:
  explicit Functions(const proto::ModelProto &model);

  /// Null unless `node` calls one.
  const Function *find(const proto::NodeProto &node) const;

private:
  /// By domain, name and overload.
  std::map<std::array<std::string, 3>, Function> functions;
};

/// Refuses a model whose operators are not all supported, and names each; or
/// that calls itself, or is too large once its functions are inlined.
llvm::LogicalResult checkOperators(const proto::ModelProto &model,
                                   const Functions &functions,
                                   llvm::StringRef path);

} // namespace graft::onnx

#endif // GRAFT_ONNX_MODEL_FUNCTIONS_H
