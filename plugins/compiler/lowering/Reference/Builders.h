// Building IR without folding it, since a folder can be wrong too.

#ifndef GRAFT_LOWERING_REFERENCE_BUILDERS_H
#define GRAFT_LOWERING_REFERENCE_BUILDERS_H

#include "mlir/IR/Builders.h"

namespace graft::reference {

using LocBuilder = mlir::ImplicitLocOpBuilder;
using Values = llvm::SmallVector<mlir::Value>;
/// Computes values from the elements or the indices that it is given.
using Body = llvm::function_ref<Values(LocBuilder &, mlir::ValueRange)>;

bool hasTensors(mlir::Operation *op);

/// Replaces the results of `op`, and erases it.
void replace(mlir::Operation *op, mlir::ValueRange values);

mlir::Value getIndex(LocBuilder &b, int64_t number);
Values getIndices(LocBuilder &b, llvm::ArrayRef<mlir::OpFoldResult> numbers);

/// Of a ranked tensor or memref.
mlir::Value getExtent(LocBuilder &b, mlir::Value shaped, int64_t dim);
Values getExtents(LocBuilder &b, mlir::Value shaped);

/// The `declared` numbers, with one of `values` for each that is dynamic.
llvm::SmallVector<mlir::OpFoldResult>
mix(LocBuilder &b, llvm::ArrayRef<int64_t> declared, mlir::ValueRange values);

/// A new tensor or memref. `extents` has the static ones too.
mlir::Value createEmpty(LocBuilder &b, mlir::Type type,
                        mlir::ValueRange extents);

/// A linalg.generic, on tensors or on buffers. Gives its results.
Values createGeneric(LocBuilder &b, mlir::ValueRange inputs,
                     mlir::ValueRange inits,
                     llvm::ArrayRef<mlir::AffineMap> maps, Body body);

/// One whose operands are scalars, or have the shape of its inits.
Values createElementwise(LocBuilder &b, mlir::ValueRange inputs,
                         mlir::ValueRange inits, Body body);

/// Sets each element of `init` to that of `source`, or to `source` if it is a
/// scalar. Gives the result, or null for a buffer.
mlir::Value assign(LocBuilder &b, mlir::Value source, mlir::Value init);

/// Loops over all indices below `extents`, in row-major order. `body` gets the
/// indices and then the carried values, and gives the next of those.
Values forEachIndex(LocBuilder &b, mlir::ValueRange extents,
                    mlir::ValueRange carried, Body body);

/// The operand and the dimension that give each loop of a Linalg op its range.
struct LoopRange {
  mlir::Value operand;
  int64_t dim = 0;
};
llvm::SmallVector<LoopRange>
findLoopRanges(mlir::ValueRange operands, llvm::ArrayRef<mlir::AffineMap> maps);

Values evaluate(LocBuilder &b, mlir::AffineMap map, mlir::ValueRange indices);

} // namespace graft::reference

#endif // GRAFT_LOWERING_REFERENCE_BUILDERS_H
