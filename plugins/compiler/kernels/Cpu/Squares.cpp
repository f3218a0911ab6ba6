#include "Cpu/Squares.h"

#include "Cpu/Function.h"
#include "Cpu/Lanes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

bool cpu::runsAcross(const Access &input, unsigned loop, unsigned across) {
  std::optional<int64_t> stride = input.getStride(loop);
  return input.buffer && (!stride || *stride > maxSpacing) &&
         input.getStride(across) == 1;
}

namespace {

/// Rows count along `across`, and columns along `loop`.
class Squares : SquarePlan {
public:
  Squares(Emitter &e, const Kernel &kernel, SquarePlan plan)
      : SquarePlan(plan), e(e), kernel(kernel),
        sizes(kernel.emitLoopSizes(e.builder)),
        outputs(getOutputAccesses(kernel)), staged(getInputAccesses(kernel)),
        rows(e.getSize(sizes[across])), columns(e.getSize(sizes[loop])) {
    // A larger square would not fit the registers.
    width = std::min<int64_t>(width, 16);
    llvm::erase_if(staged, [&](const Access &input) {
      return !runsAcross(input, loop, across);
    });
  }

  /// Goes along a band of rows at a time, so that few pages are in use.
  void emit() {
    SmallVector<unsigned> others = kernel.parallelLoops;
    llvm::erase(others, loop);
    llvm::erase(others, across);
    Accesses all = getInputAccesses(kernel);
    all.append(outputs);
    Axis outer(e, others, sizes, all);
    int64_t band = 4 * width;
    Index bands = ceilDiv(rows, band);
    auto emitBand = [&](Index unit) {
      Values point = outer.place(Values(sizes.size()), unit / bands), squares;
      for (const Access &input : staged)
        squares.push_back(e.create<memref::AllocaOp>(
            MemRefType::get(width * width, getElementTypeOrSelf(input.buffer)),
            e.builder.getI64IntegerAttr(lineBytes)));
      Index begin = unit % bands * band;
      e.loop(0, columns, width, [&](Index column) {
        e.loop(begin, min(begin + band, rows), width, [&](Index top) {
          withVector(e, top, rows, width, width, [&](const Lanes &lanes) {
            for (auto [input, square] : llvm::zip(staged, squares))
              stage(input, square, point, lanes, column);
          });
          withVector(e, column, columns, width, width, [&](const Lanes &lanes) {
            emitRows(squares, point, top, lanes);
          });
        });
      });
    };
    e.forEach(outer.total * bands, isParallel, emitBand);
  }

private:
  Values place(Values point, Index row, Index column) const {
    point[across] = row;
    point[loop] = column;
    return point;
  }

  /// Fills `square` from `input`, for the rows in `lanes` and from `column`.
  void stage(const Access &input, Value square, const Values &point,
             const Lanes &lanes, Index column) {
    Values vectors;
    for (int64_t lane : llvm::seq(width)) {
      e.prefetch(input.getAddress(
                     e, place(point, lanes.first, column + (lane + width))),
                 /*isNear=*/false);
      Index inside = min(column + lane, columns - 1);
      vectors.append(widen(e, lanes, {}, [&](Index row, ValueRange) {
        return Values{e.create<memref::LoadOp>(
            input.buffer, emitIndices(e.builder, e.loc, input.map,
                                      place(point, row, inside)))};
      }));
    }
    transpose(e, vectors);
    for (int64_t row : llvm::seq(width))
      e.store(vectors[row], {square, e.get(row * width)});
  }

  void emitRows(ValueRange squares, const Values &point, Index top,
                const Lanes &lanes) {
    e.loop(0, min(rows - top, width), 1, [&](Index row) {
      e.prefetch(outputs.front().getAddress(
                     e, place(point, top + row, lanes.first + 2 * width)),
                 /*isNear=*/false);
      Values vectors;
      for (Value square : squares)
        vectors.push_back(
            e.load(VectorType::get(width, getElementTypeOrSelf(square)),
                   {square, row * width}));
      widen(e, lanes, vectors, [&](Index column, ValueRange values) {
        emitPoint(place(point, top + row, column), values);
        return Values();
      });
    });
  }

  /// The root at `point`, with `values` for the staged inputs.
  void emitPoint(ValueRange point, ValueRange values) {
    linalg::LinalgOp root = kernel.root;
    IRMapping known;
    for (auto [input, value] : llvm::zip(staged, values))
      known.map(root.getMatchingBlockArgument(input.operand), value);
    Values results =
        emitValues(e.builder, root, point,
                   root.getBlock()->getTerminator()->getOperands(), known);
    for (auto [init, result] : llvm::zip(outputs, results))
      e.create<memref::StoreOp>(result, init.buffer,
                                emitIndices(e.builder, e.loc, init.map, point));
  }

  Emitter &e;
  const Kernel &kernel;
  SmallVector<OpFoldResult> sizes;
  Accesses outputs, staged;
  Index rows, columns;
};

} // namespace

void cpu::emitSquares(Emitter &e, const Kernel &kernel, SquarePlan plan) {
  Squares(e, kernel, plan).emit();
}
