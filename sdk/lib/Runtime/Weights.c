// Maps the weights that lie beside a library or a program. This serves any
// 64-bit Linux, so it reads no header of the system.

#include <stddef.h>
#include <stdint.h>

typedef struct File File;
File *fopen(const char *path, const char *mode);
int fclose(File *file);
int fileno(File *file);
long getline(char **line, size_t *capacity, File *file);
long lseek(int descriptor, long offset, int whence);
void *mmap(void *address, size_t size, int protection, int flags,
           int descriptor, long offset);
int munmap(void *address, size_t size);
// NOLINTNEXTLINE(readability-identifier-naming)
char *secure_getenv(const char *name);
int asprintf(char **text, const char *format, ...);
int dprintf(int descriptor, const char *format, ...);
unsigned long strtoul(const char *text, char **end, int base);
char *strchr(const char *text, int character);
char *strrchr(const char *text, int character);
int memcmp(const void *first, const void *second, size_t size);
void free(void *memory);

enum { SeekEnd = 2, ProtectRead = 1, MapPrivate = 2, StandardError = 2 };

/// The whole file, once it is mapped. It stays so until the process ends.
static char *mapping;

/// The path of `name` beside the file that holds it. The dynamic loader knows
/// only a path that may be relative to an earlier working directory.
static char *findBeside(const char *name) {
  File *maps = fopen("/proc/self/maps", "re");
  char *line = nullptr, *path = nullptr;
  size_t capacity = 0;
  while (maps && !path && getline(&line, &capacity, maps) > 0) {
    char *rest = line;
    uintptr_t start = strtoul(rest, &rest, 16);
    uintptr_t end = strtoul(rest + 1, &rest, 16);
    char *folder = strchr(rest, '/');
    if (!folder || (uintptr_t)name < start || (uintptr_t)name >= end)
      continue;
    *strrchr(folder, '/') = '\0';
    if (asprintf(&path, "%s/%s", folder, name) < 0)
      path = nullptr;
  }
  free(line);
  if (maps)
    fclose(maps);
  return path;
}

/// Gives what is wrong with the file, or null.
static const char *mapFile(const char *path, const char *header,
                           size_t headerSize, size_t size, char **bytes) {
  File *file = fopen(path, "re");
  if (!file)
    return "cannot be opened";
  bool hasSize = lseek(fileno(file), 0, SeekEnd) == (long)size;
  if (hasSize)
    *bytes = mmap(nullptr, size, ProtectRead, MapPrivate, fileno(file), 0);
  fclose(file);
  if (!hasSize)
    return "does not have the size that the code expects";
  if ((intptr_t)*bytes == -1)
    return "cannot be mapped";
  if (memcmp(*bytes, header, headerSize) == 0)
    return nullptr;
  munmap(*bytes, size);
  return "does not have the tensors that the code expects";
}

[[clang::noinline]] static char *load(const char *name, const char *header,
                                      size_t headerSize, size_t size) {
  const char *folder = secure_getenv("GRAFT_WEIGHTS_DIR");
  char *path = nullptr, *bytes = nullptr;
  if (!folder || !*folder)
    path = findBeside(name);
  else if (asprintf(&path, "%s/%s", folder, name) < 0)
    path = nullptr;
  const char *problem = path ? mapFile(path, header, headerSize, size, &bytes)
                             : "cannot be found; set GRAFT_WEIGHTS_DIR";
  if (problem && secure_getenv("GRAFT_WEIGHTS_VERBOSE"))
    dprintf(StandardError, "graft: '%s' %s\n", path ? path : name, problem);
  free(path);
  return problem ? nullptr : bytes;
}

/// Fills `table`, and gives 0 if it cannot. `offsets` has those of the `count`
/// tensors in the file, and then the file's size.
int loadWeights(const char *name, const char *header, const uint64_t *offsets,
                uint64_t count, char **table) __asm__("graft.load_weights");

int loadWeights(const char *name, const char *header, const uint64_t *offsets,
                uint64_t count, char **table) {
  static bool isFilled;
  if (__atomic_load_n(&isFilled, __ATOMIC_ACQUIRE))
    return 1;
  // Threads that race agree on one mapping, and then store the same pointers.
  // A lock could be held at a fork.
  char *bytes = load(name, header, offsets[0], offsets[count]);
  if (!bytes)
    return 0;
  char *first = nullptr;
  if (!__atomic_compare_exchange_n(&mapping, &first, bytes, false,
                                   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    munmap(bytes, offsets[count]);
    bytes = first;
  }
  for (uint64_t i = 0; i < count; ++i)
    __atomic_store_n(&table[i], bytes + offsets[i], __ATOMIC_RELAXED);
  __atomic_store_n(&isFilled, true, __ATOMIC_RELEASE);
  return 1;
}
