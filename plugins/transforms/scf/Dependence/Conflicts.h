// Whether a rewrite reorders two accesses to one element.

#ifndef GRAFT_SCF_DEPENDENCE_CONFLICTS_H
#define GRAFT_SCF_DEPENDENCE_CONFLICTS_H

#include "Dependence/IndexConstraints.h"
#include "graft/Analysis/LoopDependences.h"
#include "graft/Target.h"

namespace graft {

/// Two ops that may reach the same memory, of which at least one writes.
struct Conflict {
  mlir::Operation *first, *second;

  /// The refusal "expected <expected>, got ...", with a note at each op.
  Outcome refuse(const llvm::Twine &expected, const Target &target) const;
};

/// Whether the rewrite may swap `ops` at moments that satisfy `meeting`, the
/// constraints under which they reach the same element.
using MaySwap =
    llvm::function_ref<bool(Conflict ops, IndexConstraints &meeting)>;

/// A conflict of an op in `firstScope` with one in `secondScope`, of which
/// `maySwap` holds. If the two are one loop, the moments lie in different
/// iterations of it. Distinct arguments are assumed not to overlap.
std::optional<Conflict> findConflict(mlir::Operation *firstScope,
                                     mlir::Operation *secondScope,
                                     MaySwap maySwap);

/// Whether `meeting` allows the moment `early` to lie in an earlier iteration
/// than the other, of loops with equal bounds whose counters are `first` and
/// `second`.
bool mayBeEarlier(IndexConstraints meeting, Side early, mlir::Value first,
                  mlir::Value second);

} // namespace graft

#endif // GRAFT_SCF_DEPENDENCE_CONFLICTS_H
