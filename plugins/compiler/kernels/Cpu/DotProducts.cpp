// A contraction of a few rows with a matrix whose columns are contiguous, as in
// decoding. The lanes go along the depth, and nothing is packed. A few columns
// go together, which shares the loads of the rows and gives the memory several
// streams.

#include "Cpu/Access.h"
#include "Cpu/Lanes.h"
#include "Cpu/Strategies.h"
#include "Cpu/Sums.h"
#include "Neutral.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

/// A vector with the sum of each of `vectors`, whose number is a power of two
/// and at most that of their lanes.
static Value sumEach(Emitter &e, Values vectors) {
  auto count = static_cast<int64_t>(vectors.size());
  auto addPairs = [&](Value a, Value b, int64_t lanes) {
    auto take = [&](int64_t first) -> Value {
      return e.create<vector::ShuffleOp>(
          a, b, llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
            return 2 * lane + first;
          }));
    };
    Value even = take(0);
    return emitAdd(e, even, take(1));
  };
  int64_t lanes = cast<VectorType>(vectors.front().getType()).getNumElements();
  for (size_t half = vectors.size() / 2; half != 0; half /= 2)
    for (size_t next : llvm::seq(half))
      vectors[next] = addPairs(vectors[2 * next], vectors[2 * next + 1], lanes);
  Value sums = vectors.front();
  for (lanes /= 2; lanes >= count; lanes /= 2)
    sums = addPairs(sums, sums, lanes);
  return sums;
}

namespace {

class DotProducts {
public:
  DotProducts(Emitter &e, const Kernel &kernel, const Contraction &contraction,
              const Machine &machine)
      : e(e), kernel(kernel), contraction(contraction),
        sizes(kernel.emitLoopSizes(e.builder)),
        inputs(getInputAccesses(kernel)),
        all(llvm::to_vector_of<Access>(
            llvm::concat<const Access>(inputs, getOutputAccesses(kernel)))),
        batch(e, contraction.batch, sizes, all),
        rows(e, contraction.rows, sizes, all),
        columns(e, contraction.columns, sizes, all),
        depth(e, contraction.depth, sizes, inputs),
        type(getSumType(contraction.left.getType())),
        width(machine.vectorBytes / getElementBytes(type)),
        height(*rows.total.getConstant()) {
    breadth = std::clamp<int64_t>(
        static_cast<int64_t>(llvm::bit_floor<uint64_t>(
            (machine.vectorRegisters - 2 - height) / height)),
        1, std::min<int64_t>(width, 8));
    threads = machine.getThreadsFor(
        (batch.total * columns.total * depth.total * height / width)
            .getConstant());
  }

  void emit() {
    Index tiles = ceilDiv(columns.length, breadth);
    e.forEach(batch.total * columns.runs * tiles, threads != 1,
              [&](Index unit) {
                Index run = unit / tiles;
                emitTile(batch.place(Values(sizes.size()), run / columns.runs),
                         run % columns.runs, unit % tiles * breadth);
              });
  }

private:
  Value emitFactor(Value factor, const Values &point, Index run,
                   const Lanes &lanes) {
    auto compute = [&](Index step, ValueRange) {
      IRMapping known;
      return Values{emitConversion(e,
                                   emitValues(e.builder, kernel.root,
                                              depth.place(point, run, step),
                                              factor, known)
                                       .front(),
                                   type)};
    };
    return widen(e, lanes, {}, compute).front();
  }

  void emitTile(const Values &origin, Index columnRun, Index first) {
    bool isWhole = (columns.length % breadth).getConstant() == 0;
    auto addVector = [&](Index run, const Lanes &lanes, ValueRange sofar) {
      Values sums(sofar), lefts;
      for (int64_t row : llvm::seq(height))
        lefts.push_back(emitFactor(contraction.left,
                                   rows.place(origin, e.get(row)), run, lanes));
      for (int64_t j : llvm::seq(breadth)) {
        Index column = isWhole ? first + j : min(first + j, columns.length - 1);
        prefetch(depth.place(columns.place(origin, columnRun, column + breadth),
                             run, lanes.first));
        Value right =
            emitFactor(contraction.right,
                       columns.place(origin, columnRun, column), run, lanes);
        for (int64_t row : llvm::seq(height)) {
          Value &sum = sums[row * breadth + j];
          Value next = emitAdd(e, sum, emitMultiply(e, lefts[row], right));
          sum = lanes.count
                    ? e.create<arith::SelectOp>(emitMask(e, lanes), next, sum)
                    : next;
        }
      }
      return sums;
    };
    Values sums(height * breadth,
                emitEmptySum(e.builder, e.loc, VectorType::get(width, type)));
    sums = e.loop(0, depth.runs, 1, sums, [&](Index run, ValueRange in) {
      return forVectors(e, e.get(0), depth.length, width, in,
                        [&](const Lanes &lanes, ValueRange sofar) {
                          return addVector(run, lanes, sofar);
                        });
    });

    Lanes lanes = {first, breadth};
    if (!isWhole)
      lanes.count = min(columns.length - first, breadth);
    for (int64_t row : llvm::seq(height)) {
      Value totals =
          sumEach(e, Values(ArrayRef(sums).slice(row * breadth, breadth)));
      widen(e, lanes, totals, [&](Index column, ValueRange sum) {
        Values point =
            columns.place(rows.place(origin, e.get(row)), columnRun, column);
        Value start = kernel.emitStart(e.builder, point).front();
        kernel.emitFinish(e.builder, point, emitTotal(e, start, sum.front()));
        return Values();
      });
    }
  }

  /// The prefetcher starts anew at each page, and a column has only a few.
  void prefetch(ValueRange point) {
    for (const Access &access : getAccessesOf(kernel.root, contraction.right))
      if (depth.isContiguous(access) && columns.last &&
          access.getStride(*columns.last) != 0)
        e.prefetch(access.getAddress(e, point), /*isNear=*/false);
  }

  Emitter &e;
  const Kernel &kernel;
  const Contraction &contraction;
  SmallVector<OpFoldResult> sizes;
  Accesses inputs, all;
  Axis batch, rows, columns, depth;
  Type type;
  int64_t width, height, breadth, threads;
};

} // namespace

void cpu::emitDotProducts(Emitter &e, const Kernel &kernel,
                          const Contraction &contraction,
                          const Machine &machine) {
  DotProducts(e, kernel, contraction, machine).emit();
}
