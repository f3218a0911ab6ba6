#include "Runtime.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;
using namespace graft;

extern "C" const char graftCpuBFloat[], graftCpuCpuId[], graftCpuFork[],
    graftCpuGuest[], graftCpuHalf[], graftCpuHeap[], graftCpuHwcap[],
    graftCpuInt128[], graftCpuOpenMP[], graftCpuPower[], graftCpuProfile[];
extern "C" const size_t graftCpuBFloatSize, graftCpuCpuIdSize, graftCpuForkSize,
    graftCpuGuestSize, graftCpuHalfSize, graftCpuHeapSize, graftCpuHwcapSize,
    graftCpuInt128Size, graftCpuOpenMPSize, graftCpuPowerSize,
    graftCpuProfileSize;

static StringRef getBitcode(RuntimePart part) {
  switch (part) {
  case RuntimePart::BFloat:
    return {graftCpuBFloat, graftCpuBFloatSize};
  case RuntimePart::CpuId:
    return {graftCpuCpuId, graftCpuCpuIdSize};
  case RuntimePart::Fork:
    return {graftCpuFork, graftCpuForkSize};
  case RuntimePart::Guest:
    return {graftCpuGuest, graftCpuGuestSize};
  case RuntimePart::Half:
    return {graftCpuHalf, graftCpuHalfSize};
  case RuntimePart::Heap:
    return {graftCpuHeap, graftCpuHeapSize};
  case RuntimePart::Hwcap:
    return {graftCpuHwcap, graftCpuHwcapSize};
  case RuntimePart::Int128:
    return {graftCpuInt128, graftCpuInt128Size};
  case RuntimePart::OpenMP:
    return {graftCpuOpenMP, graftCpuOpenMPSize};
  case RuntimePart::Power:
    return {graftCpuPower, graftCpuPowerSize};
  case RuntimePart::Profile:
    return {graftCpuProfile, graftCpuProfileSize};
  }
  llvm_unreachable("unknown part of the runtime");
}

/// Replaces what clang recorded of a machine: module flags, and the attributes
/// that are strings, such as "target-cpu".
static void forgetMachine(Module &runtime, const Module &like) {
  runtime.setTargetTriple(like.getTargetTriple());
  runtime.setDataLayout(like.getDataLayout());
  if (NamedMDNode *flags = runtime.getModuleFlagsMetadata())
    runtime.eraseNamedMetadata(flags);
  for (Function &function : runtime) {
    AttributeMask strings;
    for (Attribute attribute : function.getAttributes().getFnAttrs())
      if (attribute.isStringAttribute())
        strings.addAttribute(attribute);
    function.removeFnAttrs(strings);
  }
}

SmallVector<Function *> graft::linkRuntime(Module &module, RuntimePart part) {
  Expected<std::unique_ptr<Module>> runtime =
      parseBitcodeFile({getBitcode(part), "runtime"}, module.getContext());
  if (!runtime)
    reportFatalInternalError(runtime.takeError());
  forgetMachine(**runtime, module);
  SmallVector<std::string> names;
  for (const Function &function : **runtime)
    if (!function.isDeclaration() && !function.hasLocalLinkage())
      names.emplace_back(function.getName());
  Linker::linkModules(module, std::move(*runtime));
  return map_to_vector(names, [&](const std::string &name) {
    Function *function = module.getFunction(name);
    function->setLinkage(GlobalValue::InternalLinkage);
    return function;
  });
}
