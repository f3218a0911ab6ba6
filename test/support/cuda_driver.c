// A stand-in for libcuda.so.1, which checks and logs calls but runs no kernel.
// Device memory is the host's. cuda_driver.py builds it and lists its settings.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ERRORS(X)                                                              \
  X(INVALID_VALUE, 1)                                                          \
  X(OUT_OF_MEMORY, 2)                                                          \
  X(NOT_INITIALIZED, 3)                                                        \
  X(NO_DEVICE, 100)                                                            \
  X(INVALID_IMAGE, 200)                                                        \
  X(INVALID_CONTEXT, 201)                                                      \
  X(NO_BINARY_FOR_GPU, 209)                                                    \
  X(INVALID_PTX, 218)                                                          \
  X(INVALID_HANDLE, 400)                                                       \
  X(NOT_FOUND, 500) X(ILLEGAL_ADDRESS, 700) X(NOT_SUPPORTED, 801)
#define ENUMERATOR(name, code) name = code,
enum { ERRORS(ENUMERATOR) };

enum Kind { Context, Module, Function, Memory, Pool, Event };

/// What every handle points to.
struct Object {
  struct Object *next, *context;
  enum Kind kind;
  bool isDead;
  char *data;
  /// Of memory; a function's limit of dynamic shared memory; or the release
  /// threshold of a pool.
  size_t size;
  unsigned long long id;
  double time;
};

/// In milliseconds. Only launches, and a test, advance it.
double standInClock;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct Object *objects, *primary;
static bool isInitialized;
static _Thread_local struct Object *stack[16];
static _Thread_local int depth;

static const char *getSetting(const char *name, const char *otherwise) {
  const char *value = getenv(name);
  return value ? value : otherwise;
}

static int getChip(void) { return atoi(getSetting("STAND_IN_CHIP", "80")); }

static void record(const char *format, ...) {
  FILE *log = fopen(getSetting("STAND_IN_LOG", "/dev/null"), "a");
  va_list words;
  va_start(words, format);
  vfprintf(log, format, words);
  va_end(words);
  fclose(log);
}

static struct Object *getCurrent(void) {
  return depth ? stack[depth - 1] : NULL;
}

static struct Object *create(enum Kind kind) {
  struct Object *object = calloc(1, sizeof *object);
  *object = (struct Object){objects, getCurrent(), kind,
                            .id = objects ? objects->id + 1 : 1};
  return objects = object;
}

/// The live object that has this handle, if the current context can use it.
static struct Object *find(enum Kind kind, const void *handle) {
  for (struct Object *object = objects; object; object = object->next)
    if (object == handle && object->kind == kind && !object->isDead &&
        (kind == Context || kind == Pool || object->context == getCurrent()))
      return object;
  return NULL;
}

static struct Object *findMemory(uint64_t address, size_t size) {
  for (struct Object *object = objects; object; object = object->next)
    if (object->kind == Memory && !object->isDead &&
        address >= (uint64_t)object->data &&
        address + size <= (uint64_t)object->data + object->size)
      return object;
  return NULL;
}

static int getInjectedError(const char *name) {
  static int count;
  char wanted[64];
  int position, code;
  if (sscanf(getSetting("STAND_IN_FAIL", ""), "%63s %d %d", wanted, &position,
             &code) != 3 ||
      (strcmp(wanted, name) && strcmp(wanted, "*")))
    return 0;
  return ++count == position || !position ? code : 0;
}

enum Need { NeedsNothing, NeedsInit, NeedsContext };

/// Starts the line of a call in the log, and gives its error if it must fail.
static int begin(const char *name, enum Need need) {
  pthread_mutex_lock(&lock);
  record("{\"name\": \"%s\"", name);
  if (need >= NeedsInit && !isInitialized)
    return NOT_INITIALIZED;
  if (need == NeedsContext && !find(Context, getCurrent()))
    return INVALID_CONTEXT;
  return getInjectedError(name);
}

static int end(int code) {
  record(", \"context\": %llu, \"result\": %d}\n", depth ? getCurrent()->id : 0,
         code);
  pthread_mutex_unlock(&lock);
  return code;
}

#define BEGIN(need)                                                            \
  for (int code = begin(__func__, need); code;)                                \
  return end(code)
#define REQUIRE(condition, code)                                               \
  if (!(condition))                                                            \
  return end(code)

int cuGetErrorName(int code, const char **text) {
#define NAME(name, value) code == value ? "CUDA_ERROR_" #name:
  *text = ERRORS(NAME) code ? NULL : "CUDA_SUCCESS";
  return *text ? 0 : INVALID_VALUE;
}

int cuGetErrorString(int code, const char **text) {
  *text = "as the stand-in says";
  return 0;
}

int cuInit(unsigned flags) {
  BEGIN(NeedsNothing);
  REQUIRE(!flags, INVALID_VALUE);
  isInitialized = true;
  return end(0);
}

