// The host's half of a CUDA program.

#ifndef GRAFT_CUDA_HOSTCODE_H
#define GRAFT_CUDA_HOSTCODE_H

#include "TensorMaps.h"
#include "graft/Backend/CInterface.h"
#include "graft/Backend/Launches.h"
#include "graft/Backend/Weights.h"

namespace graft {

/// The bytes of a CudaProgram, for a program that compileNvptx has seen.
/// `cubin` may be empty.
std::string encodeCudaProgram(const HostProgram &host,
                              const KernelDeclarations &declared,
                              const Weights &weights, llvm::StringRef cubin,
                              llvm::StringRef ptx);

/// An object file that holds `program` and the runtime, and exports only
/// `entries`: one for each of the program's functions, in order. It reads the
/// weights from `weightsFile`, or without one, awaits Weights::writeObject.
llvm::FailureOr<std::string> emitCudaObject(llvm::StringRef program,
                                            llvm::ArrayRef<CFunction> entries,
                                            const Weights &weights,
                                            llvm::StringRef weightsFile);

} // namespace graft

#endif // GRAFT_CUDA_HOSTCODE_H
