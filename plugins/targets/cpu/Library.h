// What code needs in order to leave the process and the machine that made it.
// Both functions follow the optimizer, so they change no other code.

#ifndef GRAFT_CPU_LIBRARY_H
#define GRAFT_CPU_LIBRARY_H

#include "Features.h"

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class Module;
} // namespace llvm

namespace graft {

/// Makes each exported function return Status::UnsupportedCpu on a CPU that
/// lacks one of `features`. Only the first call asks the CPU.
void guardEntries(llvm::Module &module, llvm::ArrayRef<CpuFeature> features);

/// Lets code that uses threads be called in a forked child.
void handleForks(llvm::Module &module);

} // namespace graft

#endif // GRAFT_CPU_LIBRARY_H
