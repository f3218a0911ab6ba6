// The parts of the code with which a block computes one tile of a contraction.

#ifndef GRAFT_KERNELS_GPU_CONTRACTION_BLOCK_H
#define GRAFT_KERNELS_GPU_CONTRACTION_BLOCK_H

#include "Gpu/Contraction/Plan.h"

namespace graft::gemm {

/// What the parts share. A "group" is a vector, or a scalar if its width is 1.
struct TileBuilder : IndexBuilder {
  /// Emits the sizes of the kernel's loops.
  TileBuilder(mlir::OpBuilder &builder, const Kernel &kernel, const Plan &plan)
      : IndexBuilder(builder, kernel.root->getLoc()), kernel(kernel),
        plan(plan), sizes(kernel.emitLoopSizes(builder)), origin(sizes.size()) {
  }

  /// `point`, with `loops` at the row-major position `linear` among them.
  Values place(Values point, LoopList loops, mlir::Value linear) const;
  /// The row or column at `offset` in the tile, or else the start of the last
  /// `width` that exist. What is computed from those is never stored.
  mlir::Value clamp(int side, mlir::Value offset, int64_t width) const;

  /// The values of `emit` if `condition` holds, or else zeros. A null condition
  /// holds.
  Values emitIf(mlir::Value condition, llvm::function_ref<Values()> emit) const;

  mlir::Value pack(mlir::ValueRange lanes) const;
  Values unpack(mlir::Value group) const;
  /// `sum + left * right`, or `sum + left` if `right` is null.
  mlir::Value accumulate(mlir::Value sum, mlir::Value left,
                         mlir::Value right) const;
  mlir::Value getZero(mlir::Type type) const;
  /// These take an address that is aligned to the group's size.
  mlir::Value load(mlir::Value buffer, mlir::ValueRange indices,
                   int64_t width) const;
  void store(mlir::Value group, mlir::Value buffer,
             mlir::ValueRange indices) const;

  const Kernel &kernel;
  const Plan &plan;
  llvm::SmallVector<mlir::OpFoldResult> sizes;
  mlir::Value thread, shared;
  /// A point with the tile's batch, and the tile's first row and column.
  Values origin;
  std::array<mlir::Value, 2> starts;
  /// With split-K: the block's slice of the depth, and the buffer of all sums,
  /// by slice, batch, row and column.
  mlir::Value slice, batch, partials;
};

/// A row or column of the tile, and a depth in the slab.
template <typename Number>
struct Position {
  Number across, down;
};

/// One factor's way from global memory to shared memory, a slab at a time.
/// A `stage` is an offset in shared memory.
class Slab {
public:
  /// A thread loads `width` elements at once.
  Slab(const TileBuilder &tile, int number, int64_t width);

  /// The index in shared memory of `own + step`. For tensor cores, the two may
  /// have no bit in common; otherwise `own.down` is a multiple of the width.
  mlir::Value locate(mlir::Value stage, Position<mlir::Value> own,
                     Position<int64_t> step) const;

  /// These move the slab at depth `start`. Only one that `isPartial` may reach
  /// past the end, where it holds zeros. If it `isAsync`, `copy` starts that.
  void copy(mlir::Value start, mlir::Value stage, bool isPartial) const;
  /// Otherwise `fetch` loads it to registers, and `deposit` takes those from
  /// the front of `fetched`, and returns the rest.
  Values fetch(mlir::Value start, bool isPartial) const;
  mlir::ValueRange deposit(mlir::ValueRange fetched, mlir::Value start,
                           mlir::Value stage, bool isPartial) const;

  bool isAsync() const { return tile.plan.isAsync(side, width); }

  const Side &side;

private:
  /// The elements of one load of a thread.
  struct Piece {
    Position<mlir::Value> own;
    Position<int64_t> step;
    /// Its row or column, as a position, a point, and an offset in the input.
    mlir::Value across;
    Values point;
    mlir::Value offset;
  };
  /// A piece's depth, moved to before the end if it is not `isInside`.
  struct Depth {
    mlir::Value position, isInside;
    Values point;
  };

  void addPiece(Position<mlir::Value> own, Position<int64_t> step);
  Depth emitDepth(const Piece &piece, mlir::Value start, bool isPartial) const;
  mlir::Value emitOffset(const Piece &piece, const Depth &depth) const;
  mlir::Value emitFactor(const Piece &piece, const Depth &depth,
                         mlir::Value loaded) const;

  const TileBuilder &tile;
  int number;
  int64_t width, skew = 0;
  /// Of the main input, if there is one and the device has such views.
  Access::View view;
  llvm::SmallVector<Piece, 0> pieces;
};

/// A thread has a sum for each of `rows` and, within that, each of `columns`.
/// It is a group of `width` columns.
struct Fragments {
  Values rows, columns;
  int64_t width = 1;
};

/// How the threads share a tile, and multiply slabs into their registers.
class Multiplier : public Fragments {
public:
  virtual ~Multiplier() = default;

  /// Loads what one step takes from shared memory.
  virtual Values read(mlir::Value stage, int64_t step) const = 0;
  virtual void multiply(mlir::ValueRange operands,
                        llvm::MutableArrayRef<mlir::Value> sums) const = 0;

  /// The steps of a slab.
  int64_t steps = 0;
};

std::unique_ptr<Multiplier> createMultiplier(const TileBuilder &tile,
                                             llvm::ArrayRef<Slab> slabs);
/// What that gives if the plan uses them.
std::unique_ptr<Multiplier> createTensorCores(const TileBuilder &tile,
                                              llvm::ArrayRef<Slab> slabs);

/// The first values of the sums, and all that follows from their last.
Values emitStart(const TileBuilder &tile, const Fragments &fragments);
void emitFinish(const TileBuilder &tile, const Fragments &fragments,
                mlir::ValueRange sums);

/// Sets the batch, the slice and the starts of the tile with this `number`,
/// among `high` by `wide` for each batch.
void placeTile(TileBuilder &tile, mlir::Value number, mlir::Value high,
               mlir::Value wide);

/// All the code of a tile. If it `isCheckedAtRuntime`, loads have their
/// `checkedWidth`.
void emitTile(const TileBuilder &tile, bool isCheckedAtRuntime);

} // namespace graft::gemm

#endif // GRAFT_KERNELS_GPU_CONTRACTION_BLOCK_H
