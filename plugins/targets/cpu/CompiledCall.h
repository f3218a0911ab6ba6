// What the devices share: one function as an object, and how to call it.

#ifndef GRAFT_CPU_COMPILEDCALL_H
#define GRAFT_CPU_COMPILEDCALL_H

#include "Program.h"
#include "graft/Backend/Device.h"

namespace graft {

/// Takes the entry's arguments as an array, in which each has 64 bits.
inline constexpr llvm::StringLiteral callerName = "graft.call";
using Caller = uint32_t(const uint64_t *);

struct CompiledCall {
  enum class Form : uint8_t {
    /// It exports the caller.
    Library,
    /// It has the `main` of Runtime/Guest.c.
    Guest
  };
  static llvm::FailureOr<CompiledCall>
  compile(const Call &call, const CpuTarget &target, Form form);

  /// The caller's array. `getAddress` says where the code sees an operand.
  std::vector<uint64_t>
  getWords(llvm::function_ref<uint64_t(size_t)> getAddress) const;

  /// Reports what the caller returned, unless it is 0.
  llvm::LogicalResult check(uint32_t code) const;

  /// With the linked objects.
  std::string object;
  bool usesThreads = false;
  /// A library exports an empty table for them, and a guest's object awaits
  /// Weights::writeObject.
  Weights weights;

  struct Pointer {
    size_t word, operand;
  };
  /// Those at `pointers` are still 0.
  std::vector<uint64_t> words;
  std::vector<Pointer> pointers;
  std::vector<Program::Assertion> assertions;
};

/// A file in memory, which a started program inherits. It lasts as long as the
/// device's process.
struct MemoryFile {
  static llvm::FailureOr<MemoryFile> create(llvm::StringRef contents);

  std::string getPath() const {
    return "/proc/self/fd/" + std::to_string(descriptor);
  }

  int descriptor;
};

} // namespace graft

#endif // GRAFT_CPU_COMPILEDCALL_H
