// What the ops that compute sizes for one loop of their target have in common.
// Their results are of one type: params, or handles to ops in the payload.

#ifndef GRAFT_LINALG_SIZES_SIZERESULTS_H
#define GRAFT_LINALG_SIZES_SIZERESULTS_H

#include "graft/Effects.h"
#include "graft/ResultList.h"
#include "graft/Target.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace graft {

/// `custom<SharedType>`: one type that stands for several.
template <typename... Types>
mlir::ParseResult parseSharedType(mlir::OpAsmParser &parser, mlir::Type &first,
                                  Types &...others) {
  bool inParens = succeeded(parser.parseOptionalLParen());
  if (parser.parseType(first) || (inParens && parser.parseRParen()))
    return mlir::failure();
  ((others = first), ...);
  return mlir::success();
}

template <typename... Types>
void printSharedType(mlir::OpAsmPrinter &printer, mlir::Operation *,
                     mlir::Type first, Types...) {
  printer << first;
}

bool givesParams(mlir::Operation *step);

mlir::LogicalResult verifySizeResults(mlir::Operation *step);

void getSizeEffects(mlir::Operation *step, EffectList &effects);

/// The loop that the number `dimension` names.
Result<int64_t> readDimension(mlir::linalg::LinalgOp op, const Target &target);

/// The extent of `loop`. It creates ops for a dynamic one, which it refuses if
/// the results are params.
Result<mlir::OpFoldResult> getExtent(mlir::OpBuilder &builder,
                                     mlir::linalg::LinalgOp op, int64_t loop,
                                     const Target &target);

/// `size` as a param, or as a new op, whichever the results are.
Result<ResultList::Entry::Element> makeSizeResult(mlir::OpBuilder &builder,
                                                  mlir::OpFoldResult size,
                                                  const Target &target);

} // namespace graft

#endif // GRAFT_LINALG_SIZES_SIZERESULTS_H
