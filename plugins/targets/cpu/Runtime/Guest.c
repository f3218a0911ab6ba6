// The program that the device `qemu` starts. Its arguments are the descriptors
// of a socket and of a file, and the file's size. It maps the file, which
// starts with the caller's array, and sends the address. Then it makes a call
// for each byte that it gets, and sends the code.

#include <stddef.h>
#include <stdint.h>

long strtol(const char *text, char **end, int base);
int fflush(void *stream);
void *mmap(void *address, size_t size, int protection, int flags, int file,
           long offset);
int prctl(int option, ...);
long read(int file, void *bytes, size_t size);
long write(int file, const void *bytes, size_t size);

uint32_t call(const uint64_t *words) asm("graft.call");

static long parse(const char *text) { return strtol(text, nullptr, 10); }

int main(int, char **arguments) {
  // Linux has these numbers on every architecture.
  constexpr int setParentDeathSignal = 1, readAndWrite = 3, shared = 1;
  constexpr long kill = 9;
  prctl(setParentDeathSignal, kill);
  int socket = (int)parse(arguments[1]), file = (int)parse(arguments[2]);
  const uint64_t *words =
      mmap(nullptr, parse(arguments[3]), readAndWrite, shared, file, 0);
  if ((intptr_t)words == -1)
    return 1;
  write(socket, (const void *)&words, sizeof(uint64_t));
  for (char request = 0; read(socket, &request, 1) == 1;) {
    uint64_t code = call(words);
    fflush(nullptr);
    write(socket, &code, sizeof code);
  }
  return 0;
}
