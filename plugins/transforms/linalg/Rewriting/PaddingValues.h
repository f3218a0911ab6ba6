// The values that a step pads the operands of a structured op with.

#ifndef GRAFT_LINALG_REWRITING_PADDINGVALUES_H
#define GRAFT_LINALG_REWRITING_PADDINGVALUES_H

#include "Rewriting/ExtraIterations.h"

namespace graft {

/// Keeps a padded extent far from overflow.
constexpr int64_t maxPaddingSize = int64_t(1) << 32;

/// One value for each operand, or null where there is none. They are those that
/// are `given`; or with none given, neutral ones if there are any.
Result<llvm::SmallVector<mlir::Attribute>>
choosePaddingValues(mlir::ArrayAttr given, mlir::linalg::LinalgOp op,
                    const PaddedLoops &loops, const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_REWRITING_PADDINGVALUES_H
