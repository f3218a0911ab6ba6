// What --link-flags writes.

#ifndef GRAFT_HOST_PIPELINE_LINKFLAGS_H
#define GRAFT_HOST_PIPELINE_LINKFLAGS_H

#include "Config/Config.h"

namespace graft {

/// A response file with which a C compiler links the shared libraries of the
/// config's `link`, which an object cannot hold. It is empty if there are none.
std::string formatLinkFlags(const Config &config);

/// A response file with one flag a line, in the quoting of LLVM and GCC.
std::string formatResponseFile(llvm::ArrayRef<std::string> flags);

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_LINKFLAGS_H
