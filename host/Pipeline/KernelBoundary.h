// What crosses from the host to a kernel: bare pointers and scalars.

#ifndef GRAFT_HOST_PIPELINE_KERNELBOUNDARY_H
#define GRAFT_HOST_PIPELINE_KERNELBOUNDARY_H

namespace graft {

/// Registers two passes, which go before and after gpu-kernel-outlining.
///
/// graft-sink-into-launches leaves the host no access to a buffer: a copy or a
/// store becomes a launch, and each launch computes the views and the scalars
/// that it uses.
///
/// graft-expand-kernel-arguments passes a buffer of dynamic shape as one of
/// rank 0, followed by an index for each dynamic extent.
void registerKernelBoundaryPasses();

} // namespace graft

#endif // GRAFT_HOST_PIPELINE_KERNELBOUNDARY_H
