// The function that C calls: it checks its arguments, and makes descriptors.

#ifndef GRAFT_CPU_ENTRY_H
#define GRAFT_CPU_ENTRY_H

#include "Program.h"

namespace graft {

/// Defines the entry of `function`, and returns its body; null if `lowered`
/// does not take MLIR's descriptors.
llvm::Function *defineEntry(const CFunction &function, llvm::Function *lowered,
                            bool hasState);

} // namespace graft

#endif // GRAFT_CPU_ENTRY_H
