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
  /// Something that a plugin defines. No two plugins define one name.
  struct Entry {
    std::string name;
    std::string summary;
    bool operator==(const Entry &) const = default;
  };
  using Op = Entry;
  /// Its name is the extension of its files, without the dot.
  using Importer = Entry;

  // graft/Pass.td and graft/Backend.td describe the fields of these.
  struct Pass : Entry {
    std::vector<std::string> pipelineOptions;
    bool operator==(const Pass &) const = default;
  };
  struct Output {
    std::string name;
    bool isText = false, hasHeader = false, hasLaunchDescription = false;
    bool operator==(const Output &) const = default;
  };
  struct Target : Entry {
    std::vector<Output> outputs;
    bool operator==(const Target &) const = default;
  };
  struct Device : Entry {
    std::string target;
    bool hasTwoOrders = false;
    std::string referenceConfig, referenceDialect;
    bool operator==(const Device &) const = default;
  };

  std::string name;
  std::string version;
  int64_t sdkAbi = 0;
  std::string mlir;
  std::string compiler;
  std::vector<Op> ops;
  std::vector<Pass> passes;
  std::vector<Target> targets;
  std::vector<Device> devices;
  std::vector<Importer> importers;
  /// The file names of plugins that are loaded with this one.
  std::vector<std::string> loads;
  /// A plugin of this name may define some of the ops, and then keeps them.
  std::string partOf;
  /// It registers nothing with MLIR, so it can wait until a run needs it.
  bool isOnDemand = false;
  /// The ops whose definitions set `keepsMeaning`.
  std::vector<std::string> keepMeaning;
  bool operator==(const Manifest &) const = default;

  static llvm::Expected<Manifest> parse(llvm::StringRef text);

  /// Fails if the plugin is for another MLIR major or a newer SDK.
  llvm::Error checkCompatible() const;

  /// Fails if `other`, loaded from `otherPath`, has the plugin's name, or
  /// defines something that it does.
  llvm::Error checkDistinctFrom(const Manifest &other,
                                llvm::StringRef otherPath) const;
};

/// Whether a file name is that of another major version's libMLIR or libLLVM.
LLVM_LIBRARY_VISIBILITY bool isForeignMLIRLibrary(llvm::StringRef fileName);

} // namespace graft

#endif // GRAFT_MANIFEST_MANIFEST_H
