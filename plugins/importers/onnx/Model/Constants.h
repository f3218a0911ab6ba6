// The tensors that a model holds, as constants.

#ifndef GRAFT_ONNX_MODEL_CONSTANTS_H
#define GRAFT_ONNX_MODEL_CONSTANTS_H

#include "Model/ExternalData.h"
#include "Tensors/Tensor.h"

namespace graft::onnx {

/// A weight becomes a dense_resource that points into the parsed model, or into
/// a mapped file. Any other becomes a plain constant, which may be folded.
class Constants {
public:
  Constants(Builder &builder, std::shared_ptr<const proto::ModelProto> model,
            StringRef modelPath)
      : builder(builder), model(std::move(model)), files(modelPath) {}

  /// `name` is for a resource, if the tensor has none.
  Tensor read(const proto::TensorProto &tensor, StringRef name);
  Tensor read(const proto::SparseTensorProto &sparse, StringRef name);

private:
  /// Dense, in the type that holds `type`. Nothing after an error.
  std::optional<Bytes> getBytes(const proto::TensorProto &tensor);
  Tensor create(DataType type, ArrayRef<Extent> shape, Bytes bytes,
                StringRef name);

  Builder &builder;
  std::shared_ptr<const proto::ModelProto> model;
  ExternalData files;
  /// The body of a function is converted for each call.
  llvm::DenseMap<const void *, Tensor> converted;
  int64_t numSparseBytes = 0;
};

} // namespace graft::onnx

#endif // GRAFT_ONNX_MODEL_CONSTANTS_H
