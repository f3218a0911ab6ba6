// The code generators behind the ops of Strategies.td.

#ifndef GRAFT_KERNELS_CPU_STRATEGIES_H
#define GRAFT_KERNELS_CPU_STRATEGIES_H

#include "Cpu/Function.h"
#include "Kernel.h"

namespace graft::cpu {

void emitVectorLoops(Emitter &e, const Kernel &kernel, const Machine &machine);

/// How a product is to be computed. A size of 0 is to be chosen.
struct ProductOptions {
  int64_t tileRows = 0, tileVectors = 0;
  int64_t blockColumns = 0, blockDepth = 0;
  int64_t unroll = 0;
  /// From readDotKinds.
  unsigned dotKinds = 0;
  /// A user's function for a tile of `tileRows` by `tileColumns`.
  llvm::StringRef microKernel;
  int64_t tileColumns = 0;
};

constexpr int64_t maxTileColumns = 256;

/// Replaces a contraction and its neighbours with the call that it returns. The
/// sizes of a block are the transform op's.
Result<mlir::Operation *> multiplyPanels(mlir::RewriterBase &rewriter,
                                         mlir::linalg::LinalgOp op,
                                         const Machine &machine,
                                         ProductOptions options,
                                         const Target &target);

void emitPanelProducts(Emitter &e, const Kernel &kernel,
                       const Contraction &contraction, const Machine &machine,
                       const ProductOptions &wanted);

/// The type of a micro-kernel, which is the same for any elements.
mlir::FunctionType getMicroKernelType(mlir::MLIRContext *context);

/// For a contraction whose rows are few, and static.
void emitDotProducts(Emitter &e, const Kernel &kernel,
                     const Contraction &contraction, const Machine &machine);

/// For a reduction over a static window, with two long parallel loops.
void emitWindows(Emitter &e, const Kernel &kernel, const Machine &machine);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_STRATEGIES_H
