#include "Target/Backend.h"

llvm::FailureOr<std::unique_ptr<graft::Backend>>
graft::createCpuBackend(const Config &config) {
  return reportError("the target 'cpu' is not implemented");
}
