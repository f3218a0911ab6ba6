// Keeping a run's outputs off its inputs, and off each other.

#ifndef GRAFT_HOST_SUPPORT_OVERWRITES_H
#define GRAFT_HOST_SUPPORT_OVERWRITES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/LogicalResult.h"

#include <filesystem>
#include <string>
#include <vector>

namespace graft {

/// `path` from the root and without links, as far as it exists.
std::filesystem::path resolveLinks(llvm::StringRef path);

/// Reports an output that would replace one of `kept`, or another output.
llvm::LogicalResult checkOverwrites(llvm::ArrayRef<std::string> outputs,
                                    llvm::ArrayRef<std::string> kept);

} // namespace graft

#endif // GRAFT_HOST_SUPPORT_OVERWRITES_H
