// Kernels that are lowered and compiled apart from the rest of their module,
// and so on several threads, and only if the cache does not have them.
//
//   stages ──► splitUnits ──► the last stages ──► back end
//                  │                                 │ compileUnits
//                  └─► each kernel, as bytecode ─────┴─► the same last stages
//
// A unit is a gpu.module, or a function that is marked graft.kernel. Its code
// follows from its own IR alone, whatever else the module or the cache holds.

#ifndef GRAFT_BACKEND_UNITS_H
#define GRAFT_BACKEND_UNITS_H

#include "mlir/IR/BuiltinOps.h"

namespace graft {

/// A further base of a Backend or a Device that calls compileUnits. Only such a
/// one is ever given the stubs that splitUnits leaves.
class TakesUnits {
public:
  virtual ~TakesUnits();

  /// The name of the stage, in the target's shipped config, from which on no
  /// pass needs to see a kernel together with its callers.
  virtual llvm::StringRef getFirstUnitStage() const = 0;
};

/// For a host: leaves a stub of each unit, which holds its IR and the `passes`
/// that are still to lower it. `identity` stands for the code of those passes.
void splitUnits(mlir::ModuleOp module, llvm::StringRef passes,
                llvm::StringRef identity);

/// Whether `op` is a stub, or a unit that is lowered in place. A function that
/// uses a symbol other than a function of the C libraries is no unit.
bool isUnit(mlir::Operation *op, const mlir::SymbolTable &symbols);

/// The layout is final.
struct Unit {
  /// One of which isUnit holds.
  mlir::Operation *op;
  /// What else shapes its code, such as the way that it is launched.
  std::string variant;
};

/// Gives what `compile` gives for each of `units`, through compileCached, which
/// has the rest of the contract. `compile` gets a position, and that unit,
/// lowered, as the last op of a module in a context of the thread's own. A
/// gpu.module has lost its name there.
///
/// The diagnostics of the first unit that fails are emitted at their places in
/// the original module.
llvm::FailureOr<std::vector<std::string>> compileUnits(
    llvm::ArrayRef<Unit> units, llvm::ArrayRef<std::string> settings,
    llvm::function_ref<llvm::FailureOr<std::string>(size_t, mlir::ModuleOp)>
        compile);

} // namespace graft

#endif // GRAFT_BACKEND_UNITS_H
