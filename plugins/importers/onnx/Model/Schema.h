// ONNX's schema as protobuf's classes, and the fields that it gained after the
// version 1.12 that Debian 12 has.

#ifndef GRAFT_ONNX_MODEL_SCHEMA_H
#define GRAFT_ONNX_MODEL_SCHEMA_H

#include "llvm/ADT/StringRef.h"

#define ONNX_ML 1
#define ONNX_NAMESPACE onnx
#include <onnx/onnx_pb.h>

namespace graft::onnx {

namespace proto = ::onnx;

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

std::string getOverload(const proto::NodeProto &node);
std::string getOverload(const proto::FunctionProto &function);
/// The default values of its attributes.
std::vector<proto::AttributeProto>
getDefaults(const proto::FunctionProto &function);

inline bool isStandardDomain(llvm::StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

/// The version of the standard operators; 0 if they are not imported.
int64_t getOpset(const Repeated<proto::OperatorSetIdProto> &imports);

/// Its name, or else that of its first output.
llvm::StringRef getLabel(const proto::NodeProto &node);

/// Calls `visit` on the graphs in the attributes of `node`.
void forEachSubgraph(const proto::NodeProto &node,
                     llvm::function_ref<void(const proto::GraphProto &)> visit);

} // namespace graft::onnx

#endif // GRAFT_ONNX_MODEL_SCHEMA_H
