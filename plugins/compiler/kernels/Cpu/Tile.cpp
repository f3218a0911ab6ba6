// The register tile of a product, and the prefetches that go with it.

#include "Cpu/Product.h"
#include "Cpu/Sums.h"
#include "Neutral.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

namespace {

/// Consecutive groups of steps, within one run of the left factor's depth.
struct Stretch {
  Index run;
  /// Where its first step is in the run, and in the part.
  Index firstInRun, firstInPart;
};

/// A piece of a tile: `height` rows by `breadth` vectors.
class Piece {
public:
  Piece(const Product &product, const Part &part, const Tile &tile,
        Index firstRow, int64_t height, Index firstVector, int64_t breadth)
      : p(product), e(product.e), part(part), tile(tile), firstRow(firstRow),
        firstVector(firstVector), height(height), breadth(breadth),
        // Edges are too rare to be worth the code.
        isWhole(height == p.tileRows && breadth == p.tileVectors) {
    planNextBlock();
  }

  void emit() {
    Values sums(
        height * breadth,
        emitEmptySum(e.builder, e.loc, VectorType::get(p.width, p.type)));
    sums = p.left.packing == Packing::None && !p.left.depth.isOneRun()
               ? emitRuns(sums)
               : emitOneRun(sums);
    for (int64_t i : llvm::seq(height))
      for (int64_t j : llvm::seq(breadth))
        e.store(sums[i * breadth + j],
                part.sums + ((firstRow + i) * p.tileVectors + firstVector + j) *
                                p.width);
  }

private:
  Values emitRuns(ValueRange sums) {
    constexpr int64_t longestUnrolled = 4;
    int64_t length = *p.left.depth.length.getConstant();
    int64_t count = length <= longestUnrolled ? length : p.unroll;
    if (!isWhole || length % count != 0)
      count = 1;
    Index firstRun = part.firstStep / length;
    return e.loop(0, part.steps / length, 1, sums,
                  [&](Index run, ValueRange sofar) {
                    return emitGroups({firstRun + run, e.get(0), run * length},
                                      e.get(0), e.get(length), count, sofar);
                  });
  }

  Values emitOneRun(Values sums) {
    Stretch all = {e.get(0), part.firstStep, e.get(0)};
    Index groups = ceilDiv(part.steps, p.group);
    int64_t count = isWhole ? p.unroll : 1;
    Index end = groups / count * count;
    if (p.blockDepth / p.group < 8 * height) {
      sums = emitGroups(all, e.get(0), end, count, sums);
    } else {
      // Issued together, the prefetches would fill the queue of misses and
      // stall, so they go between stretches of the depth.
      Index length = ceilDiv(groups / count, height) * count;
      sums = e.loop(0, height, 1, sums, [&](Index row, ValueRange sofar) {
        prefetchOutputs(firstRow + row);
        prefetchLeft(firstRow + row);
        return emitGroups(all, row * length, min((row + 1) * length, end),
                          count, sofar);
      });
    }
    return count == 1 ? sums : emitGroups(all, end, groups, 1, sums);
  }

  /// Takes `count` groups in each pass.
  Values emitGroups(const Stretch &stretch, Index begin, Index end,
                    int64_t count, ValueRange in) {
    return e.loop(begin, end, count, in, [&](Index first, ValueRange sofar) {
      Values sums(sofar);
      prefetchNextBlock(stretch.firstInPart + first, count);
      for (int64_t next : llvm::seq(count)) {
        Values rights;
        for (int64_t j : llvm::seq(breadth))
          rights.push_back(emitRight(firstVector + j,
                                     stretch.firstInPart + first + next,
                                     next * breadth + j));
        for (int64_t i : llvm::seq(height)) {
          Value factor = emitLeft(i, stretch, first + next);
          for (int64_t j : llvm::seq(breadth)) {
            Value &sum = sums[i * breadth + j];
            sum = p.dot ? p.dot->emit(e, sum, factor, rights[j])
                        : emitAdd(e, sum, emitMultiply(e, factor, rights[j]));
          }
        }
      }
      return sums;
    });
  }

  Address locateLeft(int64_t number, const Stretch &stretch, Index group) {
    Index row = firstRow + number;
    if (p.left.packing != Packing::None)
      return tile.left + row * p.leftRowStride +
             (stretch.firstInPart + group) * (p.group * p.leftStepStride);
    // The last piece of a dynamic edge may have rows to spare.
    if (!p.segmentRows.getConstant() && height != p.tileRows)
      row = min(row, tile.rows - 1);
    Address address = p.left.accesses.front().getAddress(
        e, p.left.depth.place(p.placeRow(part, tile, row), stretch.run,
                              stretch.firstInRun + group));
    // Each step is a stream of its own, too many for the prefetcher.
    if (number == 0 && !p.left.depth.isContiguous(p.left.accesses))
      e.prefetch(address + 2 * lineBytes / getElementBytes(p.type),
                 /*isNear=*/false);
    return address;
  }

  Value emitLeft(int64_t number, const Stretch &stretch, Index group) {
    Address address = locateLeft(number, stretch, group);
    if (!p.dot)
      return e.create<vector::BroadcastOp>(
          p.getPackedVectorType(),
          e.create<memref::LoadOp>(address.flat, address.position.value));
    Type word = e.builder.getI32Type();
    Value steps = e.create<vector::BitCastOp>(
        VectorType::get(1, word),
        e.load(VectorType::get(p.group, p.packedType), address));
    return e.create<vector::BitCastOp>(
        p.getPackedVectorType(),
        e.create<vector::BroadcastOp>(VectorType::get(p.width, word),
                                      e.create<vector::ExtractOp>(steps, 0)));
  }

