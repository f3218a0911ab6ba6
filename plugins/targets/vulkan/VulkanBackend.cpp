#include "Shaders.h"
#include "Vulkan.h.inc"
#include "graft/Backend/Backend.h"

#include "llvm/Support/JSON.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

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
  explicit VulkanBackend(const TargetOptions &options) : options(options) {}

  /// The device is not known, so a limit is what Vulkan asks of every device,
  /// unless a param of the config promises more.
  void describeHardware(Builder &builder, NamedAttrList &facts) const override {
    auto getLimit = [&](StringRef param, int64_t least, int64_t most) {
      int64_t promised = 0;
      llvm::to_integer(options.getParam(param).value_or(""), promised);
      return builder.getI64IntegerAttr(std::clamp(promised, least, most));
    };
    facts.set("warp_size", builder.getI64IntegerAttr(0));
    facts.set("max_blocks", getLimit("max_blocks", 65535, INT32_MAX));
    Attribute shared = getLimit("shared_bytes", 16384, INT64_MAX);
    facts.set("static_shared_bytes", shared);
    facts.set("max_shared_bytes", shared);
  }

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

private:
  const TargetOptions &options;
};

} // namespace

FailureOr<std::unique_ptr<Backend>>
graft::createVulkanBackend(const TargetOptions &options) {
  if (!options.getChip().empty())
    return options.reportError("the target 'vulkan' takes no 'chip', "
                               "since its code is for every device");
  return {std::make_unique<VulkanBackend>(options)};
}
