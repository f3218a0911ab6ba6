#include "Target/Backend.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

using Factory = FailureOr<std::unique_ptr<Backend>> (*)(const Config &);

constexpr std::pair<StringRef, Factory> backends[] = {
    {"cpu", createCpuBackend},
    {"cuda", createCudaBackend},
    {"vulkan", createVulkanBackend},
    {"rocm", createRocmBackend},
};

FailureOr<std::unique_ptr<Backend>> graft::createBackend(const Config &config) {
  const Setting &kind = config.targetKind;
  for (auto [name, create] : backends)
    if (name == kind.text)
      return create(config);
  return kind.place.reportError(
      "unknown target kind '" + kind.text + "'; expected one of " +
      llvm::join(llvm::make_first_range(backends), ", "));
}

LogicalResult graft::checkChips(const Config &config, ArrayRef<StringRef> chips,
                                ArrayRef<StringRef> known) {
  if (!config.chip)
    return config.targetKind.place.reportError(
        "the target '" + config.targetKind.text + "' needs a 'chip'");
  for (StringRef chip : chips)
    if (!llvm::is_contained(known, chip))
      return config.chip.place.reportError("unknown chip '" + chip +
                                           "'; expected one of " +
                                           llvm::join(known, ", "));
  return success();
}
