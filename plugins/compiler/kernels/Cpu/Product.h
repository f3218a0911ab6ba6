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
//
// A constant right factor comes in panels already. The left one is then read
// where it is, window by window for a convolution, and each tile prefetches a
// portion of the next block.

#ifndef GRAFT_KERNELS_CPU_PRODUCT_H
#define GRAFT_KERNELS_CPU_PRODUCT_H

#include "Cpu/Access.h"
#include "Cpu/Dot.h"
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
  AcrossDepth,
  /// It is read from the panels of `kernel.pack_constants`.
  Prepared
};

struct Factor {
  mlir::Value value;
  Accesses accesses;
  /// Factors may cut the same depth into different runs.
  Axis depth;
  /// What is packed in its place, for a dot instruction.
  std::optional<NarrowFactor> narrow;
  Packing packing = Packing::None;
};

/// The part of the product that is being worked on.
struct Part {
  /// Has the batch's indices.
  Values point;
  /// The thread's packed factors, and its tile of sums.
  Address left, right, sums;
  /// The sums of the packed rows and columns, for the other side's zero point.
  Address rowSums, columnSums;
  Index firstStep, steps;
  Index firstVector, vectors;
};

struct Tile {
  /// The number of its panel of rows, and its place among that panel's tiles.
  Index panel, number;
  /// Its rows are in one segment.
  Index segment, firstRow, rows;
  Index firstVector, vectors;
  /// Its panels, if they are packed.
  Address left, right;
};

/// The shape of a contraction, and the sizes chosen for it. Columns count in
/// vectors, none of which spans two runs.
struct Product {
  /// With `assumesPanels`, the sizes are those for a right factor in panels.
  Product(Emitter &e, const Kernel &kernel, const Contraction &contraction,
          const Machine &machine, const ProductOptions &wanted,
          bool assumesPanels = false);

  /// `factor` at `point`, as a `packedType`. `known` may give some values.
  mlir::Value emitFactor(const Factor &factor, mlir::ValueRange point,
                         mlir::IRMapping known = {}) const;
  /// The run of columns that `vector` is in, and its first index there.
  std::pair<Index, Index> locateVector(Index vector) const;
  /// The part's point at `row` of the tile.
  Values placeRow(const Part &part, const Tile &tile, Index row) const;
  /// Where `panels` has the tile of `vector`, from `step` on.
  Address locatePanel(const Part &part, Index vector, Index step) const;
  /// The right panel of the part's tile of this `number`.
  Address getRightPanel(const Part &part, Index number) const;
  /// The factors of one vector of sums for one group of steps.
  mlir::VectorType getPackedVectorType() const;

  /// Fills `part.right` with a panel for each tile: `tileVectors` vectors for
  /// each group of steps.
  void packRight(const Part &part) const;
  /// Fills `part.left` with a panel for each `tileRows` of `count` rows.
  void packLeft(const Part &part, Index firstRow, Index count) const;

  /// Sums a piece of the tile in registers, and leaves it in `part.sums`.
  void emitSums(const Part &part, const Tile &tile, Index firstRow,
                int64_t height, Index firstVector, int64_t breadth) const;
  /// Has the micro-kernel do so for the whole tile.
  void callMicroKernel(const Part &part, const Tile &tile) const;

  Emitter &e;
  const Kernel &kernel;
  llvm::SmallVector<mlir::OpFoldResult> sizes;
  std::optional<Dot> dot;
  /// What factors are summed as, and packed as.
  mlir::Type type, packedType;
  /// The lanes of a vector of sums, and the steps that one instruction takes.
  int64_t width, group;
  /// The input that `kernel.pack_constants` added, if this product can use it.
  mlir::OpOperand *panels;
  Factor left, right;
  Accesses outputs;
  Axis batch, rows, columns;
  Index vectorsInRun, vectors;
  /// A segment is a run of rows if they are read in place, and else all rows.
  Index segments, segmentRows, rowPanels;

  llvm::StringRef microKernel;
  int64_t threads;
  /// The lanes of a vector along the depth.
  int64_t depthWidth;
  /// The register tile, and the pieces that a tile at an edge is made of.
  int64_t tileRows, tileVectors, edgeRows, edgeVectors;
  int64_t blockDepth, blockTiles, unroll;
  /// How many left panels are packed together.
  int64_t panelGroup = 1;
  /// Elements from one packed left row, step or panel to the next, and from one
  /// right panel to the next.
  int64_t leftRowStride, leftStepStride, leftPanelStride, rightPanelStride;

private:
  bool isPlain(const Factor &factor) const;
  int64_t countRows(const Machine &machine, int64_t vectorCount) const;
  void chooseTile(const Machine &machine, const ProductOptions &wanted);
  void searchTile(const Machine &machine, const ProductOptions &wanted);
  void choosePackedLeft();
  void choosePacking(const Machine &machine);
  void choosePackingForPanels();
  int64_t chooseBlockDepth(const Machine &machine, int64_t area) const;
  void chooseBlocks(const Machine &machine, const ProductOptions &wanted);
};

/// How many of `total` are in the part of up to `size` that starts at `first`,
/// a multiple of `size`.
Index countPart(Index total, Index first, int64_t size);

} // namespace graft::cpu

#endif // GRAFT_KERNELS_CPU_PRODUCT_H
