// Reading a safetensors file: a length, a header in JSON, and then the data.

#ifndef GRAFT_HOST_WEIGHTS_SAFETENSORS_H
#define GRAFT_HOST_WEIGHTS_SAFETENSORS_H

#include "graft/LargeFiles.h"

#include <vector>

namespace graft {

struct StoredTensor {
  std::string name;
  /// As in "F32".
  std::string type;
  std::vector<int64_t> shape;
  llvm::StringRef bytes;
  /// It holds the bytes.
  MappedFile file;
};

/// Maps the file, and checks its whole header. Reports its errors.
llvm::FailureOr<std::vector<StoredTensor>>
readSafetensors(llvm::StringRef path);

} // namespace graft

#endif // GRAFT_HOST_WEIGHTS_SAFETENSORS_H
