// Views and copies of dense, row-major buffers.

#ifndef GRAFT_LOWERING_REFERENCE_VIEWS_H
#define GRAFT_LOWERING_REFERENCE_VIEWS_H

#include "Reference/Builders.h"

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace graft::reference {

/// The product of the `extents` in each group.
Values multiplyGroups(LocBuilder &b, mlir::ValueRange extents,
                      llvm::ArrayRef<mlir::ReassociationIndices> groups);

/// The same elements, in the shape of `like`.
mlir::Value viewDense(LocBuilder &b, mlir::Value buffer, mlir::ShapedType like,
                      mlir::ValueRange extents);

/// The elements that `slice` names, in the shape of `like`.
mlir::Value viewSlice(LocBuilder &b, mlir::Value buffer,
                      mlir::OffsetSizeAndStrideOpInterface slice,
                      mlir::ShapedType like,
                      const llvm::SmallBitVector &dropped);

/// A new dense buffer with the elements of `buffer`, which may have any layout
/// if it is ranked.
mlir::Value copyBuffer(LocBuilder &b, mlir::Value buffer);

} // namespace graft::reference

#endif // GRAFT_LOWERING_REFERENCE_VIEWS_H
