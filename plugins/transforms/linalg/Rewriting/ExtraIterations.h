// Whether a structured op can run past its extents, on padded operands.

#ifndef GRAFT_LINALG_REWRITING_EXTRAITERATIONS_H
#define GRAFT_LINALG_REWRITING_EXTRAITERATIONS_H

#include "Rewriting/Neutrals.h"
#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// The loops of an op after padding.
struct PaddedLoops {
  /// One for each loop; it may be dynamic.
  llvm::SmallVector<int64_t> extents;
  /// The loops that may run longer than before.
  llvm::SmallVector<unsigned> grown;
  /// Whether such a loop of dynamic extent runs even if it was empty.
  bool fillsEmptyLoops = false;

  bool isGrown(mlir::AffineExpr index) const;
};

/// The extent that an operand needs for `index`, such as the window `d0 + d1`.
/// Refuses if that is not known, or if the index could leave through the front.
Result<int64_t> getExtentNeededFor(mlir::AffineExpr index,
                                   const PaddedLoops &loops,
                                   const Target &target);

/// Refuses unless the added iterations cannot trap, and change nothing but
/// padding. `values` has what pads each operand, or null where that is unknown.
Outcome requireNeutralPadding(mlir::linalg::LinalgOp op,
                              const PaddedLoops &loops,
                              llvm::ArrayRef<mlir::Attribute> values,
                              const Target &target);

/// Whether requireNeutralPadding holds.
bool isNeutralPadding(mlir::linalg::LinalgOp op, const PaddedLoops &loops,
                      llvm::ArrayRef<mlir::Attribute> values,
                      const Target &target);

/// The first of listPaddingCandidates that is neutral.
std::optional<llvm::SmallVector<mlir::Attribute>>
findNeutralPadding(mlir::linalg::LinalgOp op, const PaddedLoops &loops,
                   const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_REWRITING_EXTRAITERATIONS_H
