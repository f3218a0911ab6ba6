// The functions that a kernel may call and the driver defines: printf and
// assert.

#include "Simulator/Translator.h"

#include "llvm/Support/Format.h"

using namespace llvm;
using namespace graft::sim;

static const char *readBytes(Thread &thread, uint64_t address, uint64_t size) {
  return thread.access(
      {ptx::Space::Generic, address, size, 1, /*isWrite=*/false});
}

static StringRef readString(Thread &thread, uint64_t address) {
  uint64_t length = 0;
  while (*readBytes(thread, address + length, 1) != 0)
    ++length;
  return {readBytes(thread, address, 1), length};
}

/// The operands are the format, and the values packed like a struct's fields.
static void printFormatted(Thread &thread) {
  StringRef rest = readString(thread, thread[0]);
  uint64_t next = thread[1];
  auto take = [&]<typename T>(T value) {
    next = alignTo(next, sizeof value);
    std::memcpy(&value, readBytes(thread, next, sizeof value), sizeof value);
    next += sizeof value;
    return value;
  };
  raw_string_ostream os(thread.block->cluster->output);
  for (size_t start = 0; (start = rest.find('%')) != StringRef::npos;) {
    os << rest.take_front(start);
    size_t end = rest.find_first_not_of("#0123456789.+- hl", start + 1);
    std::string spec = rest.slice(start, end).str();
    char kind = end < rest.size() ? rest[end] : '?';
    rest = rest.substr(end).substr(1);
    spec += kind;
    if (kind == '%')
      os << kind;
    else if (StringRef("aAeEfFgG").contains(kind))
      os << format(spec.c_str(), take(double()));
    else if (kind == 's' && !StringRef(spec).contains('l'))
      os << format(spec.c_str(), readString(thread, take(uint64_t())).data());
    else if (!StringRef("cdiouxXp").contains(kind))
      thread.fail("printf has no conversion '" + spec + "'");
    else if (kind == 'p' || StringRef(spec).contains('l'))
      os << format(spec.c_str(), take(uint64_t()));
    else
      os << format(spec.c_str(), take(uint32_t()));
  }
  os << rest;
  thread[0] = 0;
}

Handler graft::sim::findDriverFunction(StringRef name) {
  if (name == "vprintf")
    return printFormatted;
  if (name == "__assertfail")
    return [](Thread &thread) {
      thread.fail("assertion failed: " + readString(thread, thread[0]));
    };
  return nullptr;
}
