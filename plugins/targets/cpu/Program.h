// The LLVM IR of the cpu target, which is what is emitted and what is run.

#ifndef GRAFT_CPU_PROGRAM_H
#define GRAFT_CPU_PROGRAM_H

#include "CpuTarget.h"
#include "Kernels.h"
#include "graft/Backend/CInterface.h"
#include "graft/Backend/Weights.h"

#include "llvm/ADT/SetVector.h"

namespace llvm {
class GlobalValue;
} // namespace llvm

namespace graft {

inline constexpr llvm::StringLiteral threadLibrary = "libgomp.so.1";

struct Program {
  /// The low bits of a code are a Status. The others are 0, or one more than
  /// the position of the assertion that failed.
  static constexpr int statusBits = 8;

  struct Assertion {
    std::string message;
    mlir::Location location;
  };

  /// The place of an op that uses a symbol, or else that of the module.
  mlir::Location locate(llvm::StringRef symbol) const;

  mlir::ModuleOp source;
  std::unique_ptr<llvm::Module> module;
  std::vector<CFunction> functions;
  /// For each function, one like its entry that returns the whole code.
  std::vector<llvm::Function *> bodies;
  std::vector<Assertion> assertions;
  /// Those that the module only declares.
  Kernels kernels;
  /// The module only declares their table.
  Weights weights;
};

struct Translation {
  /// By its name in MLIR.
  llvm::Function *getDefinition(llvm::StringRef name) const;

  std::unique_ptr<llvm::Module> module;
  /// What propagateFailures gave.
  llvm::SetVector<llvm::Function *> stateful;
};

/// Reports an op that LLVM cannot compile for the machine.
llvm::LogicalResult checkTranslatable(mlir::ModuleOp module,
                                      const llvm::TargetMachine &machine);

/// The LLVM IR of `module`, which it changes, with the runtime that it needs.
/// All that it defines is internal.
llvm::FailureOr<Translation> translate(mlir::ModuleOp module,
                                       llvm::TargetMachine &machine,
                                       llvm::LLVMContext &context);

/// Translates a module in the LLVM dialect, and adds an entry for each function
/// that graft-prepare-llvm saw. Nothing else is exported. Unless it `isWhole`,
/// as an output that is text must be, its kernels are compiled apart. With
/// `keepsWeights`, those stay in the module.
llvm::FailureOr<Program> buildProgram(mlir::ModuleOp module,
                                      llvm::TargetMachine &machine,
                                      llvm::LLVMContext &context,
                                      bool isWhole = false,
                                      bool keepsWeights = false);

/// Adds the linked bitcode, optimizes the module, and adds what its machine
/// code will call.
llvm::LogicalResult finishProgram(Program &program, const CpuTarget &target);

/// Whether the module calls threadLibrary.
bool usesThreads(const llvm::Module &module);

/// What the module uses, and neither it nor `linked` nor the C libraries
/// define.
std::vector<llvm::StringRef> getMissingSymbols(const llvm::Module &module,
                                               const LinkedFiles &linked);

/// Whether the program that links the module can see `symbol`.
bool isExported(const llvm::GlobalValue &symbol);

/// The program's machine code, with its kernels and the linked objects.
llvm::FailureOr<std::string> emitLinkedObject(const Program &program,
                                              const CpuTarget &target);

/// Makes a shared library of that.
llvm::FailureOr<std::string>
linkLibrary(llvm::StringRef object, const CpuTarget &target, bool usesThreads);

/// The same for an object that need not fit in memory.
llvm::LogicalResult writeLibrary(Writer object, const CpuTarget &target,
                                 bool usesThreads, Artifacts &artifacts);

/// Whether MLIR's runner libraries, which have its timer and its printers,
/// define `name`. The first call loads them, for all code of this process.
bool isRunnerUtility(llvm::StringRef name);

} // namespace graft

#endif // GRAFT_CPU_PROGRAM_H
