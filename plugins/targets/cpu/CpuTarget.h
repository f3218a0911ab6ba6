// What a module is compiled for, and with: its machine, and the linked files.

#ifndef GRAFT_CPU_CPUTARGET_H
#define GRAFT_CPU_CPUTARGET_H

#include "LinkedFiles.h"

#include "llvm/Target/TargetMachine.h"

namespace graft {

/// The `chip` of the config's target, or `native`.
llvm::StringRef getCpu(const TargetOptions &options);

/// The machine that the config asks for, before there is a module. If it names
/// no triple, the CPU and the features may be those of any architecture, since
/// the module may name one.
llvm::FailureOr<std::unique_ptr<llvm::TargetMachine>>
createLikelyMachine(const TargetOptions &options);

struct CpuTarget {
  /// The triple is the config's, or the module's, or this machine's. Reports a
  /// conflict of the first two, and linked files that do not suit it.
  static llvm::FailureOr<CpuTarget> create(const TargetOptions &options,
                                           mlir::ModuleOp module);

  const llvm::Triple &getTriple() const { return machine->getTargetTriple(); }

  std::unique_ptr<llvm::TargetMachine> machine;
  LinkedFiles linked;
};

} // namespace graft

#endif // GRAFT_CPU_CPUTARGET_H
