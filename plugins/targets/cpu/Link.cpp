// From a finished program to an object or a library, and what those lack.

#include "Program.h"
#include "graft/Backend/Object.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

#include <dlfcn.h>

using namespace llvm;
using namespace graft;

static bool isThreadFunction(const GlobalValue &symbol) {
  return symbol.isDeclaration() && (symbol.getName().starts_with("GOMP_") ||
                                    symbol.getName().starts_with("omp_"));
}

bool graft::usesThreads(const Module &module) {
  return any_of(module, isThreadFunction);
}

std::vector<StringRef> graft::getMissingSymbols(const Module &module,
                                                const LinkedFiles &linked) {
  // libm depends on libc, so dlsym searches both. They have the same functions
  // on every architecture.
  static void *const libraries = dlopen("libm.so.6", RTLD_LAZY);
  std::vector<StringRef> names;
  for (const GlobalObject &symbol : module.global_objects()) {
    StringRef name = symbol.getName();
    // The linker defines __dso_handle, and the kernels have their own objects.
    if (symbol.isDeclaration() && !symbol.use_empty() &&
        !symbol.hasExternalWeakLinkage() &&
        !(symbol.hasHiddenVisibility() && name.starts_with("graft.")) &&
        !name.starts_with("llvm.") && name != "__dso_handle" &&
        !isThreadFunction(symbol) && !linked.defines(name) &&
        !dlsym(libraries, name.str().c_str()))
      names.push_back(name);
  }
  return names;
}

bool graft::isExported(const GlobalValue &symbol) {
  return !symbol.isDeclarationForLinker() && !symbol.hasLocalLinkage() &&
         !symbol.hasAppendingLinkage() && symbol.hasDefaultVisibility();
}

FailureOr<std::string> graft::emitLinkedObject(const Program &program,
                                               const CpuTarget &target) {
  Module &module = *program.module;
  std::vector<std::string> exported;
  for (const GlobalValue &symbol : module.global_values())
    if (isExported(symbol))
      exported.emplace_back(symbol.getName());
  FailureOr<std::string> object = emitObject(*target.machine, module);
  if (succeeded(object))
    object = program.kernels.addTo(std::move(*object));
  if (failed(object))
    return failure();
  return target.linked.addObjects(std::move(*object), exported);
}

static ArrayRef<StringRef> getLibraries(bool usesThreads) {
  static constexpr StringRef forThreads = threadLibrary;
  return usesThreads ? ArrayRef(forThreads) : ArrayRef<StringRef>();
}

FailureOr<std::string> graft::linkLibrary(StringRef object,
                                          const CpuTarget &target,
                                          bool usesThreads) {
  return linkShared(object, target.getTriple(), getLibraries(usesThreads),
                    target.linked.getLinkerArguments());
}

LogicalResult graft::writeLibrary(Writer object, const CpuTarget &target,
                                  bool usesThreads, Artifacts &artifacts) {
  return writeShared(object, target.getTriple(), getLibraries(usesThreads),
                     target.linked.getLinkerArguments(), artifacts);
}

bool graft::isRunnerUtility(StringRef name) {
  auto load = [](StringRef library) {
    return dlopen(formatv("libmlir_{0}.so.{1}.{2}", library, LLVM_VERSION_MAJOR,
                          LLVM_VERSION_MINOR)
                      .str()
                      .c_str(),
                  RTLD_LAZY | RTLD_GLOBAL);
  };
  static const std::array libraries = {load("c_runner_utils"),
                                       load("runner_utils")};
  return any_of(libraries, [&](void *library) {
    return library && dlsym(library, name.str().c_str());
  });
}
