// The order in which `kernel.pack_constants` stores a right factor.

#ifndef GRAFT_KERNELS_CPU_PANELLAYOUT_H
#define GRAFT_KERNELS_CPU_PANELLAYOUT_H

#include "graft/Analysis/Classify.h"

namespace graft::cpu {

/// On a contraction, the number of its input in this order. It promises that
/// the steps which fill the last group are zero.
inline constexpr char panelsAttrName[] = "graft.panels";

/// `[batch..., column / columns, step / group, column % columns, step % group]`
struct PanelLayout {
  /// Nothing if an extent is dynamic, or a vector of `width` columns would
  /// span two iterations of an outer loop.
  static std::optional<PanelLayout> get(mlir::linalg::LinalgOp op,
                                        const Contraction &contraction,
                                        int64_t width, int64_t columns,
                                        int64_t group);

  llvm::SmallVector<int64_t> shape;
  mlir::AffineMap map;
};

/// The input that panelsAttrName names, if it has such a layout.
mlir::OpOperand *findPanels(mlir::linalg::LinalgOp op,
                            const Contraction &contraction, int64_t width,
                            int64_t group);

/// The `columns` of what findPanels gave.
int64_t getPanelColumns(mlir::OpOperand &panels);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_PANELLAYOUT_H
