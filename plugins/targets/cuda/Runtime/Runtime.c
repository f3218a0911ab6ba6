#include "Runtime/Runtime.h"
#include "Runtime/Program.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// The elements of a list of `program`.
#define AT(type, list) ((const type *)(program + (list).offset))

enum {
  PointerAlignment = 16,
  /// As cuMemAlloc aligns.
  StorageAlignment = 256,
};

struct CudaModule {
  struct CudaModule *next;
  unsigned long long context;
  void *handle;
  void **kernels;
  uint64_t *constants;
  /// Where temporaries come from. Null if there are none, or no pools.
  void *pool;
};

/// A memory pool belongs to a device, and outlives that one's contexts.
struct Pool {
  struct Pool *next;
  int device;
  void *handle;
};

const struct CudaDriver *graftCudaDriver;

/// Guards the opening of the driver, the next two, and lists of modules.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *primaryContext;
static struct Pool *pools;

static int getStatus(const struct CudaError *error) {
  switch (error->code) {
  case 0:
    return CudaStatusSuccess;
  case CudaOutOfMemory:
    return CudaStatusOutOfMemory;
  case CudaStubLibrary:
  case CudaNoDevice:
    return CudaStatusNoDriver;
  default:
    return CudaStatusDeviceError;
  }
}

/// Notes a failure of calloc as the driver would.
static void *allocate(size_t count, size_t size, struct CudaError *error) {
  void *memory = calloc(count ? count : 1, size);
  noteCudaResult(error, "calloc", memory ? 0 : CudaOutOfMemory);
  return memory;
}

