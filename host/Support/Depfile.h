// The files that this process has read, for --depfile.

#ifndef GRAFT_HOST_SUPPORT_DEPFILE_H
#define GRAFT_HOST_SUPPORT_DEPFILE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LogicalResult.h"

#include <string>
#include <vector>

namespace graft {

/// Notes that the output depends on this file. Any thread may call it.
void recordInput(llvm::StringRef path);

std::vector<std::string> getRecordedInputs();

/// A rule for Make and Ninja: `output` depends on each recorded file.
llvm::FailureOr<std::string> formatDepfile(llvm::StringRef output);

} // namespace graft

#endif // GRAFT_HOST_SUPPORT_DEPFILE_H
