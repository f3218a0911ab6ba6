// Suggestions for misspelt names.

#ifndef GRAFT_SPELLING_H
#define GRAFT_SPELLING_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace graft {

/// The one of `known` that `name` most likely stands for; empty if none is
/// near.
llvm::StringRef findNearestName(llvm::StringRef name,
                                llvm::ArrayRef<llvm::StringRef> known);

/// The end of a message about an unknown name: "; did you mean 'x'?" if one of
/// `known` is near, or else "; expected one of 'x', 'y'", or else nothing.
std::string suggestName(llvm::StringRef name,
                        llvm::ArrayRef<llvm::StringRef> known);

/// Makes the error for an unknown transform op name its plugin, or the nearest
/// op. Every plugin does this, and doing it again changes nothing.
void registerOpNameHints(mlir::DialectRegistry &registry);

} // namespace graft

#endif // GRAFT_SPELLING_H
