// The kernels of a program, each compiled to an object of its own.

#ifndef GRAFT_CPU_KERNELS_H
#define GRAFT_CPU_KERNELS_H

#include "graft/Backend/Units.h"

#include "llvm/ADT/StringSet.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace graft {

struct TakesKernels : TakesUnits {
  llvm::StringRef getFirstUnitStage() const override { return "arena"; }
};

class Kernels {
public:
  /// Compiles the units of `module`, and leaves only their declarations.
  static llvm::FailureOr<Kernels> compile(mlir::ModuleOp module,
                                          const llvm::TargetMachine &machine);

  /// Makes `program` keep what the objects need of it, and declare what they
  /// need of libraries. It comes before optimization.
  void attachTo(llvm::Module &program) const;

  /// The symbols that the objects use and do not define.
  llvm::StringSet<> listUndefined() const;

  /// The program's own `object`, with the kernels in it.
  llvm::FailureOr<std::string> addTo(std::string object) const;

private:
  std::vector<std::string> objects;
  bool haveState = false, haveThreads = false;
};

} // namespace graft

#endif // GRAFT_CPU_KERNELS_H
