// The marks on the functions that equal kernels share.

#ifndef GRAFT_BACKEND_CALLS_H
#define GRAFT_BACKEND_CALLS_H

namespace graft {

/// Marks a private function that only launches GPU kernels, and that
/// graft-merge-kernels inlines.
inline constexpr char launchesAttrName[] = "graft.launches";

/// Marks a private function that is a kernel for CPUs. It is only ever called
/// directly, and keeps no address that it is given.
inline constexpr char kernelAttrName[] = "graft.kernel";

} // namespace graft

#endif // GRAFT_BACKEND_CALLS_H
