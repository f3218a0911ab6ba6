// The note that ties a message to its target. Private to the library.

#ifndef GRAFT_LIB_NOTES_H
#define GRAFT_LIB_NOTES_H

#include "mlir/IR/Diagnostics.h"

namespace graft {

/// Gives `diagnostic` the note "when applied to this op", unless it has it.
LLVM_LIBRARY_VISIBILITY inline void noteTarget(mlir::Diagnostic &diagnostic,
                                               mlir::Location target) {
  constexpr llvm::StringLiteral text = "when applied to this op";
  for (mlir::Diagnostic &note : diagnostic.getNotes())
    if (note.getLocation() == target && note.str() == text)
      return;
  diagnostic.attachNote(target) << text;
}

} // namespace graft

#endif // GRAFT_LIB_NOTES_H
