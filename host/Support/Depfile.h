// The text of --depfile.

#ifndef GRAFT_HOST_SUPPORT_DEPFILE_H
#define GRAFT_HOST_SUPPORT_DEPFILE_H

#include "graft/Inputs.h"

#include "llvm/Support/LogicalResult.h"

namespace graft {

/// A rule for Make and Ninja: `output` depends on each recorded file. Each of
/// those gets an empty rule, so that Make goes on if it is removed.
llvm::FailureOr<std::string> formatDepfile(llvm::StringRef output);

} // namespace graft

#endif // GRAFT_HOST_SUPPORT_DEPFILE_H
