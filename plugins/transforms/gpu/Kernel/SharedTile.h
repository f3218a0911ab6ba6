// A footprint's copy in shared memory: its layout, and the code that fills it.

#ifndef GRAFT_GPU_KERNEL_SHAREDTILE_H
#define GRAFT_GPU_KERNEL_SHAREDTILE_H

#include "Kernel/Footprint.h"

#include "mlir/IR/PatternMatch.h"

namespace graft {

class SharedTile {
public:
  SharedTile(Footprint box, int64_t numThreads);

  /// The extents of the workgroup buffer.
  llvm::ArrayRef<int64_t> getShape() const { return shape; }
  int64_t getElementBytes() const { return elementBytes; }
  /// How many pieces each thread copies.
  int64_t getNumRounds() const;

  /// Whether the threads read more elements than the tile has.
  bool isReused(int64_t numIterations) const;

  /// The steps of staging, in order. `thread` is the linear id in the block.
  void allocate(mlir::OpBuilder &builder, mlir::SymbolTable &symbols);
  void load(mlir::OpBuilder &builder, mlir::Value thread);
  void store(mlir::OpBuilder &builder, mlir::Value thread);
  void redirectRead(mlir::RewriterBase &rewriter);

private:
  int64_t getNumPieces() const;
  /// Where the piece with this number starts in the box.
  llvm::SmallVector<mlir::Value> locatePiece(mlir::OpBuilder &builder,
                                             mlir::Value number);
  /// From the buffer's dimensions to the box's.
  mlir::AffineMap getBoxOrder();

  Footprint box;
  int64_t numThreads;
  int64_t elementBytes;
  /// The elements in a piece, which lies along the box's last dimension.
  int64_t width;
  /// The box's dimension for each of the buffer's.
  llvm::SmallVector<int64_t> order;
  llvm::SmallVector<int64_t> shape;

  mlir::Value buffer;
  llvm::SmallVector<mlir::Value> pieces;
};

} // namespace graft

#endif // GRAFT_GPU_KERNEL_SHAREDTILE_H
