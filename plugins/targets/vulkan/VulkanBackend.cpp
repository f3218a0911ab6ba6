#include "Legalize/Legalize.h"
#include "Shaders.h"
#include "Vulkan.h.inc"
#include "graft/Backend/Backend.h"
#include "graft/Backend/Weights.h"

#include "llvm/Support/JSON.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;
namespace json = llvm::json;

/// Adds what one must know to make a device, and each kernel's pipeline, to the
/// launch description.
static void addKeys(HostProgram &host, const vulkan::Shaders &shaders,
                    ArrayRef<vulkan::Assertion> assertions) {
  host.setKey("features", json::Array(shaders.features));
  host.setKey("properties", json::Array(shaders.properties));
  json::Array messages;
  for (const vulkan::Assertion &assertion : assertions)
    messages.emplace_back(json::fixUTF8(assertion.message));
  if (!messages.empty())
    host.setKey("assertions", std::move(messages));
  for (Launch launch : host.getLaunches()) {
    const vulkan::Interface &interface = shaders.interfaces.at(launch);
    launch.setKey("push_constant_bytes", interface.pushConstantBytes);
    if (interface.hasStatus)
      launch.setKey("status_argument", interface.places.size() - 1);
    for (auto [argument, place] :
         llvm::zip(launch.getArguments(), interface.places))
      argument.setKey(argument.isBuffer() ? "binding" : "push_constant_offset",
                      place);
  }
}

namespace {

class VulkanBackend : public Backend {
public:
  VulkanBackend(const TargetOptions &options,
                vulkan::ShaderOptions shaderOptions)
      : options(options), shaderOptions(shaderOptions) {}

  /// The device is not known, so a limit is what Vulkan asks of every device,
  /// unless a param of the config promises more.
  void describeHardware(Builder &builder, NamedAttrList &facts) const override {
    auto getLimit = [&](StringRef param, int64_t least, int64_t most) {
      int64_t promised = 0;
      llvm::to_integer(options.getParam(param).value_or(""), promised);
      return std::clamp(promised, least, most);
    };
    auto set = [&](StringRef name, int64_t value) {
      facts.set(name, builder.getI64IntegerAttr(value));
    };
    set("warp_size", 0);
    set("max_blocks", getLimit("max_blocks", vulkan::maxWorkgroups, INT32_MAX));
    set("max_threads", getLimit("threads", vulkan::maxThreads, INT32_MAX));
    int64_t shared =
        getLimit("shared_bytes", vulkan::maxSharedBytes, INT64_MAX);
    set("static_shared_bytes", shared);
    set("max_shared_bytes", shared);
  }

  LogicalResult compile(ModuleOp module, StringRef,
                        Artifacts &artifacts) const override {
    auto assertions = vulkan::legalizeKernels(module);
    if (failed(assertions))
      return failure();
    FailureOr<HostProgram> host = readLaunches(module);
    if (failed(host))
      return failure();
    SymbolTableCollection symbols;
    FailureOr<vulkan::Shaders> shaders = vulkan::compileShaders(
        symbols, module, host->getLaunches(), shaderOptions);
    if (failed(shaders))
      return failure();
    artifacts.setCode(std::move(shaders->code));
    addKeys(*host, *shaders, *assertions);
    return writeLaunches(*host, "vulkan", "", artifacts);
  }

private:
  const TargetOptions &options;
  vulkan::ShaderOptions shaderOptions;
};

} // namespace

FailureOr<std::unique_ptr<Backend>>
graft::createVulkanBackend(const TargetOptions &options) {
  if (!options.getChip().empty())
    return options.reportError("the target 'vulkan' takes no 'chip', "
                               "since its code is for every device");
  auto shaderOptions = vulkan::ShaderOptions::read(options);
  if (failed(shaderOptions))
    return failure();
  return {std::make_unique<VulkanBackend>(options, *shaderOptions)};
}
