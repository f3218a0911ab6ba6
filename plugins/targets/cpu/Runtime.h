// What compiled code carries with it, in place of a runtime library.

#ifndef GRAFT_CPU_RUNTIME_H
#define GRAFT_CPU_RUNTIME_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace graft {

/// The C files in Runtime/.
enum class RuntimePart : uint8_t {
  BFloat,
  CpuId,
  Fork,
  Guest,
  Half,
  Heap,
  Hwcap,
  Int128,
  OpenMP,
  Power,
  Profile
};

/// Adds the functions of `part` as internal ones, for the module's own machine.
/// Returns those that the C file exports.
llvm::SmallVector<llvm::Function *> linkRuntime(llvm::Module &module,
                                                RuntimePart part);

/// Marks the declaration of a function to which propagateFailures gave the
/// state in another module.
inline constexpr llvm::StringLiteral takesStateAttrName = "graft-takes-state";

/// Makes a failed assertion or allocation return through every caller. Each
/// function in which that can happen, or that frees memory, gets a last
/// argument: the state of the call, which holds the first failure's code and
/// the live temporaries. Returns those functions.
llvm::SetVector<llvm::Function *> propagateFailures(llvm::Module &module);

/// Calls a function that propagateFailures returned, with a fresh state, and
/// frees what it left. Gives the code.
llvm::Value *callWithState(llvm::IRBuilder<> &builder, llvm::Function *callee,
                           llvm::SmallVector<llvm::Value *> arguments);

/// Replaces the calls of LLVM's OpenMP library with calls of GCC's, which
/// systems have. Returns the name of one that it cannot replace, if any.
llvm::StringRef
lowerOpenMP(llvm::Module &module,
            const llvm::SetVector<llvm::Function *> &mayReturnEarly);

/// If the `body` of an entry runs a long list of calls of kernels, keeps LLVM
/// from optimizing it.
void simplifyCallList(llvm::Function &body);

/// Defines the functions of compiler-rt that the machine code may call. It
/// comes after optimization, which would erase them or turn them into calls of
/// themselves.
void addBuiltins(llvm::Module &module);

} // namespace graft

#endif // GRAFT_CPU_RUNTIME_H
