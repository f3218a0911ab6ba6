// The loops of a product, down to the register tile.

#include "Cpu/Product.h"
#include "Cpu/Sums.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

Index cpu::countPart(Index total, Index first, int64_t size) {
  std::optional<int64_t> known = total.getConstant();
  if (known && (*known <= size || *known % size == 0))
    return min(total, size);
  return min(total - first, size);
}

std::pair<Index, Index> Product::locateVector(Index vector) const {
  if (columns.isOneRun())
    return {e.get(0), vector * width};
  return {vector / vectorsInRun, vector % vectorsInRun * width};
}

Values Product::placeRow(const Part &part, const Tile &tile, Index row) const {
  if (segments.getConstant() == 1)
    return rows.place(part.point, tile.firstRow + row);
  return rows.place(part.point, tile.segment, tile.firstRow + row);
}

namespace {

class Panels : Product {
public:
  using Product::Product;

  void emit() {
    e.branch(
        isEqual(batch.total * rows.total * vectors, 0), [] {},
        [&] { emitThreads(); });
  }

private:
  /// Gives each thread its buffers, and an equal range of the panels of all
  /// blocks of all batches.
  void emitThreads() {
    Index team = emitThreadCount(e, threads);
    int64_t leftSize =
        left.packing == Packing::None ? 0 : panelGroup * leftPanelStride;
    int64_t rightSize =
        right.packing == Packing::None || right.packing == Packing::Prepared
            ? 0
            : blockTiles * rightPanelStride;
    int64_t size = llvm::alignTo(leftSize + rightSize, lineBytes);
    // One block for all, which malloc keeps for the next call.
    Value scratch = size == 0 ? Value() : e.allocate(packedType, team * size);
    int64_t tileSize = tileRows * tileVectors * width;
    int64_t columnCount =
        dot && dot->left.hasZero() ? blockTiles * tileVectors * width : 0;
    int64_t sumsSize =
        llvm::alignTo(tileSize + columnCount + (dot ? tileRows : 0), lineBytes);
    Value sums = e.allocate(type, team * sumsSize);

    Index tiles = ceilDiv(vectors, tileVectors);
    Index blocks = ceilDiv(tiles, blockTiles);
    // Threads that share a block each pack it, or load it.
    if (threads != 1 && batch.total.getConstant() == 1)
      blocks = select(isLess(rows.total, team * 256),
                      min(ceilDiv(blocks, team) * team, tiles), blocks);
    Index units = batch.total * blocks * rowPanels;
    e.forEach(team, /*isParallel=*/true, [&](Index thread) {
      Part part;
      part.right = {scratch, thread * size};
      part.left = part.right + rightSize;
      part.sums = {sums, thread * sumsSize};
      part.columnSums = part.sums + tileSize;
      part.rowSums = part.columnSums + columnCount;
      Index begin = units * thread / team, end = units * (thread + 1) / team;
      e.loop(begin / rowPanels, ceilDiv(end, rowPanels), 1, [&](Index unit) {
        part.point = batch.place(Values(sizes.size()), unit / blocks);
        Index block = unit % blocks;
        part.firstVector = block * tiles / blocks * tileVectors;
        part.vectors =
            min((block + 1) * tiles / blocks * tileVectors, vectors) -
            part.firstVector;
        if (threads == 1)
          return emitBlocks(part, e.get(0), rowPanels);
        emitBlocks(part, max(begin - unit * rowPanels, 0),
                   min(end - unit * rowPanels, rowPanels));
      });
    });
  }

  /// Goes through the depth, for some panels of one block of columns.
  void emitBlocks(Part part, Index firstPanel, Index endPanel) {
    Index depth = left.depth.total;
    Index endRow = min(endPanel * tileRows, rows.total);
    e.loop(0, max(depth, 1), blockDepth, [&](Index firstStep) {
      part.firstStep = firstStep;
      part.steps = countPart(depth, firstStep, blockDepth);
      packRight(part);
      e.loop(firstPanel, endPanel, panelGroup, [&](Index first) {
        Index firstRow = first * tileRows;
        if (panelGroup == 1) {
          packLeft(part, firstRow, countPart(rows.total, firstRow, tileRows));
          return emitPanel(part, first, part.left);
        }
        packLeft(part, firstRow, min(endRow - firstRow, panelGroup * tileRows));
        e.loop(0, min(endPanel - first, panelGroup), 1, [&](Index panel) {
          emitPanel(part, first + panel, part.left + panel * leftPanelStride);
        });
      });
    });
  }

  /// Emits `body` for a whole `size`, or for pieces of `edge` that cover
  /// `count`, which is a part of `total`.
  void forPieces(Index count, Index total, int64_t size, int64_t edge,
                 function_ref<void(Index, int64_t)> body) {
    e.branch(
        isEqual(count, size), [&] { body(e.get(0), size); },
        [&] {
          if (total.getConstant())
            return body(e.get(0), edge);
          e.loop(0, count, edge, [&](Index first) { body(first, edge); });
        });
  }