int cuDeviceGet(int *device, int ordinal) {
  BEGIN(NeedsInit);
  *device = ordinal;
  return end(0);
}

int cuDeviceGetName(char *name, int length, int device) {
  BEGIN(NeedsInit);
  snprintf(name, length, "Stand-in sm_%d", getChip());
  return end(0);
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  BEGIN(NeedsInit);
  REQUIRE(attribute == 75 || attribute == 76, INVALID_VALUE);
  *value = attribute == 75 ? getChip() / 10 : getChip() % 10;
  return end(0);
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
  BEGIN(NeedsInit);
  *context = primary = primary ? primary : create(Context);
  return end(0);
}

int cuCtxCreate_v2(void **context, unsigned flags, int device) {
  BEGIN(NeedsInit);
  *context = create(Context);
  stack[depth++] = *context;
  return end(0);
}

int cuCtxGetCurrent(void **context) {
  BEGIN(NeedsInit);
  *context = getCurrent();
  return end(0);
}

int cuCtxSetCurrent(void *context) {
  BEGIN(NeedsInit);
  REQUIRE(!context || find(Context, context), INVALID_CONTEXT);
  depth -= depth > 0;
  if (context)
    stack[depth++] = context;
  return end(0);
}

int cuCtxPushCurrent_v2(void *context) {
  BEGIN(NeedsInit);
  REQUIRE(find(Context, context) && depth < 16, INVALID_CONTEXT);
  stack[depth++] = context;
  return end(0);
}

int cuCtxPopCurrent_v2(void **context) {
  BEGIN(NeedsContext);
  *context = stack[--depth];
  return end(0);
}

int cuCtxGetId(void *context, unsigned long long *id) {
  BEGIN(NeedsInit);
  REQUIRE(find(Context, context), INVALID_CONTEXT);
  *id = find(Context, context)->id;
  return end(0);
}

int cuCtxGetDevice(int *device) {
  BEGIN(NeedsContext);
  *device = 0;
  return end(0);
}

int cuCtxSynchronize(void) {
  BEGIN(NeedsContext);
  return end(0);
}

int cuStreamSynchronize(void *stream) {
  BEGIN(NeedsContext);
  record(", \"stream\": %zu", (size_t)stream);
  return end(0);
}

int cuModuleLoadData(void **module, const void *image) {
  BEGIN(NeedsContext);
  bool isCubin = !strncmp(image, "\177ELF", 4);
  record(", \"image\": \"%s\"", isCubin ? "cubin" : "ptx");
  if (isCubin) {
    // The chip is in e_flags, at a place that depends on the ABI's version.
    const unsigned char *header = image;
    int chip = header[header[8] >= 8 ? 49 : 48];
    REQUIRE(chip / 10 == getChip() / 10 && chip <= getChip(),
            NO_BINARY_FOR_GPU);
  } else {
    const char *target = strstr(image, ".target sm_");
    REQUIRE(target, INVALID_IMAGE);
    REQUIRE(atoi(target + strlen(".target sm_")) <= getChip(), INVALID_PTX);
  }
  *module = create(Module);
  return end(0);
}

int cuModuleUnload(void *module) {
  BEGIN(NeedsContext);
  REQUIRE(find(Module, module), INVALID_HANDLE);
  find(Module, module)->isDead = true;
  return end(0);
}

/// The sizes of the kernel's parameters, one digit each, and then a space.
static const char *getSignature(const char *name) {
  char key[512];
  snprintf(key, sizeof key, " %s:", name);
  const char *entry = strstr(getSetting("STAND_IN_KERNELS", ""), key);
  return entry ? entry + strlen(key) : NULL;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
  BEGIN(NeedsContext);
  REQUIRE(find(Module, module), INVALID_HANDLE);
  REQUIRE(getSignature(name), NOT_FOUND);
  struct Object *object = *function = create(Function);
  object->data = strdup(name);
  object->size = 48 << 10;
  return end(0);
}

int cuFuncSetAttribute(void *function, int attribute, int value) {
  BEGIN(NeedsContext);
  REQUIRE(find(Function, function), INVALID_HANDLE);
  REQUIRE(attribute == 8, INVALID_VALUE);
  find(Function, function)->size = value;
  return end(0);
}

