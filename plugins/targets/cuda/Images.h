// Code for a list of chips, such as "sm_80,sm_90". Like compileNvptx, each
// function fills in the launches.

#ifndef GRAFT_CUDA_IMAGES_H
#define GRAFT_CUDA_IMAGES_H

#include "graft/Backend/Launches.h"

namespace graft {

/// A cubin for each chip, and the PTX of the oldest and of the newest.
mlir::FailureOr<std::string> compileFatbin(mlir::ModuleOp module,
                                           const HostProgram &host,
                                           llvm::StringRef chips);

/// What the runtime offers the driver, in that order.
struct DriverImages {
  /// A cubin, or a fatbin of several. Empty if there is no ptxas.
  std::string binary;
  /// For the chips that the binary does not suit.
  std::string ptx;
};

mlir::FailureOr<DriverImages> compileForDriver(mlir::ModuleOp module,
                                               const HostProgram &host,
                                               llvm::StringRef chips);

} // namespace graft

#endif // GRAFT_CUDA_IMAGES_H
