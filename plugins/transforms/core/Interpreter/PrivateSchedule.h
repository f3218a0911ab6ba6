// A copy of a schedule that the interpreter can rewrite and the payload cannot.

#ifndef GRAFT_CORE_INTERPRETER_PRIVATESCHEDULE_H
#define GRAFT_CORE_INTERPRETER_PRIVATESCHEDULE_H

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/BuiltinOps.h"

namespace graft {

/// The named sequences that an entry point can reach, copied into a module.
///
/// That module has the original's symbol table as its parent, though it is none
/// of that op's children. So no walk of the payload meets the copy, and yet a
/// step that must not be applied to an ancestor of its schedule still sees
/// which ops those are.
class PrivateSchedule {
public:
  explicit PrivateSchedule(mlir::Operation *entry);

  /// Resolves declarations against the definitions in a copy of `library`.
  mlir::LogicalResult link(mlir::ModuleOp library);

  /// Sets each `transform.tune.knob` that `values` names to that value.
  mlir::LogicalResult setKnobs(mlir::DictionaryAttr values);

  mlir::ModuleOp getModule() const { return module; }
  mlir::transform::TransformOpInterface getEntry() const;

private:
  mlir::Region holder;
  mlir::ModuleOp module;
  mlir::Operation *entryCopy;
};

} // namespace graft

#endif // GRAFT_CORE_INTERPRETER_PRIVATESCHEDULE_H
