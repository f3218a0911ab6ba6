// The files beside a model that hold the data of its tensors.

#ifndef GRAFT_ONNX_MODEL_EXTERNALDATA_H
#define GRAFT_ONNX_MODEL_EXTERNALDATA_H

#include "Model/Schema.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace graft::onnx {

/// Memory that stays while `owner` does.
struct Bytes {
  llvm::StringRef data;
  std::shared_ptr<const void> owner;
};

class ExternalData {
public:
  explicit ExternalData(llvm::StringRef modelPath);

  /// Maps the part of a file that `tensor` names, or `size` bytes of it if the
  /// tensor gives no length. The file must lie under the model's folder.
  llvm::Expected<Bytes> read(const proto::TensorProto &tensor, uint64_t size);

private:
  llvm::Expected<std::shared_ptr<llvm::MemoryBuffer>>
  open(llvm::StringRef location);

  std::string folder;
  llvm::StringMap<std::shared_ptr<llvm::MemoryBuffer>> files;
};

} // namespace graft::onnx

#endif // GRAFT_ONNX_MODEL_EXTERNALDATA_H
