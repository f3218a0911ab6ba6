// The passes that the shipped configs add to MLIR's.

#ifndef GRAFT_LOWERING_PASSES_H
#define GRAFT_LOWERING_PASSES_H

#include "graft/Backend/Attributes.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace graft {

/// Marks an scf.for of graft-decompose whose iterations are independent.
inline constexpr char parallelAttrName[] = "graft.parallel";

/// The last op in the block of `allocation` that may use its buffer. Null if
/// the buffer may outlive that block, or is freed.
mlir::Operation *findLastUse(mlir::Operation *allocation);

#define GEN_PASS_DECL
#include "Passes.h.inc"

void registerLoweringPasses();
void registerBufferSignaturePass();
void registerCheckExtentsPass();
void registerDecomposePass();
void registerDescribeCpuPass();
void registerEraseSchedulesPass();
void registerExpandReshapesPass();
void registerExpandKernelArgumentsPass();
void registerFlattenControlFlowPass();
void registerFreeBuffersPass();
void registerIfPresentPass();
void registerLaunchControlFlowPass();
void registerMergeKernelsPass();
void registerParallelizePass();
void registerPrepareLLVMPass();
void registerSinkIntoLaunchesPass();
void registerPrepareROCDLPass();

} // namespace graft

#endif // GRAFT_LOWERING_PASSES_H
