// The plugins of this process, for the rest of the SDK.

#ifndef GRAFT_LIB_ADMITTED_H
#define GRAFT_LIB_ADMITTED_H

#include "Manifest.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace graft {

/// Whether `holds` does for a plugin that is loaded. Asks in their order.
LLVM_LIBRARY_VISIBILITY bool
anyAdmitted(llvm::function_ref<bool(const Manifest &)> holds);

/// The folder of the bundled plugins, in any host.
LLVM_LIBRARY_VISIBILITY std::string getBundledFolder();

} // namespace graft

#endif // GRAFT_LIB_ADMITTED_H
