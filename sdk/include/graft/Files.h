// Where Graft's own files are, and how its outputs are written.

#ifndef GRAFT_FILES_H
#define GRAFT_FILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/ErrorOr.h"
#include "llvm/Support/LogicalResult.h"

#include <string>
#include <vector>

namespace graft {

/// `relative` under the tree that the running tool belongs to.
std::string getInstallPath(const llvm::Twine &relative);

/// `path` from the root; as it is if the working directory is gone.
std::string makeAbsolute(const llvm::Twine &path);

/// The paths in `folder` that end in `extension`, sorted.
llvm::ErrorOr<std::vector<std::string>> listFiles(const llvm::Twine &folder,
                                                  llvm::StringRef extension);

/// Whether `path` is standard output, a device or a pipe.
bool isStream(llvm::StringRef path);

/// A plain pair, whose layout is final.
struct OutputFile {
  std::string path;
  std::string contents;
};

/// Writes every file whole, or reports an error and leaves them as they were.
llvm::LogicalResult writeFiles(llvm::ArrayRef<OutputFile> files);

} // namespace graft

#endif // GRAFT_FILES_H
