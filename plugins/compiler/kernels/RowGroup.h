// Ops on buffers that work on each row of their data alone, as the steps of a
// softmax or a norm do, and so can share one kernel.

#ifndef GRAFT_KERNELS_ROWGROUP_H
#define GRAFT_KERNELS_ROWGROUP_H

#include "Reduction.h"
#include "graft/Backend/Attributes.h"

namespace graft {

/// The group's axes are its rows and then its columns. A `point` has an index
/// for each axis, and may have more after those.
///
/// A row is computed in passes over its columns: one for each reduction, and a
/// last one for what is left. Between them come the ops that have no columns.
class RowGroup {
public:
  using Values = Kernel::Values;

  struct Member {
    mlir::linalg::LinalgOp op;
    /// From the axes to its own loops.
    mlir::AffineMap loops;
    bool hasColumns = false;
    std::optional<Reduction> reduction = std::nullopt;
  };
  struct Pass {
    /// The position of a member; nothing in the last pass.
    std::optional<size_t> reduction;
    /// The buffers with columns that this pass is the first to compute: those
    /// that are needed after the group, and the others that later passes read.
    Values stored, reused;
  };

  /// The group whose attributes end at `last`. Refuses unless its ops can be
  /// computed a row at a time.
  static Result<RowGroup> endingAt(mlir::linalg::LinalgOp last,
                                   const Target &target);
  /// The same, for ops that follow each other in a block.
  static Result<RowGroup> of(llvm::SmallVector<Member, 0> members,
                             unsigned numRows, const Target &target);

  llvm::SmallVector<mlir::Operation *> getOps() const;
  /// The first reduction, which has every axis.
  const Member &getLead() const;
  /// The extent of each axis.
  llvm::SmallVector<mlir::OpFoldResult>
  emitSizes(mlir::OpBuilder &builder) const;

  llvm::SmallVector<Member, 0> members;
  llvm::SmallVector<unsigned> rows, columns;
  llvm::SmallVector<Pass> passes;
  /// From the axes to the indices of each buffer that a member writes.
  llvm::MapVector<mlir::Value, mlir::AffineMap> written;
  /// The member that gives each buffer with columns.
  llvm::DenseMap<mlir::Value, size_t> producers;
  /// The buffers without columns that are needed after the group.
  Values stored;

private:
  Outcome checkBuffers(const Target &target);
  Outcome checkExtents(const Target &target) const;
  void planPasses();
};

/// The elements of a group's buffers in one row, or at one point of that row.
/// Each is computed or loaded once, where it is first asked for.
class RowValues {
public:
  using Values = Kernel::Values;

  RowValues(mlir::OpBuilder &builder, const RowGroup &group, Values point)
      : point(std::move(point)), builder(builder), group(group) {}

  /// Those at a point of this row, which must outlive the result.
  RowValues at(Values full) const;

  /// Gives the element of a buffer, in place of computing or loading it.
  void set(mlir::Value buffer, mlir::Value element);
  /// The element of a buffer that the group writes.
  mlir::Value get(mlir::Value buffer);
  /// Computes values of the body of `op`, which reads the group's buffers.
  Values emit(mlir::linalg::LinalgOp op, mlir::AffineMap loops,
              mlir::ValueRange wanted, mlir::ValueRange accumulators = {});
  /// What a reduction adds to its inits here.
  Values emitTerms(const RowGroup::Member &member);
  /// The values of its inits after that.
  Values emitStep(const RowGroup::Member &member, mlir::ValueRange sofar);
  void emitStores(mlir::ValueRange buffers);

  /// Computes a member that is no reduction.
  void run(const RowGroup::Member &member);
  /// Goes through the members, for a row. `emitPass` gives the totals of the
  /// pass's reduction, without its inits.
  void runAll(llvm::function_ref<Values(const RowGroup::Pass &)> emitPass);

  Values point;

private:
  /// A buffer with its indices, which are null if the group writes it.
  using Key = std::pair<mlir::Value, mlir::AffineMap>;
  mlir::Value find(Key key) const;

  mlir::OpBuilder &builder;
  const RowGroup &group;
  const RowValues *row = nullptr;
  llvm::DenseMap<Key, mlir::Value> known;
};

} // namespace graft

#endif // GRAFT_KERNELS_ROWGROUP_H
