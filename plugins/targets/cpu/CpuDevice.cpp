// Runs code for this machine, in this process.

#include "CompiledCall.h"
#include "Cpu.h.inc"
#include "Features.h"
#include "Profiler.h"
#include "graft/Backend/Machine.h"
#include "graft/Backend/Object.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/TargetParser/Host.h"

#include <chrono>
#include <dlfcn.h>
#include <sys/auxv.h>

using namespace mlir;
using namespace graft;

namespace {

class CpuExecution : public Execution {
public:
  FailureOr<double> run() override {
    profiler.reset();
    auto start = std::chrono::steady_clock::now();
    uint32_t code = caller(words.data());
    std::chrono::duration<double> time =
        std::chrono::steady_clock::now() - start;
    if (failed(call.check(code)))
      return failure();
    return time.count();
  }

  /// The function works on the operands themselves.
  LogicalResult fetch() override { return success(); }

  std::vector<KernelTime> getProfile() const override {
    return profiler.read();
  }

  Profiler profiler;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  Caller *caller = nullptr;
  std::vector<uint64_t> words;
  CompiledCall call;
};

} // namespace

static bool hasHwcap(const CpuIdTest &test) {
  return getauxval(test.leaf) >> (32 * test.word) & test.mask;
}

/// Fails if the machine's code may hold instructions that this CPU lacks.
static LogicalResult checkRunsHere(const llvm::TargetMachine &machine) {
  if (!isNative(machine.getTargetTriple()))
    return reportError("cannot run code for " +
                       machine.getTargetTriple().str() +
                       " on this machine; use --device=qemu");
  llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
  SmallVector<StringRef> missing;
  for (const CpuFeature &feature : getNeededFeatures(machine))
    if (machine.getTargetTriple().isX86() ? !present.lookup(feature.name)
                                          : !hasHwcap(feature.test))
      missing.push_back(feature.name);
  if (missing.empty())
    return success();
  return reportError("cannot run code for '" + machine.getTargetCPU() +
                     "' on this CPU, which lacks " + llvm::join(missing, ", ") +
                     "; compile for 'native'");
}

static LogicalResult loadThreadLibrary() {
  FailureOr<std::string> path = findSystemLibrary(threadLibrary);
  if (failed(path))
    return failure();
  std::string problem;
  if (llvm::sys::DynamicLibrary::LoadLibraryPermanently(path->c_str(),
                                                        &problem))
    return reportError("cannot load '" + *path + "': " + problem);
  return success();
}

static llvm::Error loadObject(CpuExecution &execution) {
  if (llvm::Error error =
          llvm::orc::LLJITBuilder().create().moveInto(execution.jit))
    return error;
  if (llvm::Error error =
          execution.jit->addObjectFile(llvm::MemoryBuffer::getMemBuffer(
              execution.call.object, "", /*RequiresNullTerminator=*/false)))
    return error;
  llvm::Expected<llvm::orc::ExecutorAddr> address =
      execution.jit->lookup(callerName);
  if (!address)
    return address.takeError();
  execution.caller = address->toPtr<Caller>();
  if (execution.call.weights.size() == 0)
    return llvm::Error::success();
  address = execution.jit->lookup(weightsTableName);
  if (!address)
    return address.takeError();
  llvm::copy(execution.call.weights.getAddresses(),
             address->toPtr<const char **>());
  return llvm::Error::success();
}

/// Linked code may have constructors and thread-local data, so the system's
/// loader takes it, as it would in the user's program.
static llvm::Error loadLibrary(const MemoryFile &file,
                               const LinkedFiles &linked,
                               CpuExecution &execution) {
  // A library's soname need not be the name of its file. If one needs another
  // that is not loaded yet, the loader looks for it below.
  for (const std::string &path : llvm::reverse(linked.getLibraries()))
    dlopen(path.c_str(), RTLD_NOW);
  void *library = dlopen(file.getPath().c_str(), RTLD_NOW);
  if (!library) {
    StringRef problem = dlerror();
    problem.consume_front(file.getPath() + ": ");
    return llvm::createStringError(
        problem + "; the config's `link` must hold all that its files need");
  }
  execution.caller =
      reinterpret_cast<Caller *>(dlsym(library, callerName.str().c_str()));
  llvm::copy(execution.call.weights.getAddresses(),
             static_cast<const char **>(
                 dlsym(library, weightsTableName.str().c_str())));
  return llvm::Error::success();
}

static LogicalResult load(const CpuTarget &target, CpuExecution &execution) {
  if (execution.call.usesThreads && failed(loadThreadLibrary()))
    return failure();
  FailureOr<MemoryFile> file;
  if (!target.linked.empty()) {
    FailureOr<std::string> library =
        linkLibrary(execution.call.object, target, execution.call.usesThreads);
    if (succeeded(library))
      file = MemoryFile::create(*library);
    if (failed(file))
      return failure();
  }
  if (llvm::Error error = succeeded(file)
                              ? loadLibrary(*file, target.linked, execution)
                              : loadObject(execution))
    return reportError("cannot load the code: " + toString(std::move(error)));
  return success();
}

namespace {
struct CpuDevice : Device, TakesKernels {
  Loaded load(const Call &call) const override;
  bool canProfile() const override { return true; }
};
} // namespace

Loaded CpuDevice::load(const Call &call) const {
  FailureOr<CpuTarget> target = CpuTarget::create(call.target, call.module);
  if (failed(target) || failed(checkRunsHere(*target->machine)))
    return failure();
  auto execution = std::make_unique<CpuExecution>();
  execution->profiler.attach(call.module);
  FailureOr<CompiledCall> compiled =
      CompiledCall::compile(call, *target, CompiledCall::Form::Library);
  if (failed(compiled))
    return failure();
  execution->call = std::move(*compiled);
  execution->words = execution->call.getWords([&](size_t operand) {
    return reinterpret_cast<uintptr_t>(
        call.operands[operand].getBytes().data());
  });
  if (failed(::load(*target, *execution)))
    return failure();
  return {std::move(execution)};
}

std::unique_ptr<Device> graft::createCpuDevice() {
  return std::make_unique<CpuDevice>();
}
