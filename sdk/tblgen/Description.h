// What graft-tblgen keeps of a .td file, between its two phases.

#ifndef GRAFT_TBLGEN_DESCRIPTION_H
#define GRAFT_TBLGEN_DESCRIPTION_H

#include "llvm/Support/JSON.h"

#include <string>
#include <vector>

namespace llvm {
class Record;
class RecordKeeper;
} // namespace llvm

namespace graft::tblgen {

/// An op, a pass, a target, a device or an importer.
struct Definition {
  /// One of those five words.
  std::string kind;
  std::string name;
  std::string summary;
  /// Its further keys in the manifest, as an object.
  llvm::json::Value details = llvm::json::Object();
  /// Its entry in the reference, as Markdown.
  std::string reference;
  /// The qualified name of the function that makes it, if it has one.
  std::string factory;
};

struct FileDescription {
  /// The generated function that registers the file's ops, if it is for ops.
  std::string registrar;
  std::vector<Definition> definitions;
  /// The ops that set `keepsMeaning`.
  std::vector<std::string> keepMeaning;
};

struct PluginDescription {
  std::string name;
  std::string version;
  std::string mlir;
  std::string compiler;
  /// The author's own functions, as qualified names; either may be empty.
  std::string registerHook;
  std::string registerPassesHook;
  std::vector<std::string> loads;
  std::string partOf;
  std::vector<FileDescription> files;

  /// Those of one kind. Devices keep their order, and the others are sorted.
  std::vector<Definition> getAll(llvm::StringRef kind) const;
};

/// The first phase, on one .td file of ops, of passes, or of what has a
/// factory.
FileDescription describeOps(const llvm::RecordKeeper &records);
FileDescription describePasses(const llvm::RecordKeeper &records);
FileDescription describeProvided(const llvm::RecordKeeper &records);
void emitOps(const llvm::RecordKeeper &records, llvm::raw_ostream &os);
void emitFactories(llvm::ArrayRef<Definition> definitions,
                   llvm::raw_ostream &os);

llvm::json::Value toJSON(const Definition &definition);
llvm::json::Value toJSON(const FileDescription &file);
bool fromJSON(const llvm::json::Value &value, Definition &definition,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, FileDescription &file,
              llvm::json::Path path);

/// The second phase, on a whole plugin: its entry points, and its reference.
void emitEntry(const PluginDescription &plugin, llvm::raw_ostream &os);
void emitReference(const PluginDescription &plugin, llvm::raw_ostream &os);

/// A string field; empty if it is absent or unset.
llvm::StringRef getText(const llvm::Record *record, llvm::StringRef field);

/// A TableGen code block, moved left and then indented by `indent` spaces.
std::string reindent(llvm::StringRef text, size_t indent = 0);

/// Declares a function that is known by its qualified name.
void declare(llvm::StringRef result, llvm::StringRef function,
             llvm::StringRef parameters, llvm::raw_ostream &os);

} // namespace graft::tblgen

#endif // GRAFT_TBLGEN_DESCRIPTION_H
