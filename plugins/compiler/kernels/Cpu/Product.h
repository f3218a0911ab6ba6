// A contraction as the CPU computes it.
//
//   for each batch, and each block of columns        threads share these,
//     for each block of the depth
//       pack the right block, to stay in L2
//       for each panel of rows                       and these
//         pack the left panel, to stay in L1
//         for each tile of the block's columns
//           sum the tile in registers, and add it to the init
//
// A left panel is packed again for each block of columns. That is a copy of
// lines which the panel before it prefetched, and it leaves threads nothing to
// share or to wait for.

#ifndef GRAFT_KERNELS_CPU_PRODUCT_H
#define GRAFT_KERNELS_CPU_PRODUCT_H

#include "Cpu/Access.h"
#include "Cpu/Lanes.h"
#include "Cpu/Strategies.h"

namespace graft::cpu {

/// How a factor gets to the registers.
enum class Packing {
  /// It is read where it is.
  None,
  /// It is packed by vectors along the depth.
  AlongDepth,
  /// It is packed by vectors along its rows or columns.
  AcrossDepth
};

struct Factor {
  mlir::Value value;
  Accesses accesses;
  /// Factors may cut the same depth into different runs.
  Axis depth;
  Packing packing = Packing::None;
};

/// The part of the product that is being worked on.
struct Part {
  /// Has the batch's indices.
  Values point;
  /// The thread's packed factors, and its tile of sums.
  Address left, right, sums;
  Index firstStep, steps;
  Index firstVector, vectors;
};

/// The shape of a contraction, and the sizes chosen for it. Columns count in
/// vectors, none of which spans two runs.
struct Product {
  Product(Emitter &e, const Kernel &kernel, const Contraction &contraction,
          const Machine &machine, const PanelSizes &wanted);

  /// `factor` at `point`, as a `type`.
  mlir::Value emitFactor(const Factor &factor, mlir::ValueRange point) const;
  /// Between the init's element type and `type`, either way.
  mlir::Value convert(mlir::Value scalar, mlir::Type to) const;
  /// The run of columns that `vector` is in, and its first index there.
  std::pair<Index, Index> locateVector(Index vector) const;

  /// Fills `part.right` with a panel for each tile: `tileVectors` vectors for
  /// each step.
  void packRight(const Part &part) const;
  /// Fills `part.left` with a panel for each `tileRows` of `count` rows.
  void packLeft(const Part &part, Index firstRow, Index count) const;

  Emitter &e;
  const Kernel &kernel;
  llvm::SmallVector<mlir::OpFoldResult> sizes;
  Factor left, right;
  Accesses outputs;
  Axis batch, rows, columns;
  Index vectorsInRun, vectors;

  /// What factors are packed and summed as.
  mlir::Type type;
  int64_t width, threads;
  /// The register tile, and the pieces that a tile at an edge is made of.
  int64_t tileRows, tileVectors, edgeRows, edgeVectors;
  int64_t blockDepth, blockTiles, unroll;
  /// How many left panels are packed together.
  int64_t panelGroup = 1;
  /// Elements from one packed left row, step or panel to the next, and from one
  /// right panel to the next.
  int64_t leftRowStride, leftStepStride, leftPanelStride, rightPanelStride;

private:
  void chooseTile(const Machine &machine, const PanelSizes &wanted);
  void choosePacking(const Machine &machine);
  void chooseBlocks(const Machine &machine, const PanelSizes &wanted);
};

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_PRODUCT_H
