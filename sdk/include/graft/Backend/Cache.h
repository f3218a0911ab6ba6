// Compiling several inputs: on several threads, and each only once.

#ifndef GRAFT_BACKEND_CACHE_H
#define GRAFT_BACKEND_CACHE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LogicalResult.h"

#include <string>
#include <vector>

namespace graft {

/// For a host: makes `folder`, if it does not exist, the cache of this process.
llvm::LogicalResult setCacheFolder(llvm::StringRef folder);

/// For a host: the most threads of compileCached; 0, as at first, for one on
/// each core that the process may use.
void setCompileThreads(unsigned threads);

/// A part of a key that changes when the file does, such as a tool's.
std::string identifyFile(llvm::StringRef path);

/// The same for the library that holds `address`, such as the caller's plugin.
std::string identifyLibrary(const void *address);

/// Gives what `compile` gives for each position in `inputs`, or finds it in the
/// cache. The result must follow from that input and `settings` alone, apart
/// from the versions of LLVM and of the SDK, which the key also has.
///
/// `compile` reports its own errors, and runs on several threads at once. All
/// have ended on return, so the process may then fork.
llvm::FailureOr<std::vector<std::string>>
compileCached(llvm::ArrayRef<std::string> inputs,
              llvm::ArrayRef<std::string> settings,
              llvm::function_ref<llvm::FailureOr<std::string>(size_t)> compile);

} // namespace graft

#endif // GRAFT_BACKEND_CACHE_H