static bool openDriver(void) {
  static struct CudaDriver driver;
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return false;
#define FIND(name, ...)                                                        \
  driver.name = (int (*)(__VA_ARGS__))dlsym(library, #name);
  GRAFT_CUDA_FUNCTIONS(FIND)
  graftCudaDriver = &driver;
  return true;
}

int graftCudaEnter(bool *isPushed, struct CudaError *error) {
  static bool isReady;
  void *current = NULL;
  int device = 0;
  *isPushed = false;
  pthread_mutex_lock(&lock);
  bool isOpen = graftCudaDriver || openDriver();
  isReady = isReady || (isOpen && GRAFT_CUDA(error, cuInit, 0));
  if (isReady && GRAFT_CUDA(error, cuCtxGetCurrent, &current) && !current) {
    if (!primaryContext && GRAFT_CUDA(error, cuDeviceGet, &device, 0) &&
        GRAFT_CUDA(error, cuDevicePrimaryCtxRetain, &current, device))
      primaryContext = current;
    *isPushed = primaryContext &&
                GRAFT_CUDA(error, cuCtxPushCurrent_v2, primaryContext);
  }
  pthread_mutex_unlock(&lock);
  return isOpen ? getStatus(error) : CudaStatusNoDriver;
}

static bool loadKernels(const char *program, struct CudaModule *module,
                        struct CudaError *error) {
  const struct CudaProgram *header = (const void *)program;
  if (!header->kernels.count)
    return true;
  void *handle = NULL;
  int code = CudaNoBinaryForGpu;
  if (header->cubin.count)
    code = GRAFT_CUDA_TRY(cuModuleLoadData, &handle, AT(char, header->cubin));
  if (code == CudaNoBinaryForGpu || code == CudaInvalidImage ||
      code == CudaInvalidSource)
    code = GRAFT_CUDA_TRY(cuModuleLoadData, &handle, AT(char, header->ptx));
  if (!noteCudaResult(error, "cuModuleLoadData", code))
    return false;
  module->handle = handle;

  for (int64_t i = 0; i < header->kernels.count; ++i) {
    struct CudaKernel kernel = AT(struct CudaKernel, header->kernels)[i];
    if (!GRAFT_CUDA(error, cuModuleGetFunction, &module->kernels[i], handle,
                    AT(char, kernel.name)))
      return false;
    // Without this, static and dynamic memory together may not pass 48 KiB.
    if (kernel.dynamicSharedBytes &&
        !GRAFT_CUDA(error, cuFuncSetAttribute, module->kernels[i],
                    CudaMaxDynamicSharedAttribute,
                    (int)kernel.dynamicSharedBytes))
      return false;
  }
  return true;
}

static bool uploadConstant(const char *program, const char *const *weights,
                           struct CudaConstant constant, uint64_t *pointer,
                           struct CudaError *error) {
  size_t size = constant.pattern.count * constant.count;
  uint64_t memory = 0;
  if (!size)
    return true;
  if (!GRAFT_CUDA(error, cuMemAlloc_v2, &memory, size))
    return false;
  *pointer = memory;
  const char *pattern = constant.weight < 0 ? AT(char, constant.pattern)
                                            : weights[constant.weight];
  if (constant.count == 1)
    return GRAFT_CUDA(error, cuMemcpyHtoD_v2, memory, pattern, size);
  char *bytes = allocate(size, 1, error);
  for (size_t done = 0; bytes && done < size; done += constant.pattern.count)
    memcpy(bytes + done, pattern, constant.pattern.count);
  bool isDone =
      bytes && GRAFT_CUDA(error, cuMemcpyHtoD_v2, memory, bytes, size);
  free(bytes);
  return isDone;
}

/// The default pool hands its memory back at every synchronization, and its
/// settings are the application's. This one keeps it for the next call. Leaves
/// the handle null if the device has no pools.
static bool createPool(struct Pool *pool, struct CudaError *error) {
  struct CudaPoolProperties properties = {.allocationType =
                                              CudaPinnedAllocation,
                                          .locationType = CudaDeviceLocation,
                                          .device = pool->device};
  void *handle = NULL;
  int code = GRAFT_CUDA_TRY(cuMemPoolCreate, &handle, &properties);
  if (code)
    return code == CudaNotSupported ||
           noteCudaResult(error, "cuMemPoolCreate", code);
  uint64_t threshold = UINT64_MAX;
  if (!GRAFT_CUDA(error, cuMemPoolSetAttribute, handle,
                  CudaReleaseThresholdAttribute, &threshold)) {
    GRAFT_CUDA(error, cuMemPoolDestroy, handle);
    return false;
  }
  pool->handle = handle;
  return true;
}

/// Gives `module` the pool of the current device, if `program` has temporaries.
static bool findPool(const char *program, struct CudaModule *module,
                     struct CudaError *error) {
  struct CudaList functions = ((const struct CudaProgram *)program)->functions;
  bool isNeeded = false;
  for (int64_t i = 0; i < functions.count; ++i)
    isNeeded |= AT(struct CudaFunction, functions)[i].numStorages != 0;
  if (!isNeeded)
    return true;
  int device = 0;
  if (!GRAFT_CUDA(error, cuCtxGetDevice, &device))
    return false;
  struct Pool *pool = pools;
  while (pool && pool->device != device)
    pool = pool->next;
  if (!pool) {
    if (!(pool = allocate(1, sizeof *pool, error)))
      return false;
    *pool = (struct Pool){pools, device, NULL};
    if (!createPool(pool, error)) {
      free(pool);
      return false;
    }
    pools = pool;
  }
  module->pool = pool->handle;
  return true;
}

/// Loads the kernels and the constants into the current context, or nothing.
static struct CudaModule *loadModule(const char *program,
                                     const char *const *weights,
                                     struct CudaError *error) {
  const struct CudaProgram *header = (const void *)program;
  int64_t numKernels = header->kernels.count,
          numConstants = header->constants.count;
  struct CudaModule *module =
      allocate(1,
               sizeof *module + sizeof(void *) * numKernels +
                   sizeof(uint64_t) * numConstants,
               error);
  if (!module)
    return NULL;
  module->constants = (uint64_t *)(module + 1);
  module->kernels = (void **)(module->constants + numConstants);
  bool isLoaded =
      findPool(program, module, error) && loadKernels(program, module, error);
  for (int64_t i = 0; isLoaded && i < numConstants; ++i)
    isLoaded = uploadConstant(program, weights,
                              AT(struct CudaConstant, header->constants)[i],
                              &module->constants[i], error);
  // A copy may return before it lands, and other streams need not wait for it.
  if (isLoaded &&
      (!numConstants || GRAFT_CUDA(error, cuStreamSynchronize, NULL)))
    return module;

  for (int64_t i = 0; i < numConstants; ++i)
    if (module->constants[i])
      GRAFT_CUDA(error, cuMemFree_v2, module->constants[i]);
  if (module->handle)
    GRAFT_CUDA(error, cuModuleUnload, module->handle);
  free(module);
  return NULL;
}

static struct CudaModule *findModule(const char *program,
                                     const char *const *weights,
                                     struct CudaModule **modules,
                                     struct CudaError *error) {
  // A new context may get the address of a destroyed one, but never its id,
  // which drivers have since CUDA 12.
  void *context = NULL;
  if (!GRAFT_CUDA(error, cuCtxGetCurrent, &context))
    return NULL;
  unsigned long long id = (uintptr_t)context;
  if (graftCudaDriver->cuCtxGetId &&
      !GRAFT_CUDA(error, cuCtxGetId, context, &id))
    return NULL;

  pthread_mutex_lock(&lock);
  struct CudaModule *module = *modules;
  while (module && module->context != id)
    module = module->next;
  if (!module && (module = loadModule(program, weights, error))) {
    module->context = id;
    module->next = *modules;
    *modules = module;
  }
  pthread_mutex_unlock(&lock);
  return module;
}

/// One call in progress.
struct Frame {
  const struct CudaFunction *function;
  const int64_t *inputs;
  int64_t *sizes;
  /// First the storages' bytes, then their offsets, and then their addresses.
  uint64_t *storages;
  uint64_t storageBytes;
  const void **arguments;
};

/// False if the grid is empty.
static bool getGrid(const struct Frame *frame, const struct CudaLaunch *launch,
                    int64_t *grid) {
  for (int axis = 0; axis < 3; ++axis)
    grid[axis] = frame->sizes[launch->grid[axis]];
  return grid[0] > 0 && grid[1] > 0 && grid[2] > 0;
}

/// Computes the sizes, and finds all that is wrong with the caller's arguments.
static int check(const char *program, struct Frame *frame) {
  const struct CudaFunction *function = frame->function;
  for (int64_t i = 0; i < function->extents.count; ++i)
    if (frame->inputs[AT(int64_t, function->extents)[i]] < 0)
      return CudaStatusBadExtents;
  int64_t known =
      evaluateSizes(AT(struct SizeNode, function->sizes), function->sizes.count,
                    frame->inputs, frame->sizes);
  for (int64_t i = 0; i < function->requirements.count; ++i) {
    struct CudaRequirement requirement =
        AT(struct CudaRequirement, function->requirements)[i];
    if (requirement.size < known && !frame->sizes[requirement.size])
      return (int)requirement.status;
  }
  if (known != function->sizes.count)
    return CudaStatusBadExtents;
  for (int64_t i = 0; i < function->pointers.count; ++i) {
    struct CudaBuffer buffer = AT(struct CudaBuffer, function->pointers)[i];
    uint64_t pointer = frame->inputs[buffer.place];
    if (frame->sizes[buffer.size] && (!pointer || pointer % PointerAlignment))
      return CudaStatusBadPointer;
  }
  for (int64_t i = 0, grid[3]; i < function->launches.count; ++i)
    if (getGrid(frame, &AT(struct CudaLaunch, function->launches)[i], grid) &&
        !fitsCudaGrid(grid))
      return CudaStatusBadExtents;
  return CudaStatusSuccess;
}

/// Places all storages in one allocation. False if its size overflows.
static bool layOutStorages(const char *program, struct Frame *frame) {
  const struct CudaFunction *function = frame->function;
  for (int64_t i = 0; i < function->temporaries.count; ++i) {
    struct CudaBuffer buffer = AT(struct CudaBuffer, function->temporaries)[i];
    uint64_t bytes = frame->sizes[buffer.size];
    if (frame->storages[buffer.place] < bytes)
      frame->storages[buffer.place] = bytes;
  }
  for (int64_t i = 0; i < function->numStorages; ++i) {
    uint64_t bytes = __builtin_align_up(frame->storages[i], StorageAlignment);
    frame->storages[i] = frame->storageBytes;
    if (__builtin_add_overflow(frame->storageBytes, bytes,
                               &frame->storageBytes))
      return false;
  }
  return true;
}

/// A CUtensorMap.
struct EncodedMap {
  _Alignas(128) uint64_t words[16];
};

static bool encodeMap(const struct CudaTensorMap *map,
                      const struct Frame *frame, struct EncodedMap *encoded,
                      struct CudaError *error) {
  uint64_t extents[CudaMaxRank], lastByte = 1;
  uint32_t box[CudaMaxRank], steps[CudaMaxRank];
  for (int64_t i = 0; i < map->rank; ++i) {
    extents[i] = getCudaExtent(map, i, frame->sizes[map->size]);
    box[i] = map->box[i];
    steps[i] = 1;
    lastByte += (extents[i] - 1) * (i ? map->strides[i - 1] : 2);
    // A kernel's coordinates have 32 bits.
    if (extents[i] > INT32_MAX)
      return noteCudaResult(error, "cuTensorMapEncodeTiled", CudaInvalidValue);
  }
  char *address = *(char *const *)frame->arguments[map->argument];
  int swizzle = map->swizzleBytes ? __builtin_ctz(map->swizzleBytes / 16) : 0;
  int version = 0;
  if (!GRAFT_CUDA(error, cuTensorMapEncodeTiled, encoded, map->type, map->rank,
                  address + map->offset, extents,
                  (const uint64_t *)map->strides, box, steps, /*interleave=*/0,
                  swizzle, CudaPromoteTo128Bytes,
                  /*fill=*/0) ||
      !GRAFT_CUDA(error, cuDriverGetVersion, &version))
    return false;
  // CUTLASS clears this bit for a small tensor, up to the drivers of CUDA 13.1.
  if (version <= 13010 && lastByte + 1 < 128 << 10)
    encoded->words[1] &= ~(UINT64_C(1) << 21);
  return true;
}

/// The driver reads a narrow scalar from the first bytes of its word.
static bool enqueue(const char *program, const struct CudaModule *module,
                    const struct Frame *frame, const struct CudaLaunch *launch,
                    void *stream, struct CudaError *error) {
  int64_t grid[3];
  if (!getGrid(frame, launch, grid))
    return true;
  const void *const sources[] = {
      [CudaFromInput] = frame->inputs,
      [CudaFromSize] = frame->sizes,
      [CudaFromStorage] = frame->storages,
      [CudaFromConstant] = module->constants,
      [CudaFromProgram] = program,
  };
  for (int64_t i = 0; i < launch->arguments.count; ++i) {
    struct CudaArgument argument =
        AT(struct CudaArgument, launch->arguments)[i];
    frame->arguments[i] =
        (const int64_t *)sources[argument.source] + argument.index;
  }
  struct EncodedMap maps[CudaMaxTensorMaps];
  for (int64_t i = 0; i < launch->tensorMaps.count; ++i) {
    if (!encodeMap(&AT(struct CudaTensorMap, launch->tensorMaps)[i], frame,
                   &maps[i], error))
      return false;
    frame->arguments[launch->arguments.count + i] = &maps[i];
  }
  return GRAFT_CUDA(
      error, cuLaunchKernel, module->kernels[launch->kernel], grid[0], grid[1],
      grid[2], launch->block[0], launch->block[1], launch->block[2],
      launch->dynamicSharedBytes, stream, (void **)frame->arguments, NULL);
}

static void enqueueAll(const char *program, const struct CudaModule *module,
                       struct Frame *frame, void *stream,
                       struct CudaError *error) {
  uint64_t memory = 0;
  if (frame->storageBytes &&
      !(module->pool
            ? GRAFT_CUDA(error, cuMemAllocFromPoolAsync, &memory,
                         frame->storageBytes, module->pool, stream)
            : GRAFT_CUDA(error, cuMemAlloc_v2, &memory, frame->storageBytes)))
    return;
  for (int64_t i = 0; i < frame->function->numStorages; ++i)
    frame->storages[i] += memory;

  struct CudaList launches = frame->function->launches;
  for (int64_t i = 0; i < launches.count; ++i)
    if (!enqueue(program, module, frame, &AT(struct CudaLaunch, launches)[i],
                 stream, error))
      break;

  if (memory && module->pool) {
    GRAFT_CUDA(error, cuMemFreeAsync, memory, stream);
  } else if (memory) {
    GRAFT_CUDA(error, cuStreamSynchronize, stream);
    GRAFT_CUDA(error, cuMemFree_v2, memory);
  }
}

static int run(const char *program, const char *const *weights,
               struct CudaModule **modules, struct Frame *frame, void *stream,
               struct CudaError *error) {
  int status = check(program, frame);
  if (status)
    return status;
  if (!layOutStorages(program, frame))
    return CudaStatusOutOfMemory;
  bool isPushed;
  if ((status = graftCudaEnter(&isPushed, error)))
    return status;
  const struct CudaModule *module =
      findModule(program, weights, modules, error);
  if (module)
    enqueueAll(program, module, frame, stream, error);
  void *popped;
  if (isPushed)
    GRAFT_CUDA(error, cuCtxPopCurrent_v2, &popped);
  return getStatus(error);
}

int graftCudaCall(const char *program, const char *const *weights,
                  struct CudaModule **modules, int64_t function,
                  const int64_t *inputs, void *stream,
                  struct CudaError *error) {
  const struct CudaProgram *header = (const void *)program;
  struct CudaError own = {0, NULL};
  struct Frame frame = {
      .function = &AT(struct CudaFunction, header->functions)[function],
      .inputs = inputs};
  frame.sizes =
      allocate(frame.function->sizes.count + frame.function->numStorages +
                   frame.function->maxArguments,
               sizeof(int64_t), &own);
  if (!frame.sizes)
    return CudaStatusOutOfMemory;
  frame.storages = (uint64_t *)(frame.sizes + frame.function->sizes.count);
  frame.arguments =
      (const void **)(frame.storages + frame.function->numStorages);
  int status =
      run(program, weights, modules, &frame, stream, error ? error : &own);
  free(frame.sizes);

  if (own.code && getenv("GRAFT_CUDA_VERBOSE")) {
    const char *name = NULL;
    GRAFT_CUDA_TRY(cuGetErrorName, own.code, &name);
    dprintf(2, "graft: %s failed with %s (%d)\n", own.function,
            name ? name : "an error", own.code);
  }
  return status;
}
