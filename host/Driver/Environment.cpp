#include "Driver/Environment.h"

#include "Pipeline/BufferSignature.h"
#include "Pipeline/CheckStages.h"
#include "Pipeline/Passes.h"
#include "Pipeline/Stages.h"
#include "graft/Spelling.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/SPIRV/SPIRVToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/XeVM/XeVMToLLVMIRTranslation.h"

using namespace mlir;
using namespace graft;

// MLIR ships the library of its transform test ops without headers.
namespace test {
void registerTestTransformDialectExtension(DialectRegistry &registry);
} // namespace test
namespace mlir::test {
void registerTestTransformDialectEraseSchedulePass();
} // namespace mlir::test

/// The set that mlir-opt has. MLIR's one call for it needs a very large header.
static void registerGPUTranslations(DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  registerROCDLDialectTranslation(registry);
  registerSPIRVDialectTranslation(registry);
  registerXeVMDialectTranslation(registry);
  gpu::registerOffloadingLLVMTranslationInterfaceExternalModels(registry);
}

static void registerMLIR(DialectRegistry &registry) {
  registerAllPasses();
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerGPUTranslations(registry);
  registerOpenMPDialectTranslation(registry);
  ::test::registerTestTransformDialectExtension(registry);
  mlir::test::registerTestTransformDialectEraseSchedulePass();
}

static void registerGraftPasses() {
  registerBufferSignaturePass();
  registerCheckExtentsPass();
  registerDecomposePass();
  registerDescribeCpuPass();
  registerEraseSchedulesPass();
  registerExpandReshapesPass();
  registerExpandKernelArgumentsPass();
  registerFlattenControlFlowPass();
  registerFreeBuffersPass();
  registerIfPresentPass();
  registerLaunchControlFlowPass();
  registerMergeKernelsPass();
  registerParallelizePass();
  registerPrepareLLVMPass();
  registerPrepareROCDLPass();
  registerSinkIntoLaunchesPass();
}

/// The command line is not parsed yet, so this goes by its words.
static StageChecks getStageChecks(Arguments &arguments) {
  auto mentions = [&](StringRef flag) {
    return llvm::any_of(ArrayRef(arguments.getArgv(), arguments.getArgc()),
                        [&](StringRef word) { return word.contains(flag); });
  };
  StageChecks checks;
  checks.includesShipped = mentions("-print-config");
  checks.allowsUnregisteredDialects =
      mentions("-allow-unregistered-dialect") || mentions("-irdl-file");
  checks.hasLibrary = mentions("transform-preload-library");
  if (mentions("-no-implicit-module"))
    checks.root = "any";
  return checks;
}

LogicalResult Environment::setUp(int argc, char **argv) {
  if (failed(arguments.read(argc, argv)))
    return failure();
  if (arguments.config) {
    FailureOr<Config> loaded =
        loadConfig(*arguments.config, arguments.assignments);
    if (failed(loaded))
      return failure();
    config = std::move(*loaded);
  }

  registerMLIR(registry);
  registerGraftPasses();
  registerOpNameHints(registry);

  PluginRequest request = arguments.plugins;
  for (const Setting &plugin : config.plugins)
    if (isPluginPath(plugin.text))
      request.files.push_back(plugin.text);
  if (failed(plugins.load(request, registry)))
    return failure();

  std::vector<StringRef> loaded = plugins.getLoadedNames();
  for (const Setting &plugin : config.plugins)
    if (!isPluginPath(plugin.text) && !llvm::is_contained(loaded, plugin.text))
      return plugin.place.reportError(
          "the plugin '" + plugin.text + "' is not loaded" +
          suggestName(plugin.text, loaded) +
          " (see --list-plugins, or give its path)");
  return failure(
      failed(countStages(config.pipeline, arguments.stopAfter)) ||
      failed(checkStages(config, registry, getStageChecks(arguments))));
}
