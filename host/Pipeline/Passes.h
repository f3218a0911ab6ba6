// The passes that the shipped configs add to MLIR's.

#ifndef GRAFT_HOST_PIPELINE_PASSES_H
#define GRAFT_HOST_PIPELINE_PASSES_H

namespace mlir {
class Operation;
} // namespace mlir

namespace graft {

/// What graft-prepare-llvm records on a public function, since LLVM's types do
/// not say it: a dictionary of `name`, `type`, and the `arguments`' attributes.
inline constexpr char interfaceAttrName[] = "graft.interface";

/// What a cf.assert becomes: a call of this function with the condition and the
/// Status to return if it is false. The call holds the message.
inline constexpr char assertFunctionName[] = "graft.assert";
inline constexpr char messageAttrName[] = "graft.message";

/// Marks an scf.for of graft-decompose whose iterations are independent.
inline constexpr char parallelAttrName[] = "graft.parallel";

/// The last op in the block of `allocation` that may use its buffer. Null if
/// the buffer may outlive that block, or is freed.
mlir::Operation *findLastUse(mlir::Operation *allocation);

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

#endif // GRAFT_HOST_PIPELINE_PASSES_H