int cuLaunchKernel(void *function, unsigned gridX, unsigned gridY,
                   unsigned gridZ, unsigned blockX, unsigned blockY,
                   unsigned blockZ, unsigned shared, void *stream,
                   void **parameters, void **extra) {
  BEGIN(NeedsContext);
  struct Object *kernel = find(Function, function);
  REQUIRE(kernel, INVALID_HANDLE);
  unsigned threads = blockX * blockY * blockZ;
  REQUIRE(gridX - 1 < INT32_MAX && gridY - 1 < UINT16_MAX &&
              gridZ - 1 < UINT16_MAX && threads - 1 < 1024 &&
              shared <= kernel->size && !extra,
          INVALID_VALUE);
  record(
      ", \"kernel\": \"%s\", \"grid\": [%u, %u, %u], \"block\": [%u, %u, %u], "
      "\"shared\": %u, \"stream\": %zu, \"arguments\": [",
      kernel->data, gridX, gridY, gridZ, blockX, blockY, blockZ, shared,
      (size_t)stream);
  const char *sizes = getSignature(kernel->data);
  for (int i = 0; sizes[i] != ' '; ++i) {
    uint64_t value = 0;
    memcpy(&value, parameters[i], sizes[i] - '0');
    record("%s%zu", i ? ", " : "", (size_t)value);
  }
  record("]");
  standInClock += 1;
  return end(0);
}

static int allocate(uint64_t *pointer, size_t size) {
  void *data;
  REQUIRE(size, INVALID_VALUE);
  REQUIRE(size < 1u << 30 && !posix_memalign(&data, 256, size), OUT_OF_MEMORY);
  struct Object *memory = create(Memory);
  memory->data = memset(data, 0xff, size);
  memory->size = size;
  *pointer = (uint64_t)data;
  record(", \"pointer\": %zu, \"size\": %zu", (size_t)data, size);
  return end(0);
}

static int release(uint64_t pointer) {
  struct Object *memory = findMemory(pointer, 1);
  REQUIRE(memory && (uint64_t)memory->data == pointer, INVALID_VALUE);
  record(", \"pointer\": %zu", (size_t)pointer);
  memory->isDead = true;
  free(memory->data);
  return end(0);
}

int cuMemAlloc_v2(uint64_t *pointer, size_t size) {
  BEGIN(NeedsContext);
  return allocate(pointer, size);
}

int cuMemPoolCreate(void **pool, const void *properties) {
  BEGIN(NeedsInit);
  // Pinned memory of the first device, which is not to be exported.
  static const int expected[22] = {1, 0, 1, 0};
  REQUIRE(!memcmp(properties, expected, sizeof expected), INVALID_VALUE);
  *pool = create(Pool);
  return end(0);
}

int cuMemPoolSetAttribute(void *pool, int attribute, void *value) {
  BEGIN(NeedsInit);
  REQUIRE(find(Pool, pool) && attribute == 4, INVALID_VALUE);
  find(Pool, pool)->size = *(uint64_t *)value;
  return end(0);
}

int cuMemPoolDestroy(void *pool) {
  BEGIN(NeedsInit);
  REQUIRE(find(Pool, pool), INVALID_VALUE);
  find(Pool, pool)->isDead = true;
  return end(0);
}

int cuMemAllocFromPoolAsync(uint64_t *pointer, size_t size, void *pool,
                            void *stream) {
  BEGIN(NeedsContext);
  REQUIRE(find(Pool, pool), INVALID_VALUE);
  record(", \"stream\": %zu, \"release_threshold\": %zu", (size_t)stream,
         find(Pool, pool)->size);
  return allocate(pointer, size);
}

int cuMemFree_v2(uint64_t pointer) {
  BEGIN(NeedsContext);
  return release(pointer);
}

int cuMemFreeAsync(uint64_t pointer, void *stream) {
  BEGIN(NeedsContext);
  record(", \"stream\": %zu", (size_t)stream);
  return release(pointer);
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size) {
  BEGIN(NeedsContext);
  REQUIRE(findMemory(to, size), INVALID_VALUE);
  memcpy((void *)to, from, size);
  return end(0);
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size) {
  BEGIN(NeedsContext);
  REQUIRE(findMemory(from, size), INVALID_VALUE);
  memcpy(to, (void *)from, size);
  return end(0);
}

int cuEventCreate(void **event, unsigned flags) {
  BEGIN(NeedsContext);
  *event = create(Event);
  return end(0);
}

int cuEventRecord(void *event, void *stream) {
  BEGIN(NeedsContext);
  REQUIRE(find(Event, event), INVALID_HANDLE);
  find(Event, event)->time = standInClock;
  return end(0);
}

int cuEventSynchronize(void *event) {
  BEGIN(NeedsContext);
  return end(find(Event, event) ? 0 : INVALID_HANDLE);
}

int cuEventElapsedTime(float *milliseconds, void *first, void *last) {
  BEGIN(NeedsContext);
  REQUIRE(find(Event, first) && find(Event, last), INVALID_HANDLE);
  *milliseconds = find(Event, last)->time - find(Event, first)->time;
  return end(0);
}

int cuEventDestroy_v2(void *event) {
  BEGIN(NeedsContext);
  REQUIRE(find(Event, event), INVALID_HANDLE);
  find(Event, event)->isDead = true;
  return end(0);
}
