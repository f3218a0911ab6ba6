// The generator behind the ops that launch contractions.

#ifndef GRAFT_KERNELS_GPU_CONTRACTION_LAUNCH_H
#define GRAFT_KERNELS_GPU_CONTRACTION_LAUNCH_H

#include "Gpu/Contraction/Plan.h"
#include "graft/ResultList.h"

namespace graft::gemm {

/// Replaces `kernel` with launches, which become one entry of `results`.
/// Refuses what Plan::make does, and then changes nothing.
Outcome launchContraction(mlir::RewriterBase &rewriter, const Kernel &kernel,
                          const Contraction &form, const Options &options,
                          ResultList &results, const Target &target);

} // namespace graft::gemm

#endif // GRAFT_KERNELS_GPU_CONTRACTION_LAUNCH_H