  void emitPanel(const Part &part, Index panel, Address packed) {
    Tile tile;
    tile.panel = panel;
    tile.segment = e.get(0);
    tile.firstRow = panel * tileRows;
    if (segments.getConstant() != 1) {
      Index count = ceilDiv(segmentRows, tileRows);
      tile.segment = panel / count;
      tile.firstRow = panel % count * tileRows;
    }
    tile.rows = countPart(segmentRows, tile.firstRow, tileRows);
    tile.left = packed;
    e.loop(0, ceilDiv(part.vectors, tileVectors), 1, [&](Index number) {
      tile.number = number;
      tile.firstVector = part.firstVector + number * tileVectors;
      tile.vectors = countPart(vectors, tile.firstVector, tileVectors);
      tile.right = getRightPanel(part, number);
      auto emitRows = [&](Index row, int64_t height) {
        forPieces(tile.vectors, vectors, tileVectors, edgeVectors,
                  [&](Index vector, int64_t breadth) {
                    emitSums(part, tile, row, height, vector, breadth);
                  });
      };
      if (microKernel.empty())
        forPieces(tile.rows, segmentRows, tileRows, edgeRows, emitRows);
      else
        callMicroKernel(part, tile);
      emitUpdate(part, tile);
    });
  }

  /// Takes the zero points out of a dot instruction's sum. `sums` has it, and
  /// then that of its column if that is needed.
  Value correct(const Part &part, ValueRange point, Index row,
                ValueRange sums) {
    auto emitZero = [&](const NarrowFactor &factor) {
      IRMapping known;
      Value zeroPoint = factor.zeroPoint;
      if (zeroPoint)
        zeroPoint =
            emitValues(e.builder, kernel.root, point, zeroPoint, known).front();
      return factor.emitZero(e.builder, e.loc, zeroPoint);
    };
    auto subtract = [&](Value from, Value a, Value b) -> Value {
      return e.create<arith::SubIOp>(from, emitMultiply(e, a, b));
    };
    Value sum = sums.front();
    if (dot && dot->right.hasZero()) {
      Address address = part.rowSums + row;
      Value rowSum =
          e.create<memref::LoadOp>(address.flat, address.position.value);
      sum = subtract(sum, emitZero(dot->right), rowSum);
    }
    if (dot && dot->left.hasZero()) {
      Value count = e.create<arith::IndexCastOp>(type, part.steps.value);
      Value columnSum = subtract(sums.back(), emitZero(dot->right), count);
      sum = subtract(sum, emitZero(dot->left), columnSum);
    }
    return sum;
  }

  /// Adds the sums to the init, with the prologue in the first block of the
  /// depth and the epilogue in the last. As a loop over rows, an epilogue of
  /// any length takes no register from the sums.
  void emitUpdate(const Part &part, const Tile &tile) {
    Value isFirst = isEqual(part.firstStep, 0);
    Value isLast = isEqual(part.firstStep + part.steps, left.depth.total);
    auto update = [&](Index row, Index vector, bool isWhole) {
      auto [run, first] = locateVector(tile.firstVector + vector);
      Lanes lanes = {first, width};
      if (!isWhole)
        lanes.count = min(columns.length - first, width);
      auto sumsType = VectorType::get(width, type);
      Values sums = {
          e.load(sumsType, part.sums + (row * tileVectors + vector) * width)};
      if (dot && dot->left.hasZero())
        sums.push_back(
            e.load(sumsType, part.columnSums +
                                 (tile.number * tileVectors + vector) * width));
      widen(e, lanes, sums, [&](Index index, ValueRange sum) {
        Values point = columns.place(placeRow(part, tile, row), run, index);
        Value start = emitResume(e, kernel, point, isFirst).front();
        emitSuspend(e, kernel, point, isLast,
                    emitTotal(e, start, correct(part, point, row, sum)));
        return Values();
      });
    };
    bool areAllWhole = (columns.length % width).getConstant() == 0;
    Value isWhole = isEqual(tile.vectors, tileVectors);
    if (!areAllWhole)
      isWhole = isLess(columns.isOneRun()
                           ? (tile.firstVector + tileVectors) * width - 1
                           : columns.length,
                       columns.length);
    // A micro-kernel's row may be too long to unroll.
    if (tileVectors > 8)
      isWhole = isEqual(e.get(0), 1);
    e.branch(
        isWhole,
        [&] {
          e.loop(0, tile.rows, 1, [&](Index row) {
            for (int64_t vector : llvm::seq(tileVectors))
              update(row, e.get(vector), true);
          });
        },
        [&] {
          e.loop(0, tile.vectors, 1, [&](Index vector) {
            e.loop(0, tile.rows, 1,
                   [&](Index row) { update(row, vector, areAllWhole); });
          });
        });
  }
};

} // namespace

void cpu::emitPanelProducts(Emitter &e, const Kernel &kernel,
                            const Contraction &contraction,
                            const Machine &machine,
                            const ProductOptions &wanted) {
  Panels(e, kernel, contraction, machine, wanted).emit();
}
