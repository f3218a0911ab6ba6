#include "Shaders.h"
#include "Vulkan.h.inc"
#include "graft/Backend/Backend.h"
#include "graft/Backend/TargetKeys.h"

using namespace mlir;
using namespace graft;
namespace json = llvm::json;

namespace {

/// What one must know to make a device, and each kernel's pipeline.
class VulkanKeys : public TargetKeys {
public:
  explicit VulkanKeys(const vulkan::Shaders &shaders) : shaders(shaders) {}

  void writeTarget(json::OStream &out) const override {
    out.attribute("features", json::Array(shaders.features));
    out.attribute("properties", json::Array(shaders.properties));
  }
  void writeKernel(json::OStream &out, const Launch &launch) const override {
    out.attribute("push_constant_bytes",
                  shaders.interfaces.at(&launch).pushConstantBytes);
  }
  void writeArgument(json::OStream &out, const Launch &launch,
                     size_t position) const override {
    out.attribute(isa<MemRefType>(launch.arguments[position].type)
                      ? "binding"
                      : "push_constant_offset",
                  shaders.interfaces.at(&launch).places[position]);
  }

private:
  const vulkan::Shaders &shaders;
};

class VulkanBackend : public Backend {
public:
  LogicalResult compile(ModuleOp module, StringRef,
                        Artifacts &artifacts) const override {
    FailureOr<std::vector<HostFunction>> functions = readLaunches(module);
    if (failed(functions))
      return failure();
    SymbolTableCollection symbols;
    std::vector<vulkan::Dispatch> dispatches =
        vulkan::getDispatches(*functions);
    vulkan::foldGrids(symbols, module, dispatches);
    FailureOr<vulkan::Shaders> shaders =
        vulkan::compileShaders(symbols, module, dispatches);
    if (failed(shaders))
      return failure();
    artifacts.setCode(std::move(shaders->code));
    artifacts.setLaunchDescription(
        describeLaunches(*functions, "vulkan", "", VulkanKeys(*shaders)));
    return success();
  }
};

} // namespace

FailureOr<std::unique_ptr<Backend>>
graft::createVulkanBackend(const TargetOptions &options) {
  if (!options.getChip().empty())
    return options.reportError("the target 'vulkan' takes no 'chip', "
                               "since its code is for every device");
  return {std::make_unique<VulkanBackend>()};
}
