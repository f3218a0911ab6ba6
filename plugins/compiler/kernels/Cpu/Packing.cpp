// Evaluating the factors of a product into packed panels.

#include "Cpu/Product.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

/// `factor` in `lanes`, each at the point that `place` gives for its index.
static Value emitVector(const Product &product, const Factor &factor,
                        const Lanes &lanes, function_ref<Values(Index)> place) {
  return widen(product.e, lanes, {},
               [&](Index index, ValueRange) {
                 return Values{product.emitFactor(factor, place(index))};
               })
      .front();
}

static void prefetch(Emitter &e, const Factor &factor, ValueRange point) {
  for (const Access &access : factor.accesses)
    if (access.buffer && access.map.getNumResults() > 1)
      e.prefetch(access.getAddress(e, point), /*isNear=*/false);
}

/// Covers the part's steps with vectors, in order. `body` gets the run, the
/// lanes in it, and the number of steps before them.
static void
forVectorsOfDepth(const Product &product, const Axis &depth, const Part &part,
                  function_ref<void(Index, const Lanes &, Index)> body) {
  Emitter &e = product.e;
  if (depth.isOneRun())
    return forVectors(e, e.get(0), part.steps, product.width, [&](Lanes lanes) {
      Index step = lanes.first;
      lanes.first = part.firstStep + step;
      body(e.get(0), lanes, step);
    });
  Index length = max(depth.length, 1), end = part.firstStep + part.steps;
  e.loop(part.firstStep / length, ceilDiv(end, length), 1, [&](Index run) {
    Index start = run * length;
    forVectors(e, max(part.firstStep - start, 0), min(end - start, length),
               product.width, [&](const Lanes &lanes) {
                 body(run, lanes, start + lanes.first - part.firstStep);
               });
  });
}

void Product::packRight(const Part &part) const {
  auto getAddress = [&](Index vector, Index step) {
    return part.right + (vector / tileVectors * rightPanelStride +
                         (step * tileVectors + vector % tileVectors) * width);
  };
  if (right.packing == Packing::AcrossDepth) {
    constexpr int64_t stepsAhead = 4;
    e.loop(0, part.steps, 1, [&](Index step) {
      Values point = right.depth.place(part.point, part.firstStep + step);
      e.loop(0, part.vectors, 1, [&](Index vector) {
        auto [run, first] = locateVector(part.firstVector + vector);
        if (right.depth.isOneRun())
          prefetch(e, right,
                   columns.place(right.depth.place(
                                     point, part.firstStep + step + stepsAhead),
                                 run, first));
        withVector(
            e, first, columns.length, width, width, [&](const Lanes &lanes) {
              e.store(emitVector(*this, right, lanes,
                                 [&](Index index) {
                                   return columns.place(point, run, index);
                                 }),
                      getAddress(vector, step));
            });
      });
    });
  } else if (right.packing == Packing::AlongDepth) {
    e.loop(0, part.vectors, 1, [&](Index vector) {
      auto [run, first] = locateVector(part.firstVector + vector);
      bool isWhole = (columns.length % width).getConstant() == 0;
      auto packSquare = [&](Index depthRun, const Lanes &lanes, Index step) {
        Values square;
        for (int64_t lane : llvm::seq(width)) {
          Index column =
              isWhole ? first + lane : min(first + lane, columns.length - 1);
          Values point = columns.place(part.point, run, column);
          square.push_back(emitVector(*this, right, lanes, [&](Index index) {
            return right.depth.place(point, depthRun, index);
          }));
        }
        transpose(e, square);
        for (int64_t row : llvm::seq(width))
          e.store(square[row],
                  getAddress(vector, step) + row * tileVectors * width);
      };
      forVectorsOfDepth(*this, right.depth, part, packSquare);
    });
  }
}

void Product::packLeft(const Part &part, Index firstRow, Index count) const {
  if (left.packing == Packing::AlongDepth) {
    // The last piece of an edge may have rows to spare. They repeat the last
    // one, since stale subnormals would be slow.
    Index padded =
        rows.total.getConstant() ? count : ceilDiv(count, edgeRows) * edgeRows;
    e.loop(0, padded, 1, [&](Index row) {
      Values point = rows.place(part.point, firstRow + min(row, count - 1));
      auto copy = [&](Index run, const Lanes &lanes, Index step) {
        e.store(emitVector(*this, left, lanes,
                           [&](Index index) {
                             return left.depth.place(point, run, index);
                           }),
                part.left + (row * leftRowStride + step));
      };
      forVectorsOfDepth(*this, left.depth, part, copy);
    });
  } else if (left.packing == Packing::AcrossDepth) {
    constexpr int64_t stepsAhead = 8;
    auto laneCount = static_cast<int64_t>(llvm::PowerOf2Ceil(tileRows));
    e.loop(0, part.steps, 1, [&](Index step) {
      Values point = left.depth.place(part.point, part.firstStep + step);
      e.loop(0, ceilDiv(count, tileRows), 1, [&](Index panel) {
        Index first = firstRow + panel * tileRows;
        if (left.depth.isOneRun())
          prefetch(e, left,
                   rows.place(left.depth.place(point, part.firstStep + step +
                                                          stepsAhead),
                              first));
        withVector(
            e, first, rows.total, laneCount, tileRows, [&](const Lanes &lanes) {
              e.store(emitVector(*this, left, lanes,
                                 [&](Index index) {
                                   return rows.place(point, index);
                                 }),
                      part.left +
                          (panel * leftPanelStride + step * leftStepStride));
            });
      });
    });
  }
}
