// What graft-tblgen keeps of a .td file, between its two phases.

#ifndef GRAFT_TBLGEN_DESCRIPTION_H
#define GRAFT_TBLGEN_DESCRIPTION_H

#include "llvm/Support/JSON.h"

#include <string>
#include <vector>

namespace llvm {
class RecordKeeper;
} // namespace llvm

namespace graft::tblgen {

struct OpDescription {
  std::string name;
  std::string summary;
  /// The op's entry in the reference, as Markdown.
  std::string reference;
};

struct FileDescription {
  /// The generated function that registers the file's ops.
  std::string registrar;
  std::vector<OpDescription> ops;
};

struct PluginDescription {
  std::string name;
  std::string version;
  std::string mlir;
  std::string compiler;
  /// The author's own functions, as qualified names; either may be empty.
  std::string registerHook;
  std::string registerPassesHook;
  std::vector<FileDescription> files;
};

/// The first phase, on one .td file: X.ops.inc, and its FileDescription as
/// JSON.
void emitOps(const llvm::RecordKeeper &records, llvm::raw_ostream &os);
void emitDescription(const llvm::RecordKeeper &records, llvm::raw_ostream &os);

bool fromJSON(const llvm::json::Value &value, OpDescription &op,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, FileDescription &file,
              llvm::json::Path path);

/// The second phase, on a whole plugin: its entry point, and its op reference.
void emitEntry(const PluginDescription &plugin, llvm::raw_ostream &os);
void emitReference(const PluginDescription &plugin, llvm::raw_ostream &os);

} // namespace graft::tblgen

#endif // GRAFT_TBLGEN_DESCRIPTION_H