  Value emitRight(Index vector, Index group, int64_t number) {
    int64_t bytes = getElementBytes(p.packedType), lanes = p.width * p.group;
    Address address = tile.right + (group * p.tileVectors + vector) * lanes;
    int64_t ahead = 8 * lineBytes / bytes;
    if (p.right.packing == Packing::None) {
      address = p.right.accesses.front().getAddress(
          e, p.right.depth.place(
                 p.columns.place(part.point,
                                 (tile.firstVector + vector) * p.width),
                 part.firstStep + group));
      ahead = 2 * p.tileVectors * p.width;
    }
    if (number * lanes * bytes % lineBytes == 0)
      e.prefetch(address + ahead, /*isNear=*/true);
    return e.load(p.getPackedVectorType(), address);
  }

  /// Each panel of rows takes a portion of the panel that will take the place
  /// of this tile's, so that weights come from memory at an even rate.
  void planNextBlock() {
    if (p.right.packing != Packing::Prepared)
      return;
    Value isLast = isEqual(part.firstStep + part.steps, p.left.depth.total);
    if (getConstantIntValue(isLast) &&
        *p.vectors.getConstant() <= p.blockTiles * p.tileVectors)
      return;
    rate = ceilDiv(e.get(p.tileVectors * p.width * p.group), p.rowPanels);
    nextBlock =
        p.locatePanel(
            part,
            select(isLast, tile.firstVector + part.vectors, tile.firstVector),
            select(isLast, e.get(0), part.firstStep + part.steps)) +
        tile.panel * (p.blockDepth / p.group) * rate;
  }

  void prefetchNextBlock(Index group, int64_t count) {
    if (!nextBlock.flat)
      return;
    int64_t line = lineBytes / getElementBytes(p.packedType);
    for (int64_t offset = 0; offset < count * rate.getConstant().value_or(1);
         offset += line)
      e.prefetch(nextBlock + (group * rate + offset), /*isNear=*/false);
  }

  void prefetchLines(const Access &access, Address first, int64_t elements) {
    for (int64_t offset = 0; offset < elements;
         offset += lineBytes / access.getElementBytes())
      e.prefetch(first + offset, /*isNear=*/false);
  }

  /// Prefetches what one row of the tile will update.
  void prefetchOutputs(Index row) {
    auto [run, first] = p.locateVector(tile.firstVector);
    Values point = p.columns.place(p.placeRow(part, tile, row), run, first);
    Value isLast = isEqual(part.firstStep + part.steps, p.left.depth.total);
    DenseSet<Value> seen;
    for (const Access &access : p.outputs) {
      if (!p.rows.last || !p.columns.isContiguous(access) ||
          access.getStride(*p.rows.last) == 0 ||
          !seen.insert(access.buffer).second)
        continue;
      Address address = access.getAddress(e, point);
      if (access.buffer != p.outputs.front().buffer)
        address.position = select(isLast, address.position, 0);
      else if (!p.kernel.isInitLive.front() && getConstantIntValue(isLast))
        continue;
      prefetchLines(access, address, p.tileVectors * p.width + 1);
    }
  }

  /// Prefetches a portion of the left panel that will take this one's place.
  /// Over all rows of all tiles, the portions make up that panel.
  void prefetchLeft(Index row) {
    if (!p.left.depth.isOneRun())
      return;
    // Blocks differ by up to one tile.
    int64_t tiles = std::max<int64_t>(p.blockTiles - 1, 1);
    Index next = e.get(p.panelGroup * p.tileRows);
    auto prefetchFrom = [&](Index from, Index step, const Axis &along,
                            int64_t elements) {
      Values point = p.left.depth.place(p.placeRow(part, tile, from),
                                        part.firstStep + min(step, part.steps));
      for (const Access &access : p.left.accesses)
        if (along.isContiguous(access))
          prefetchLines(access, access.getAddress(e, point), elements);
    };
    if (p.left.packing != Packing::AcrossDepth) {
      int64_t portion =
          llvm::divideCeilSigned(p.blockDepth + p.depthWidth, tiles);
      return prefetchFrom(next + row, tile.number * portion, p.left.depth,
                          std::min<int64_t>(portion, 32 * p.depthWidth));
    }
    int64_t portion = std::min<int64_t>(
        llvm::divideCeilSigned(p.blockDepth, tiles * p.tileRows), 16);
    for (int64_t step : llvm::seq(portion))
      prefetchFrom(next + p.tileRows,
                   (tile.number * p.tileRows + row) * portion + step, p.rows,
                   1);
  }

  const Product &p;
  Emitter &e;
  const Part &part;
  const Tile &tile;
  Index firstRow, firstVector;
  int64_t height, breadth;
  bool isWhole;
  /// This tile's portion of the next block, and its elements for each group.
  Address nextBlock;
  Index rate;
};

} // namespace

void Product::emitSums(const Part &part, const Tile &tile, Index firstRow,
                       int64_t height, Index firstVector,
                       int64_t breadth) const {
  Piece(*this, part, tile, firstRow, height, firstVector, breadth).emit();
}
