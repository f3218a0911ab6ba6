// What a plugin says of itself, and whether it fits this process.

#ifndef GRAFT_MANIFEST_MANIFEST_H
#define GRAFT_MANIFEST_MANIFEST_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace graft {

/// A JSON object. Keys are only ever added, after the existing ones; a reader
/// ignores those it does not know, and a newer key is never required.
struct LLVM_LIBRARY_VISIBILITY Manifest {
  struct Op {
    std::string name;
    std::string summary;
    bool operator==(const Op &) const = default;
  };

  std::string name;
  std::string version;
  int64_t sdkAbi = 0;
  std::string mlir;
  std::string compiler;
  std::vector<Op> ops;
  bool operator==(const Manifest &) const = default;

  static llvm::Expected<Manifest> parse(llvm::StringRef text);

  /// Fails if the plugin is for another MLIR major or a newer SDK.
  llvm::Error checkCompatible() const;

  /// Fails if `other`, loaded from `otherPath`, has the plugin's name or one of
  /// its ops.
  llvm::Error checkDistinctFrom(const Manifest &other,
                                llvm::StringRef otherPath) const;
};

/// Whether a file name is that of another major version's libMLIR or libLLVM.
LLVM_LIBRARY_VISIBILITY bool isForeignMLIRLibrary(llvm::StringRef fileName);

} // namespace graft

#endif // GRAFT_MANIFEST_MANIFEST_H
