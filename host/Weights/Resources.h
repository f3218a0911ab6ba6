// The data of a payload's dense_resource constants: --weights.

#ifndef GRAFT_HOST_WEIGHTS_RESOURCES_H
#define GRAFT_HOST_WEIGHTS_RESOURCES_H

#include "mlir/IR/Operation.h"

namespace mlir {
class PassManager;
} // namespace mlir

namespace graft {

inline constexpr char weightsHelp[] =
    "Fill dense_resource constants by name from a safetensors file, or those "
    "without data with 'random' numbers";

inline constexpr char randomWeights[] = "random";

struct WeightsRequest {
  /// The values of --weights.
  std::vector<std::string> sources;
  uint64_t seed = 0;
  /// Whether only the time of a run counts, so that with no sources, random
  /// numbers will do.
  bool isOnlyTimed = false;
  /// If it names a function, only the resources that this reaches need data.
  std::string entry;
  /// An importer may have folded a tensor into the code, where one of a file
  /// would be without effect. So each of those must fill a resource.
  bool isImported = false;
};

/// Gives the resources in `root` their data. Reports its errors.
llvm::LogicalResult fillResources(mlir::Operation *root,
                                  const WeightsRequest &request);

/// The same as a pass.
void addFillPass(const WeightsRequest &request, mlir::PassManager &manager);

/// Refuses a resource that has no data, or not as much as its type takes.
llvm::LogicalResult checkResources(mlir::Operation *root);

} // namespace graft

#endif // GRAFT_HOST_WEIGHTS_RESOURCES_H
