// The loops of a product, down to the register tile.

#include "Cpu/Product.h"
#include "Neutral.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

/// How many of `total` are in the part of up to `size` that starts at `first`,
/// a multiple of `size`.
static Index countPart(Index total, Index first, int64_t size) {
  std::optional<int64_t> known = total.getConstant();
  if (known && (*known <= size || *known % size == 0))
    return min(total, size);
  return min(total - first, size);
}

namespace {

struct Tile {
  Index firstRow, rows, firstVector, vectors;
  /// Its panels, if they are packed.
  Address left, right;
  /// Its place among the tiles of its panel of rows.
  Index number;
};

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
        right.packing == Packing::None ? 0 : blockTiles * rightPanelStride;
    int64_t size = llvm::alignTo(
        leftSize + rightSize + tileRows * tileVectors * width, lineBytes);
    // One block for all, which malloc keeps for the next call. The pipeline
    // moves it from the stack unless it is small.
    Index total = team * size;
    Value scratch = e.create<memref::AllocaOp>(
        MemRefType::get(total.getConstant().value_or(ShapedType::kDynamic),
                        type),
        total.getConstant() ? ValueRange() : ValueRange(total.value),
        e.builder.getI64IntegerAttr(lineBytes));

    Index tiles = ceilDiv(vectors, tileVectors);
    Index blocks = ceilDiv(tiles, blockTiles);
    // Threads that share a block each pack it.
    if (threads != 1 && batch.total.getConstant() == 1)
      blocks = select(isLess(rows.total, team * 256),
                      min(ceilDiv(blocks, team) * team, tiles), blocks);
    Index panels = ceilDiv(rows.total, tileRows);
    Index units = batch.total * blocks * panels;
    e.forEach(team, /*isParallel=*/true, [&](Index thread) {
      Part part;
      part.right = {scratch, thread * size};
      part.left = part.right + rightSize;
      part.sums = part.left + leftSize;
      Index begin = units * thread / team, end = units * (thread + 1) / team;
      e.loop(begin / panels, ceilDiv(end, panels), 1, [&](Index unit) {
        part.point = batch.place(Values(sizes.size()), unit / blocks);
        Index block = unit % blocks;
        part.firstVector = block * tiles / blocks * tileVectors;
        part.vectors =
            min((block + 1) * tiles / blocks * tileVectors, vectors) -
            part.firstVector;
        if (threads == 1)
          return emitBlocks(part, e.get(0), panels);
        emitBlocks(part, max(begin - unit * panels, 0),
                   min(end - unit * panels, panels));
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
      e.loop(firstPanel, endPanel, panelGroup, [&](Index group) {
        Index firstRow = group * tileRows;
        if (panelGroup == 1) {
          packLeft(part, firstRow, countPart(rows.total, firstRow, tileRows));
          return emitPanel(part, firstRow, part.left);
        }
        packLeft(part, firstRow, min(endRow - firstRow, panelGroup * tileRows));
        e.loop(0, min(endPanel - group, panelGroup), 1, [&](Index panel) {
          emitPanel(part, firstRow + panel * tileRows,
                    part.left + panel * leftPanelStride);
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

  void emitPanel(const Part &part, Index firstRow, Address packed) {
    Tile tile;
    tile.firstRow = firstRow;
    tile.rows = countPart(rows.total, firstRow, tileRows);
    tile.left = packed;
    e.loop(0, ceilDiv(part.vectors, tileVectors), 1, [&](Index number) {
      tile.number = number;
      tile.firstVector = part.firstVector + number * tileVectors;
      tile.vectors = countPart(vectors, tile.firstVector, tileVectors);
      tile.right = part.right + number * rightPanelStride;
      forPieces(tile.rows, rows.total, tileRows, edgeRows,
                [&](Index row, int64_t height) {
                  forPieces(tile.vectors, vectors, tileVectors, edgeVectors,
                            [&](Index vector, int64_t breadth) {
                              emitSums(part, tile, row, height, vector,
                                       breadth);
                            });
                });
      emitUpdate(part, tile);
    });
  }

  VectorType getVectorType() const { return VectorType::get(width, type); }

  Value emitLeft(const Part &part, const Tile &tile, Index row, Index step) {
    Address address = tile.left + row * leftRowStride + step * leftStepStride;
    if (left.packing == Packing::None)
      address = left.accesses.front().getAddress(
          e, left.depth.place(rows.place(part.point, tile.firstRow + row),
                              part.firstStep + step));
    return e.create<vector::BroadcastOp>(
        getVectorType(),
        e.create<memref::LoadOp>(address.flat, address.position.value));
  }

  Value emitRight(const Part &part, const Tile &tile, Index vector, Index step,
                  int64_t number) {
    Address address = tile.right + (step * tileVectors + vector) * width;
    int64_t ahead = 8 * lineBytes / getElementBytes(type);
    if (right.packing == Packing::None) {
      address = right.accesses.front().getAddress(
          e, right.depth.place(
                 columns.place(part.point, (tile.firstVector + vector) * width),
                 part.firstStep + step));
      ahead = 2 * tileVectors * width;
    }
    if (number * width * getElementBytes(type) % lineBytes == 0)
      e.prefetch(address + ahead, /*isNear=*/true);
    return e.load(getVectorType(), address);
  }

  Value add(Value a, Value b) {
    if (isa<FloatType>(type))
      return e.create<arith::AddFOp>(a, b, arith::FastMathFlags::contract);
    return e.create<arith::AddIOp>(a, b);
  }

  Value multiply(Value a, Value b) {
    if (isa<FloatType>(type))
      return e.create<arith::MulFOp>(a, b, arith::FastMathFlags::contract);
    return e.create<arith::MulIOp>(a, b);
  }

  void prefetchLines(const Access &access, Address first, int64_t elements) {
    for (int64_t offset = 0; offset < elements;
         offset += lineBytes / access.getElementBytes())
      e.prefetch(first + offset, /*isNear=*/false);
  }

  /// Prefetches what one row of the tile will update.
  void prefetchOutputs(const Part &part, const Tile &tile, Index row) {
    auto [run, first] = locateVector(tile.firstVector);
    Values point =
        columns.place(rows.place(part.point, tile.firstRow + row), run, first);
    Value isLast = isEqual(part.firstStep + part.steps, left.depth.total);
    DenseSet<Value> seen;
    for (const Access &access : outputs) {
      if (!rows.last || !columns.isContiguous(access) ||
          access.getStride(*rows.last) == 0 ||
          !seen.insert(access.buffer).second)
        continue;
      Address address = access.getAddress(e, point);
      if (access.buffer != outputs.front().buffer)
        address.position = select(isLast, address.position, 0);
      else if (!kernel.isInitLive.front() && getConstantIntValue(isLast))
        continue;
      prefetchLines(access, address, tileVectors * width + 1);
    }
  }

  /// Prefetches a portion of the left panel that will take this one's place.
  /// Over all rows of all tiles, the portions make up that panel.
  void prefetchLeft(const Part &part, const Tile &tile, Index row) {
    if (!left.depth.isOneRun())
      return;
    // Blocks differ by up to one tile.
    int64_t tiles = std::max<int64_t>(blockTiles - 1, 1);
    Index next = tile.firstRow + panelGroup * tileRows;
    auto prefetchFrom = [&](Index firstRow, Index step, const Axis &along,
                            int64_t elements) {
      Values point = left.depth.place(rows.place(part.point, firstRow),
                                      part.firstStep + min(step, part.steps));
      for (const Access &access : left.accesses)
        if (along.isContiguous(access))
          prefetchLines(access, access.getAddress(e, point), elements);
    };
    if (left.packing != Packing::AcrossDepth) {
      int64_t portion = llvm::divideCeilSigned(blockDepth + width, tiles);
      return prefetchFrom(next + row, tile.number * portion, left.depth,
                          std::min<int64_t>(portion, 32 * width));
    }
    int64_t portion = std::min<int64_t>(
        llvm::divideCeilSigned(blockDepth, tiles * tileRows), 16);
    for (int64_t step : llvm::seq(portion))
      prefetchFrom(next + tileRows,
                   (tile.number * tileRows + row) * portion + step, rows, 1);
  }

  /// Sums a piece of the tile in registers, and leaves it in `part.sums`.
  void emitSums(const Part &part, const Tile &tile, Index firstRow,
                int64_t height, Index firstVector, int64_t breadth) {
    auto emitSteps = [&](Index begin, Index end, int64_t count, ValueRange in) {
      return e.loop(begin, end, count, in, [&](Index first, ValueRange sofar) {
        Values sums(sofar);
        for (int64_t step : llvm::seq(count)) {
          Values rights;
          for (int64_t j : llvm::seq(breadth))
            rights.push_back(emitRight(part, tile, firstVector + j,
                                       first + step, step * breadth + j));
          for (int64_t i : llvm::seq(height)) {
            Value factor = emitLeft(part, tile, firstRow + i, first + step);
            for (int64_t j : llvm::seq(breadth))
              sums[i * breadth + j] =
                  add(sums[i * breadth + j], multiply(factor, rights[j]));
          }
        }
        return sums;
      });
    };
    Values sums(height * breadth,
                emitEmptySum(e.builder, e.loc, getVectorType()));
    // Edges are too rare to be worth the code.
    int64_t count = height == tileRows && breadth == tileVectors ? unroll : 1;
    Index end = part.steps / count * count;
    if (blockDepth < 2 * height * count) {
      sums = emitSteps(e.get(0), end, count, sums);
    } else {
      // Issued together, the prefetches would fill the queue of misses and
      // stall, so they go between stretches of the depth.
      Index stretch = ceilDiv(part.steps / count, height) * count;
      sums = e.loop(0, height, 1, sums, [&](Index row, ValueRange sofar) {
        prefetchOutputs(part, tile, firstRow + row);
        prefetchLeft(part, tile, firstRow + row);
        return emitSteps(row * stretch, min((row + 1) * stretch, end), count,
                         sofar);
      });
    }
    if (count != 1)
      sums = emitSteps(end, part.steps, 1, sums);
    for (int64_t i : llvm::seq(height))
      for (int64_t j : llvm::seq(breadth))
        e.store(sums[i * breadth + j],
                part.sums +
                    ((firstRow + i) * tileVectors + firstVector + j) * width);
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
      Value sums = e.load(getVectorType(),
                          part.sums + (row * tileVectors + vector) * width);
      widen(e, lanes, sums, [&](Index index, ValueRange sum) {
        Values point = columns.place(
            rows.place(part.point, tile.firstRow + row), run, index);
        Value start = emitResume(e, kernel, point, isFirst).front();
        emitSuspend(
            e, kernel, point, isLast,
            convert(add(convert(start, type), sum[0]), start.getType()));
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
                            const Machine &machine, const PanelSizes &wanted) {
  Panels(e, kernel, contraction, machine, wanted).emit();
}
