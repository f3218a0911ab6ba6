// How the threads of a block share a tile of an attention's queries.

#ifndef GRAFT_KERNELS_GPU_ATTENTION_TILE_H
#define GRAFT_KERNELS_GPU_ATTENTION_TILE_H

#include "Gpu/Groups.h"

namespace graft::attention {

using Values = Kernel::Values;

/// What the code of a block shares.
struct Block : IndexBuilder {
  Block(mlir::OpBuilder &builder, const Attention &form)
      : IndexBuilder(builder, form.key.op->getLoc()), form(form),
        sizes(form.emitSizes(builder)), numQueries(count(form.queries, sizes)) {
  }

  /// The point of the block's batch, at a query of its tile or else the last.
  Values atQuery(mlir::Value offset) const;
  /// `factor` as a `type`, with the given indices along two axes; zero where
  /// either is past its end.
  mlir::Value emitPadded(const Attention::Factor &factor, mlir::Type type,
                         Values point, unsigned firstAxis, mlir::Value first,
                         unsigned secondAxis, mlir::Value second) const;
  /// Has the threads share out the numbers below `count`.
  void distribute(int64_t count,
                  llvm::function_ref<void(mlir::Value)> body) const;
  void barrier() const { mlir::gpu::BarrierOp::create(builder, loc); }

  const Attention &form;
  llvm::SmallVector<mlir::OpFoldResult> sizes;
  mlir::Value numQueries;
  int64_t threads = 0;
  /// Gains shared buffers as the code is emitted.
  mutable Grid grid;
  mlir::Value thread, firstQuery;
  Values origin;
};

/// A thread has some queries of the tile, and for each the same keys of a tile
/// of keys, and the same features. Lists of values go by query first.
class Tile {
public:
  virtual ~Tile() = default;

  /// Emits what comes before the first keys, and sets the three lists.
  virtual void prepare(Block &block) = 0;
  /// The sums over the depth, for the tile of keys at `firstKey`.
  virtual Values emitScores(const Block &block, mlir::Value firstKey) const = 0;
  /// Adds the weighted values of that tile to `sums`.
  virtual Values emitValues(const Block &block, mlir::Value firstKey,
                            mlir::ValueRange weights, Values sums) const = 0;

  int64_t tileQueries = 0, tileKeys = 0;
  /// The threads that share a query.
  ThreadGroups groups;
  /// The thread's offsets in the tiles.
  Values queries, keys, features;
};

/// Each is null if it cannot take `form` within `limits`.
std::unique_ptr<Tile> createFmaTile(const Attention &form,
                                    const BlockLimits &limits);
std::unique_ptr<Tile> createMmaTile(const Attention &form,
                                    const BlockLimits &limits,
                                    llvm::ArrayRef<mlir::Type> mmaTypes);

} // namespace graft::attention

#endif // GRAFT_KERNELS_GPU_ATTENTION_TILE_H
