#include "Shaders.h"
#include "Vulkan.h.inc"
#include "graft/Backend/Backend.h"

#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace graft;
namespace json = llvm::json;

/// Adds what one must know to make a device, and each kernel's pipeline, to the
/// launch description.
static void addKeys(HostProgram &host, const vulkan::Shaders &shaders) {
  host.setKey("features", json::Array(shaders.features));
  host.setKey("properties", json::Array(shaders.properties));
  for (Launch launch : host.getLaunches()) {
    const vulkan::Interface &interface = shaders.interfaces.at(launch);
    launch.setKey("push_constant_bytes", interface.pushConstantBytes);
    for (auto [argument, place] :
         llvm::zip(launch.getArguments(), interface.places))
      argument.setKey(argument.isBuffer() ? "binding" : "push_constant_offset",
                      place);
  }
}

namespace {

class VulkanBackend : public Backend {
public:
  LogicalResult compile(ModuleOp module, StringRef,
                        Artifacts &artifacts) const override {
    FailureOr<HostProgram> host = readLaunches(module);
    if (failed(host))
      return failure();
    SymbolTableCollection symbols;
    std::vector<Launch> launches = host->getLaunches();
    vulkan::foldGrids(symbols, module, launches);
    FailureOr<vulkan::Shaders> shaders =
        vulkan::compileShaders(symbols, module, launches);
    if (failed(shaders))
      return failure();
    artifacts.setCode(std::move(shaders->code));
    addKeys(*host, *shaders);
    artifacts.setLaunchDescription(describeLaunches(*host, "vulkan", ""));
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
