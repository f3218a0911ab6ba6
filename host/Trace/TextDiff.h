// The difference between two printings of IR.

#ifndef GRAFT_HOST_TRACE_TEXTDIFF_H
#define GRAFT_HOST_TRACE_TEXTDIFF_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace graft {

/// The changed lines, marked '-' and '+', with two lines around them. The
/// printer renumbers values, so lines that differ only in the names of values
/// count as equal, unless nothing else differs.
std::string diffIR(llvm::StringRef before, llvm::StringRef after);

} // namespace graft

#endif // GRAFT_HOST_TRACE_TEXTDIFF_H
