// Staying within what the Affine dialect allows of its maps and their operands.

#ifndef GRAFT_ANALYSIS_AFFINERULES_H
#define GRAFT_ANALYSIS_AFFINERULES_H

#include "graft/Target.h"

namespace graft {

/// Whether MLIR can read `map` back. Composing maps may multiply or divide by a
/// dimension, which the verifier allows and the parser does not.
bool isParsable(mlir::AffineMap map);

/// If `index` comes from an `affine.apply` that is not parsable, or that has an
/// affine dimension as a symbol, replaces that op with arith ops. Returns the
/// index or its replacement.
mlir::Value legalizeAffineApply(mlir::RewriterBase &rewriter,
                                mlir::Value index);

/// Refuses if one of `values` reaches, through pure ops, an operand that must
/// be an affine dimension or symbol. Their replacements in a loop or a branch
/// might be neither.
Outcome requireNoAffineUser(mlir::ValueRange values, const Target &target);

} // namespace graft

#endif // GRAFT_ANALYSIS_AFFINERULES_H
