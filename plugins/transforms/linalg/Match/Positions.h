// What the predicates of a structured matcher share: where they may stand, and
// how they name loops, operands and results.

#ifndef GRAFT_LINALG_MATCH_POSITIONS_H
#define GRAFT_LINALG_MATCH_POSITIONS_H

#include "graft/Target.h"

namespace graft {

mlir::LogicalResult verifyPredicatePlace(mlir::Operation *predicate);

/// An op that stands directly in a structured matcher, on its body's argument.
template <typename OpT>
struct StructuredPredicate
    : mlir::OpTrait::TraitBase<OpT, StructuredPredicate> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyPredicatePlace(op);
  }
};

/// `custom<Positions>`: `[all]`, `[0, 1]` or `[except(0, 1)]`; or, before a
/// param that gives the list, `except` or nothing.
mlir::ParseResult parsePositions(mlir::OpAsmParser &parser,
                                 mlir::DenseI64ArrayAttr &list,
                                 mlir::UnitAttr &isInverted,
                                 mlir::UnitAttr &isAll);
void printPositions(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                    mlir::DenseI64ArrayAttr list, mlir::UnitAttr isInverted,
                    mlir::UnitAttr isAll);

/// Verifies that `predicate` gives its positions in one way: `is_all`, `list`
/// (which may be null) or a param.
mlir::LogicalResult verifyPositions(mlir::Operation *predicate,
                                    mlir::DenseI64ArrayAttr list);

/// The place of `position` among `count` things, each called `noun`. A negative
/// position counts from the end.
Result<int64_t> resolvePosition(const Target &target, int64_t position,
                                int64_t count, llvm::StringRef noun);

/// The places that the predicate selects with `is_all`, `is_inverted` and the
/// list called `name`: in the list's order, or else ascending.
Result<Target::Ints> readPositions(const Target &target, llvm::StringRef name,
                                   int64_t count, llvm::StringRef noun);

} // namespace graft

#endif // GRAFT_LINALG_MATCH_POSITIONS_H
