#include "graft/Report.h"

llvm::LogicalResult graft::reportError(const llvm::Twine &message) {
  llvm::WithColor::error() << message << "\n";
  return llvm::failure();
}
