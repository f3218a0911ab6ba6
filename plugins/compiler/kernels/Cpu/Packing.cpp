// Evaluating the factors of a product into packed panels.

#include "Cpu/Product.h"
#include "Cpu/Sums.h"
#include "Neutral.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

Value Product::emitFactor(const Factor &factor, ValueRange point,
                          IRMapping known) const {
  Value value =
      emitValues(e.builder, kernel.root, point,
                 factor.narrow ? factor.narrow->source : factor.value, known)
          .front();
  return factor.narrow ? factor.narrow->emitNarrow(e.builder, e.loc, value)
                       : emitConversion(e, value, type);
}

VectorType Product::getPackedVectorType() const {
  return VectorType::get(width * group, packedType);
}

Address Product::locatePanel(const Part &part, Index vector, Index step) const {
  linalg::LinalgOp root = kernel.root;
  Values indices = emitIndices(e.builder, e.loc,
                               root.getMatchingIndexingMap(panels).getSliceMap(
                                   0, root.getRank(panels) - 4),
                               part.point);
  indices.append({vector / tileVectors, step / group, e.get(0), e.get(0)});
  return e.getAddress(panels->get(), indices);
}

Address Product::getRightPanel(const Part &part, Index number) const {
  if (right.packing != Packing::Prepared)
    return part.right + number * rightPanelStride;
  return locatePanel(part, part.firstVector + number * tileVectors,
                     part.firstStep);
}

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
forVectorsOfDepth(const Axis &depth, const Part &part, int64_t width,
                  function_ref<void(Index, const Lanes &, Index)> body) {
  Emitter &e = *part.steps.emitter;
  if (depth.isOneRun())
    return forVectors(e, e.get(0), part.steps, width, [&](Lanes lanes) {
      Index step = lanes.first;
      lanes.first = part.firstStep + step;
      body(e.get(0), lanes, step);
    });
  Index length = max(depth.length, 1), end = part.firstStep + part.steps;
  e.loop(part.firstStep / length, ceilDiv(end, length), 1, [&](Index run) {
    Index start = run * length;
    forVectors(e, max(part.firstStep - start, 0), min(end - start, length),
               width, [&](const Lanes &lanes) {
                 body(run, lanes, start + lanes.first - part.firstStep);
               });
  });
}

namespace {

class RightPacker {
public:
  RightPacker(const Product &product, const Part &part)
      : p(product), e(product.e), part(part), right(product.right),
        // A micro-kernel reads whole tiles. Spare vectors repeat the last one.
        count(p.microKernel.empty()
                  ? part.vectors
                  : ceilDiv(part.vectors, p.tileVectors) * p.tileVectors) {}

  void packAcrossDepth() const {
    constexpr int64_t stepsAhead = 4;
    e.loop(0, part.steps, p.group, [&](Index step) {
      e.loop(0, count, 1, [&](Index vector) {
        auto [run, first] = locate(vector);
        for (int64_t next : llvm::seq(right.depth.isOneRun() ? p.group : 0))
          prefetch(e, right,
                   p.columns.place(place(step + (stepsAhead * p.group + next)),
                                   run, first));
        withVector(e, first, p.columns.length, p.width, p.width,
                   [&](const Lanes &lanes) {
                     e.store(emitGroup(step, run, lanes),
                             getAddress(vector, step));
                   });
      });
    });
  }

  void packAlongDepth() const {
    e.loop(0, count, 1, [&](Index vector) {
      auto [run, first] = locate(vector);
      bool isWhole = (p.columns.length % p.width).getConstant() == 0;
      auto packSquare = [&](Index depthRun, const Lanes &lanes, Index step) {
        Values square;
        for (int64_t lane : llvm::seq(p.width)) {
          Index column =
              isWhole ? first + lane : min(first + lane, p.columns.length - 1);
          Values point = p.columns.place(part.point, run, column);
          square.push_back(
              toWords(lanes, emitVector(p, right, lanes, [&](Index index) {
                        return right.depth.place(point, depthRun, index);
                      })));
        }
        transpose(e, square);
        for (int64_t row : llvm::seq(p.width))
          e.store(fromWords(square[row]),
                  getAddress(vector, step) +
                      row * p.tileVectors * p.width * p.group);
      };
      forVectorsOfDepth(right.depth, part, p.width * p.group, packSquare);
    });
  }

  /// Computes the factor from an input that is in the order of panels.
  void widenPanels() const {
    linalg::LinalgOp root = p.kernel.root;
    Value argument = root.getMatchingBlockArgument(p.panels);
    e.loop(0, count, 1, [&](Index vector) {
      auto [run, first] = locate(vector);
      Index source = min(part.firstVector + vector, p.vectors - 1);
      Address from = p.locatePanel(part, source, part.firstStep) +
                     source % p.tileVectors * p.width;
      auto copy = [&](const Lanes &lanes, Index step) {
        Address address = from + step * (p.tileVectors * p.width);
        constexpr int64_t stepsAhead = 64;
        e.prefetch(address + stepsAhead * p.tileVectors * p.width,
                   /*isNear=*/false);
        Value stored =
            e.load(VectorType::get(p.width, argument.getType()), address);
        auto compute = [&](Index index, ValueRange element) {
          IRMapping known;
          known.map(argument, element.front());
          return Values{p.emitFactor(
              right, p.columns.place(place(step), run, index), known)};
        };
        e.store(widen(e, lanes, stored, compute).front(),
                getAddress(vector, step));
      };
      withVector(e, first, p.columns.length, p.width, p.width,
                 [&](const Lanes &lanes) {
                   e.loop(0, part.steps, 1,
                          [&](Index step) { copy(lanes, step); });
                 });
    });
  }

