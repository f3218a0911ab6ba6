// A libcuda.so.1 that runs PTX on the simulator, for kernels and host code that
// graft-run does not make. simulated_driver.py wraps it.

#include "Simulator/Program.h"
#include "Simulator/TensorMap.h"

using namespace llvm;
using namespace graft::sim;

namespace {

enum Result {
  Success = 0,
  InvalidValue = 1,
  NoBinaryForGpu = 209,
  InvalidPtx = 218,
  NotFound = 500,
  LaunchFailed = 719,
};

struct LoadedKernel {
  Program *program;
  const Kernel *kernel;
  uint64_t maxDynamicBytes = 48 << 10;
};

struct Driver {
  std::unique_ptr<GlobalMemory> memory = cantFail(GlobalMemory::create());
  std::deque<LoadedKernel> functions;
  std::string error;
  bool isReversed = false;
};

} // namespace

static Driver &getDriver() {
  static Driver driver;
  return driver;
}

static Result report(Error error, Result code) {
  if (!error)
    return Success;
  getDriver().error = toString(std::move(error));
  return code;
}

/// Null unless the bytes are in one allocation.
static char *findBytes(uint64_t address, size_t size) {
  const Region &region = getDriver().memory->find(address);
  uint64_t offset = address - region.start;
  return offset <= region.size && size <= region.size - offset
             ? region.data + offset
             : nullptr;
}

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
#pragma GCC visibility push(default)
extern "C" {

const char *getSimulatorError() { return getDriver().error.c_str(); }
void reverseSimulator(bool isReversed) { getDriver().isReversed = isReversed; }

int cuInit(unsigned) { return Success; }
int cuCtxSynchronize() { return Success; }
int cuStreamSynchronize(void *) { return Success; }
int cuMemFree_v2(uint64_t) { return Success; }

int cuDriverGetVersion(int *version) {
  *version = 13000;
  return Success;
}

int cuCtxGetCurrent(void **context) {
  *context = &getDriver();
  return Success;
}

int cuCtxGetDevice(int *device) {
  *device = 0;
  return Success;
}

int cuMemAlloc_v2(uint64_t *address, size_t size) {
  Expected<Region &> region = getDriver().memory->allocate("a buffer", size);
  if (region)
    *address = region->start;
  return report(region.takeError(), InvalidValue);
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size) {
  char *bytes = findBytes(to, size);
  return bytes && std::memcpy(bytes, from, size) ? Success : InvalidValue;
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size) {
  char *bytes = findBytes(from, size);
  return bytes && std::memcpy(to, bytes, size) ? Success : InvalidValue;
}

int cuModuleLoadData(Program **module, const char *image) {
  if (!StringRef(image).contains(".target"))
    return NoBinaryForGpu;
  auto program = Program::load(image, *getDriver().memory);
  if (program)
    *module = program->release();
  return report(program.takeError(), InvalidPtx);
}

int cuModuleUnload(Program *module) {
  delete module;
  return Success;
}

int cuModuleGetFunction(LoadedKernel **function, Program *module,
                        const char *name) {
  const Kernel *kernel = module->findKernel(name);
  *function = &getDriver().functions.emplace_back(module, kernel);
  return kernel ? Success : NotFound;
}

int cuFuncSetAttribute(LoadedKernel *function, int attribute, int value) {
  constexpr int maxDynamicShared = 8;
  if (attribute != maxDynamicShared)
    return InvalidValue;
  function->maxDynamicBytes = value;
  return Success;
}

int cuLaunchKernel(LoadedKernel *function, unsigned gridX, unsigned gridY,
                   unsigned gridZ, unsigned blockX, unsigned blockY,
                   unsigned blockZ, unsigned sharedBytes, void *,
                   const char **parameters, void **) {
  if (sharedBytes > function->maxDynamicBytes)
    return InvalidValue;
  Grid grid{getDriver().memory.get(), function->kernel, {gridX, gridY, gridZ},
            {blockX, blockY, blockZ}, sharedBytes,      getDriver().isReversed};
  if (Error error = function->program->check(grid))
    return report(std::move(error), InvalidValue);
  SmallVector<std::string> arguments;
  for (auto [offset, size] : function->kernel->parameters)
    arguments.emplace_back(*parameters++, size);
  return report(function->program->launch(grid, arguments), LaunchFailed);
}

int cuTensorMapEncodeTiled(TensorMap *map, unsigned type, uint32_t rank,
                           uint64_t address, const uint64_t *extents,
                           const uint64_t *strides, const uint32_t *box,
                           const uint32_t *steps, int interleave,
                           unsigned swizzle, int, int fill) {
  // By CUtensorMapDataType, up to bf16.
  constexpr unsigned elementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2};
  if (bit_cast<uintptr_t>(map) % 64 != 0 || type >= std::size(elementBytes) ||
      rank == 0 || interleave != 0 || swizzle > 3 || fill != 0 ||
      std::count(steps, steps + rank, 1) != rank)
    return InvalidValue;
  return report(TensorMap::encode(address, elementBytes[type], {extents, rank},
                                  {strides, rank - 1}, {box, rank},
                                  swizzle ? 16 << swizzle : 0)
                    .moveInto(*map),
                InvalidValue);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
