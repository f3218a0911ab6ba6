#include "Passes.h"

namespace graft {
#define GEN_PASS_REGISTRATION
#include "Passes.h.inc"
} // namespace graft

void graft::registerLoweringPasses() {
  registerPasses();
  registerBufferSignaturePass();
  registerCheckExtentsPass();
  registerDecomposePass();
  registerDescribeCpuPass();
  registerEraseSchedulesPass();
  registerExpandReshapesPass();
  registerExpandKernelArgumentsPass();
  registerFlattenControlFlowPass();
  registerFreeBuffersPass();
  registerIfPresentPass();
  registerLaunchControlFlowPass();
  registerMergeKernelsPass();
  registerParallelizePass();
  registerPrepareLLVMPass();
  registerPrepareROCDLPass();
  registerSinkIntoLaunchesPass();
}