  void sumColumns() const {
    auto sumsType = VectorType::get(p.width, p.type);
    Value ones = e.create<arith::ConstantOp>(
        e.builder.getOneAttr(p.getPackedVectorType()));
    e.loop(0, ceilDiv(part.vectors, p.tileVectors), 1, [&](Index number) {
      Address panel = p.getRightPanel(part, number);
      auto addGroup = [&](Index step, ValueRange sofar) {
        Values sums;
        for (auto [vector, sum] : llvm::enumerate(sofar))
          sums.push_back(p.dot->emit(
              e, sum, ones,
              e.load(p.getPackedVectorType(),
                     panel + (step * p.tileVectors +
                              static_cast<int64_t>(vector) * p.group) *
                                 p.width)));
        return sums;
      };
      Values sums =
          e.loop(0, part.steps, p.group,
                 Values(p.tileVectors, e.getZero(sumsType)), addGroup);
      for (int64_t vector : llvm::seq(p.tileVectors))
        e.store(sums[vector],
                part.columnSums + (number * p.tileVectors + vector) * p.width);
    });
  }

private:
  std::pair<Index, Index> locate(Index vector) const {
    Index number = part.firstVector + vector;
    return p.locateVector(p.microKernel.empty() ? number
                                                : min(number, p.vectors - 1));
  }

  Values place(Index step) const {
    return right.depth.place(part.point, part.firstStep + step);
  }

  /// `step` starts a group.
  Address getAddress(Index vector, Index step) const {
    return part.right +
           (vector / p.tileVectors * p.rightPanelStride +
            (step * p.tileVectors + vector % p.tileVectors * p.group) *
                p.width);
  }

  /// A lane for each group of `steps`, with zeros past their end.
  Value toWords(const Lanes &lanes, Value steps) const {
    if (p.group == 1)
      return steps;
    if (lanes.count)
      steps = e.create<arith::SelectOp>(emitMask(e, lanes), steps,
                                        e.getZero(steps.getType()));
    return e.create<vector::BitCastOp>(
        VectorType::get(p.width, e.builder.getI32Type()), steps);
  }

  Value fromWords(Value words) const {
    return e.builder.createOrFold<vector::BitCastOp>(
        e.loc, p.getPackedVectorType(), words);
  }

  /// The group that starts at `step`, for each column of `lanes`.
  Value emitGroup(Index step, Index run, const Lanes &lanes) const {
    bool isWhole = (right.depth.total % p.group).getConstant() == 0;
    Values parts;
    for (int64_t next : llvm::seq(p.group)) {
      bool exists = isWhole || next == 0;
      Values point =
          place(exists ? step + next : min(step + next, part.steps - 1));
      Value vector = emitVector(p, right, lanes, [&](Index index) {
        return p.columns.place(point, run, index);
      });
      if (!exists)
        vector = e.create<arith::SelectOp>(isLess(step + next, part.steps),
                                           vector, e.getZero(vector.getType()));
      parts.push_back(vector);
    }
    return p.group == 1 ? parts.front()
                        : fromWords(emitWord(e.builder, e.loc, parts));
  }

  const Product &p;
  Emitter &e;
  const Part &part;
  const Factor &right;
  Index count;
};

} // namespace

void Product::packRight(const Part &part) const {
  RightPacker packer(*this, part);
  if (right.packing == Packing::AlongDepth)
    packer.packAlongDepth();
  else if (right.packing == Packing::AcrossDepth && panels)
    packer.widenPanels();
  else if (right.packing == Packing::AcrossDepth)
    packer.packAcrossDepth();
  if (dot && dot->left.hasZero())
    packer.sumColumns();
}

/// Fills the last group of a packed row, and sums the row if that is needed.
static void finishNarrowRow(const Product &product, const Part &part,
                            Index row) {
  Emitter &e = product.e;
  VectorType packed = product.getPackedVectorType();
  Address first = part.left + row * product.leftRowStride;
  e.store(emitEmptySum(e.builder, e.loc, packed), first + part.steps);
  if (!product.dot->right.hasZero())
    return;
  Value ones = e.create<arith::ConstantOp>(e.builder.getOneAttr(packed));
  Values sums =
      e.loop(0, part.steps, product.depthWidth,
             e.getZero(VectorType::get(product.width, product.type)),
             [&](Index step, ValueRange sofar) {
               return Values{product.dot->emit(
                   e, sofar.front(), e.load(packed, first + step), ones)};
             });
  Address sum = part.rowSums + row;
  e.create<memref::StoreOp>(
      e.create<vector::ReductionOp>(vector::CombiningKind::ADD, sums.front()),
      sum.flat, sum.position.value);
}

void Product::packLeft(const Part &part, Index firstRow, Index count) const {
  if (left.packing == Packing::AlongDepth) {
    // The last piece of an edge may have rows to spare. They repeat the last
    // one, since stale subnormals would be slow.
    Index padded =
        rows.total.getConstant() ? count : ceilDiv(count, edgeRows) * edgeRows;
    if (!microKernel.empty())
      padded = e.get(tileRows);
    e.loop(0, padded, 1, [&](Index row) {
      Values point = rows.place(part.point, firstRow + min(row, count - 1));
      auto copy = [&](Index run, const Lanes &lanes, Index step) {
        e.store(emitVector(*this, left, lanes,
                           [&](Index index) {
                             return left.depth.place(point, run, index);
                           }),
                part.left + (row * leftRowStride + step));
      };
      forVectorsOfDepth(left.depth, part, depthWidth, copy);
      if (dot)
        finishNarrowRow(*this, part, row);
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
