// The parts of the CUDA toolkit that Graft uses.

#ifndef GRAFT_CUDA_CUDATOOLKIT_H
#define GRAFT_CUDA_CUDATOOLKIT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/LogicalResult.h"

#include <string>

namespace graft {

bool hasPtxas();
std::optional<std::string> searchLibdevice();

/// Each reports the cause and the remedy if it finds nothing. `user` is the
/// function that needs libdevice.
llvm::FailureOr<std::string> findPtxas();
llvm::FailureOr<std::string> findFatbinary();
llvm::FailureOr<std::string> findLibdevice(llvm::StringRef user);

/// Assembles `ptx` to a cubin. Passes on what ptxas says, as of spills.
llvm::FailureOr<std::string> assemblePtx(llvm::StringRef ptx,
                                         llvm::StringRef chip);

/// A cubin, or PTX.
struct CudaImage {
  llvm::StringRef chip;
  std::string code;
  bool isPtx;
};

llvm::FailureOr<std::string> packFatbin(llvm::ArrayRef<CudaImage> images);

} // namespace graft

#endif // GRAFT_CUDA_CUDATOOLKIT_H
