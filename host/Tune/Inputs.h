// The files that plugins and targets declare, on which a trial's time depends.
//
// Those that lowering the config as it is reads are in the key of the search.
// Others show only when a trial compiles or runs, so its record names them.

#ifndef GRAFT_HOST_TUNE_INPUTS_H
#define GRAFT_HOST_TUNE_INPUTS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <map>
#include <set>
#include <string>

namespace graft {

/// From an absolute path to a hash of the contents.
using FileHashes = std::map<std::string, std::string>;

/// In 16 hexadecimal digits.
std::string hashBytes(llvm::StringRef bytes);

/// Empty unless `path` is a regular file that can be read. Each file is read
/// once, so this gives the contents that the search began with.
std::string hashFile(const std::string &path);

class DeclaredInputs {
public:
  /// `known` are the files of the config, which the key covers in another way.
  explicit DeclaredInputs(llvm::ArrayRef<std::string> known)
      : excluded(known.begin(), known.end()) {}

  /// A hash of the contents of the inputs so far, or empty if there are none.
  /// Later calls leave those out.
  std::string takeHash();

  /// The inputs so far, but for Graft's own files, which its version stands
  /// for.
  FileHashes get() const;

private:
  std::set<std::string> excluded;
};

} // namespace graft

#endif // GRAFT_HOST_TUNE_INPUTS_H
