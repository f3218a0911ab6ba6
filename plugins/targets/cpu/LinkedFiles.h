// The files of a config's `link`. Bitcode joins the program before it is
// optimized, objects and archives join its object, and shared libraries are
// left for the loader.

#ifndef GRAFT_CPU_LINKEDFILES_H
#define GRAFT_CPU_LINKEDFILES_H

#include "graft/Backend/Backend.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

namespace llvm {
class Module;
class Triple;
} // namespace llvm

namespace graft {

class LinkedFiles {
public:
  /// Reports a file that is of no kind that can be linked, or is for another
  /// architecture.
  static llvm::FailureOr<LinkedFiles> read(const TargetOptions &options,
                                           const llvm::Triple &triple);

  bool empty() const {
    return bitcode.empty() && objects.empty() && libraries.empty();
  }

  /// Whether an object, an archive or a shared library defines the symbol.
  bool defines(llvm::StringRef name) const { return defined.contains(name); }

  /// Adds the bitcode to `module`, which exports none of it. `locate` gives the
  /// place that calls a function, for the error if the types differ.
  /// `listWanted` gives the symbols that objects apart from `module` use.
  llvm::LogicalResult
  addBitcode(llvm::Module &module,
             llvm::function_ref<llvm::StringSet<>()> listWanted,
             llvm::function_ref<mlir::Location(llvm::StringRef)> locate) const;

  /// `object`, with the objects and what it needs of the archives. Only
  /// `exported` stay visible, so a program can link several such results.
  llvm::FailureOr<std::string>
  addObjects(std::string object, llvm::ArrayRef<std::string> exported) const;

  llvm::ArrayRef<std::string> getLibraries() const { return libraries; }

  /// What links the shared libraries, and lets the loader find them beside the
  /// result or where they are now.
  std::vector<std::string> getLinkerArguments() const;

private:
  llvm::Error add(const std::string &path, const llvm::Triple &triple);
  llvm::Error addSymbols(llvm::MemoryBufferRef file,
                         const llvm::Triple &triple);

  const TargetOptions *options = nullptr;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> bitcode;
  /// Paths. Archives count as objects.
  std::vector<std::string> objects, libraries;
  /// The symbols of those.
  llvm::StringSet<> defined, undefined;
};

} // namespace graft

#endif // GRAFT_CPU_LINKEDFILES_H
