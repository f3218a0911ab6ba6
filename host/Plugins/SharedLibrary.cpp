#include "Plugins/SharedLibrary.h"

// Boost.DLL 1.74 uses std::vector without including it.
#include <vector>

#include <boost/dll/shared_library.hpp>
#include <list>

namespace dll = boost::dll;

template <typename Function>
static void find(const dll::shared_library &library, const char *name,
                 Function *&function) {
  if (library.has(name))
    function = &library.get<Function>(name);
}

llvm::Expected<graft::EntryPoints>
graft::openSharedLibrary(const std::string &path, Binding binding) {
  // Never destroyed: registries keep pointers into plugins until the very end.
  static auto &libraries = *new std::list<dll::shared_library>;
  try {
    const dll::shared_library &library = libraries.emplace_back(
        path, (binding == Binding::Now ? dll::load_mode::rtld_now
                                       : dll::load_mode::rtld_lazy) |
                  dll::load_mode::rtld_local);
    EntryPoints entries;
    find(library, dialectEntryName, entries.dialect);
    find(library, passEntryName, entries.passes);
    find(library, detail::factoryEntryName, entries.findFactory);
    return entries;
  } catch (const std::exception &exception) {
    // Boost wraps the loader's reason in words and an errno of its own.
    llvm::StringRef text = exception.what();
    llvm::StringRef reason = text.split("(dlerror: ").second.rsplit("):").first;
    return llvm::createStringError(reason.empty() ? text : reason);
  }
}
