// The LLVM IR of the cpu target, which is what is emitted and what is run.

#ifndef GRAFT_CPU_PROGRAM_H
#define GRAFT_CPU_PROGRAM_H

#include "graft/Backend/Backend.h"
#include "graft/Backend/CInterface.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace graft {

inline constexpr llvm::StringLiteral threadLibrary = "libgomp.so.1";

/// The `chip` of the config's target, or `native`. Reports an unknown one.
llvm::FailureOr<std::string> getCpu(const TargetOptions &options);

struct Program {
  /// The low bits of a code are a Status. The others are 0, or one more than
  /// the position of the assertion that failed.
  static constexpr int statusBits = 8;

  struct Assertion {
    std::string message;
    mlir::Location location;
  };

  std::unique_ptr<llvm::Module> module;
  std::vector<CFunction> functions;
  /// For each function, one like its entry that returns the whole code.
  std::vector<llvm::Function *> bodies;
  std::vector<Assertion> assertions;
};

/// Translates a module in the LLVM dialect, and adds an entry for each function
/// that graft-prepare-llvm saw. Nothing else is exported.
llvm::FailureOr<Program> buildProgram(mlir::ModuleOp module,
                                      llvm::TargetMachine &machine,
                                      llvm::LLVMContext &context);

/// Optimizes the module, and adds what its machine code will call.
llvm::LogicalResult finishProgram(llvm::TargetMachine &machine,
                                  llvm::Module &module);

/// Whether the module calls threadLibrary.
bool usesThreads(const llvm::Module &module);

/// The functions that the module calls, and that neither it nor the C libraries
/// define.
std::vector<llvm::StringRef> getMissingFunctions(const llvm::Module &module);

} // namespace graft

#endif // GRAFT_CPU_PROGRAM_H
