// Files that may be larger than memory: mapped to be read, and streamed to be
// written.

#ifndef GRAFT_LARGEFILES_H
#define GRAFT_LARGEFILES_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/LogicalResult.h"
#include "llvm/Support/MemoryBuffer.h"

namespace graft {

/// Writes the whole contents of a file.
using Writer = llvm::function_ref<void(llvm::raw_ostream &)>;

using MappedFile = std::shared_ptr<const llvm::MemoryBuffer>;

llvm::ErrorOr<MappedFile> mapFile(const llvm::Twine &path);

/// Passes on `bytes` in pieces, whose sizes but the last are multiples of 3.
/// If they lie in a MappedFile, only one piece at a time takes up memory.
void forEachPiece(llvm::StringRef bytes,
                  llvm::function_ref<void(llvm::StringRef)> consume);

inline void writeInPieces(llvm::StringRef bytes, llvm::raw_ostream &os) {
  forEachPiece(bytes, [&](llvm::StringRef piece) { os << piece; });
}

/// Files that wait beside their destinations, so that all are written whole or
/// none is. The methods report their errors.
class Drafts {
public:
  Drafts();
  /// Removes those that still wait.
  ~Drafts();

  /// A stream cannot wait, and is written at once.
  llvm::LogicalResult add(llvm::StringRef path, Writer write);
  /// Moves them into place.
  llvm::LogicalResult commit();

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace graft

#endif // GRAFT_LARGEFILES_H
