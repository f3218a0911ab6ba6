// Errors at a place in a text file, such as a config.

#ifndef GRAFT_HOST_SUPPORT_PLACE_H
#define GRAFT_HOST_SUPPORT_PLACE_H

#include "graft/Report.h"

#include "llvm/Support/SourceMgr.h"

#include <memory>

namespace graft {

/// A place in a text file. It keeps the text alive, to show the line.
struct Place {
  std::shared_ptr<llvm::SourceMgr> file;
  llvm::SMLoc position;

  /// Prints an error with the line and a caret, and returns failure.
  llvm::LogicalResult reportError(const llvm::Twine &message) const {
    if (!file)
      return graft::reportError(message);
    file->PrintMessage(position, llvm::SourceMgr::DK_Error, message);
    return llvm::failure();
  }

  llvm::StringRef getPath() const {
    return file->getMemoryBuffer(file->getMainFileID())->getBufferIdentifier();
  }
};

} // namespace graft

#endif // GRAFT_HOST_SUPPORT_PLACE_H
