// What a tool does when it cannot write.

#ifndef GRAFT_HOST_SUPPORT_FAILEDWRITES_H
#define GRAFT_HOST_SUPPORT_FAILEDWRITES_H

namespace graft {

/// Makes a write past the limit on a file's size fail, here and in the programs
/// that this one starts, where a signal would look like a crash. If standard
/// output cannot be written, the tool says so and ends with status 1. Call it
/// right after InitLLVM.
void reportFailedWrites();

} // namespace graft

#endif // GRAFT_HOST_SUPPORT_FAILEDWRITES_H
