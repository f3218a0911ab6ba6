// Errors that have no place in the IR: about files, tools and devices.

#ifndef GRAFT_REPORT_H
#define GRAFT_REPORT_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/LogicalResult.h"
#include "llvm/Support/WithColor.h"

namespace graft {

/// Prints an error, and returns failure.
llvm::LogicalResult reportError(const llvm::Twine &message);

} // namespace graft

#endif // GRAFT_REPORT_H
