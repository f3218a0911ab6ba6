// Compiles kernels of the gpu dialect to Vulkan's compute shaders.

#ifndef GRAFT_VULKAN_SHADERS_H
#define GRAFT_VULKAN_SHADERS_H

#include "graft/Backend/Backend.h"
#include "graft/Backend/Launches.h"

#include <map>

namespace graft::vulkan {

/// How an entry point takes the arguments of its launch.
struct Interface {
  /// For a buffer, its binding in set 0. For a scalar, its offset among the
  /// push constants.
  std::vector<uint32_t> places;
  uint32_t numBindings = 0, pushConstantBytes = 0;
  /// Whether the last argument is the status of assertions.
  bool hasStatus = false;
  /// Whether one more binding follows, as `watchLoops` describes.
  bool isWatched = false;
};

struct Shaders {
  std::string code;
  std::map<Launch, Interface> interfaces;
  /// What the device must have, by the names of the members of Vulkan's
  /// structures.
  std::vector<llvm::StringRef> features, properties;
};

struct ShaderOptions {
  /// From the config's params.
  static mlir::FailureOr<ShaderOptions> read(const TargetOptions &target);

  /// Whether to ask the device to keep NaNs, infinities and the signs of zeros.
  bool preservesNans = true;
  /// For llvmpipe, which cuts every loop short once a shader has run 65535
  /// iterations. A kernel with loops then takes two more words: 2, and a flag
  /// that it sets if this has happened.
  bool watchLoops = false;
};

/// Makes one module, with an entry point for each kernel, and fills in the
/// launches' names and shared bytes. legalizeKernels must have run.
mlir::FailureOr<Shaders> compileShaders(mlir::SymbolTableCollection &symbols,
                                        mlir::ModuleOp module,
                                        llvm::ArrayRef<Launch> launches,
                                        const ShaderOptions &options);

} // namespace graft::vulkan

#endif // GRAFT_VULKAN_SHADERS_H
