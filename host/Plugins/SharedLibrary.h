// Opening a plugin's shared object.

#ifndef GRAFT_HOST_PLUGINS_SHAREDLIBRARY_H
#define GRAFT_HOST_PLUGINS_SHAREDLIBRARY_H

#include "graft/PluginEntry.h"

#include "llvm/Support/Error.h"

namespace mlir {
struct DialectPluginLibraryInfo;
struct PassPluginLibraryInfo;
} // namespace mlir

namespace graft {

inline constexpr char dialectEntryName[] = "mlirGetDialectPluginInfo";
inline constexpr char passEntryName[] = "mlirGetPassPluginInfo";

/// Each is null if the library lacks it.
struct EntryPoints {
  mlir::DialectPluginLibraryInfo (*dialect)() = nullptr;
  mlir::PassPluginLibraryInfo (*passes)() = nullptr;
  detail::FindFactory *findFactory = nullptr;
};

/// When a library's calls of other libraries are resolved. `Now` finds a
/// missing function at once, and takes several times as long.
enum class Binding { Now, Lazy };

/// Loads the library at the absolute `path` for the life of the process. Its
/// symbols are hidden from other libraries.
llvm::Expected<EntryPoints> openSharedLibrary(const std::string &path,
                                              Binding binding);

} // namespace graft

#endif // GRAFT_HOST_PLUGINS_SHAREDLIBRARY_H
