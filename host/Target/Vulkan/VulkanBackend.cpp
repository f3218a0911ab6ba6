#include "Target/Backend.h"
#include "Target/TargetKeys.h"
#include "Target/Vulkan/Shaders.h"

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
  ArrayRef<StringRef> getKinds() const override {
    static constexpr StringRef kinds[] = {"spirv"};
    return kinds;
  }

  LogicalResult prepare(StringRef) override { return success(); }

  FailureOr<Artifacts> compile(ModuleOp module, StringRef) const override {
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
    return Artifacts{
        std::move(shaders->code),
        describeLaunches(*functions, "vulkan", "", VulkanKeys(*shaders)), ""};
  }
};

} // namespace

FailureOr<std::unique_ptr<Backend>>
graft::createVulkanBackend(const Config &config) {
  if (config.chip)
    return config.chip.place.reportError("the target 'vulkan' takes no 'chip', "
                                         "since its code is for every device");
  return {std::make_unique<VulkanBackend>()};
}
