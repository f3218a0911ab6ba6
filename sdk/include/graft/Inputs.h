// The files that a run has read, for its depfile.

#ifndef GRAFT_INPUTS_H
#define GRAFT_INPUTS_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace graft {

/// Notes that the output depends on this file. Any thread may call it.
void recordInput(llvm::StringRef path);

/// Sorted, and each once.
std::vector<std::string> getRecordedInputs();

} // namespace graft

#endif // GRAFT_INPUTS_H
