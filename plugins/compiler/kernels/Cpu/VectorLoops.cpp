// The general strategy: one loop goes in the lanes, and the others around it.

#include "Cpu/Access.h"
#include "Cpu/Lanes.h"
#include "Cpu/Squares.h"
#include "Cpu/Strategies.h"
#include "Cpu/VectorReduction.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

static SmallVector<unsigned> moveLast(ArrayRef<unsigned> loops, unsigned last) {
  SmallVector<unsigned> moved(loops);
  llvm::erase(moved, last);
  moved.push_back(last);
  return moved;
}

namespace {

class VectorLoops {
public:
  VectorLoops(Emitter &e, const Kernel &kernel, const Machine &machine)
      : e(e), kernel(kernel), root(kernel.root),
        sizes(kernel.emitLoopSizes(e.builder)),
        inputs(getInputAccesses(kernel)), outputs(getOutputAccesses(kernel)),
        all(llvm::to_vector(llvm::concat<Access>(inputs, outputs))),
        origin(sizes.size()), width(countLanes(root, machine)) {
    std::optional<int64_t> work =
        Axis(e, llvm::to_vector(llvm::seq<unsigned>(sizes.size())), sizes, {})
            .total.getConstant();
    threads = machine.getThreadsFor(work ? *work / 8 : work);
    if (!kernel.serialLoops.empty())
      combiners = prepareCombiners(root);
  }

  void emit() {
    unsigned best = 0;
    double least = INFINITY;
    SmallVector<unsigned> loops = kernel.serialLoops;
    loops.append(kernel.parallelLoops);
    for (unsigned loop : llvm::reverse(loops))
      if (double cost = estimate(loop); cost < least)
        std::tie(best, least) = std::pair(loop, cost);
    if (least == INFINITY)
      emitScalar();
    else if (isSerial(best))
      emitAlongReduction(best);
    else if (std::optional<unsigned> across = findAcross(best))
      emitSquares(e, kernel, {best, *across, width, threads != 1});
    else
      emitAlongParallel(best);
  }

private:
  bool isSerial(unsigned loop) const {
    return llvm::is_contained(kernel.serialLoops, loop);
  }
  Axis getAxis(unsigned last) const {
    return isSerial(last)
               ? Axis(e, moveLast(kernel.serialLoops, last), sizes, inputs)
               : Axis(e, moveLast(kernel.parallelLoops, last), sizes, all);
  }

  /// A loop along which to read squares of inputs, for lanes along `loop`.
  std::optional<unsigned> findAcross(unsigned loop) const {
    if (!kernel.serialLoops.empty())
      return std::nullopt;
    for (const Access &input : inputs)
      for (unsigned across : kernel.parallelLoops)
        if (runsAcross(input, loop, across) &&
            getConstantIntValue(sizes[across]).value_or(typicalExtent) >= 4)
          return across;
    return std::nullopt;
  }

  /// Instructions for one parallel point, with the lanes along `loop`.
  double estimate(unsigned loop) const {
    if (isOneInteger(sizes[loop]) || (isSerial(loop) && combiners.empty()))
      return INFINITY;
    std::optional<unsigned> across = findAcross(loop);
    auto count = [&](ArrayRef<Access> accesses, bool areInputs) {
      int64_t sum = 1;
      for (const Access &access : accesses) {
        int64_t stride =
            access.buffer ? access.getStride(loop).value_or(-1) : 1;
        if (stride >= 0 && stride <= (areInputs ? maxSpacing : 1))
          sum += stride;
        else if (areInputs && across && runsAcross(access, loop, *across))
          sum += llvm::Log2_64(width);
        else
          sum += areInputs ? width : 2 * width;
      }
      return static_cast<double>(sum);
    };
    int64_t run = getAxis(loop).length.getConstant().value_or(typicalExtent);
    double fraction = static_cast<double>(llvm::divideCeil(run, width)) /
                      static_cast<double>(run);
    double depth = 1;
    for (unsigned serial : kernel.serialLoops)
      depth *= static_cast<double>(
          getConstantIntValue(sizes[serial]).value_or(typicalExtent));
    double steps = fraction * depth * count(inputs, true);
    return steps + (isSerial(loop) ? 3.0 * llvm::Log2_64(width) + 4
                                   : fraction * count(outputs, false));
  }

  /// For a reduction to one element that must stay in order.
  void emitScalar() {
    emitSerialLoops(e.builder, kernel, sizes,
                    Values(sizes.size(), e.get(0).value));
  }

  /// Cuts each run into pieces of at most `most` points, or 0 for any number,
  /// and into enough of them for the threads.
  void forPieces(const Axis &axis, int64_t most,
                 function_ref<void(Index, Index, Index)> body) {
    int64_t step = chains * width;
    Index pieces = most == 0 ? e.get(1) : ceilDiv(axis.length, most);
    if (threads != 1 &&
        axis.runs.getConstant().value_or(0) < 16 * threads + 1) {
      Index team = emitThreadCount(e, threads);
      pieces = ceilDiv(pieces, team) * team;
    }
    if (pieces.getConstant() == 1)
      return e.forEach(axis.runs, threads != 1,
                       [&](Index run) { body(run, e.get(0), axis.length); });
    Index size = ceilDiv(ceilDiv(axis.length, max(pieces, 1)), step) * step;
    e.forEach(axis.runs * pieces, threads != 1, [&](Index unit) {
      Index begin = min(unit % pieces * size, axis.length);
      body(unit / pieces, begin, min(begin + size, axis.length));
    });
  }

  void emitAlongParallel(unsigned loop) {
    Axis axis = getAxis(loop);
    Axis depth(e, kernel.serialLoops, sizes, inputs);
    if (depth.isOneRun() && depth.last &&
        depth.length.getConstant().value_or(typicalExtent) >= 64 &&
        axis.length.getConstant().value_or(typicalExtent) > 2 * chains * width)
      return emitInBands(axis, depth);
    int64_t wide = (kernel.serialLoops.empty() ? 2 : chains) * width;
    forPieces(axis, 0, [&](Index run, Index begin, Index end) {
      forVectors(e, begin, end, {wide, width}, [&](const Lanes &lanes) {
        widen(e, lanes, {}, [&](Index index, ValueRange) {
          emitSerialLoops(e.builder, kernel, sizes,
                          axis.place(origin, run, index));
          return Values();
        });
      });
    });
  }

  /// Going down all of a few columns would defeat the prefetcher, so this goes
  /// along a few rows at a time. Each element keeps its order of steps.
  void emitInBands(const Axis &axis, const Axis &depth) {
    constexpr int64_t band = 8;
    forPieces(axis, 256 * width, [&](Index run, Index begin, Index end) {
      e.loop(0, max(depth.length, 1), band, [&](Index top) {
        Index bottom = min(top + band, depth.length);
        Value isFirst = isEqual(top, 0), isLast = isEqual(bottom, depth.length);
        auto reduce = [&](Index index, ValueRange) {
          Values point = axis.place(origin, run, index);
          Values values =
              e.loop(top, bottom, 1, emitResume(e, kernel, point, isFirst),
                     [&](Index row, ValueRange sofar) {
                       return kernel.emitStep(e.builder,
                                              depth.place(point, row), sofar);
                     });
          emitSuspend(e, kernel, point, isLast, values);
          return Values();
        };
        forVectors(e, begin, end, {chains * width, width},
                   [&](const Lanes &lanes) { widen(e, lanes, {}, reduce); });
      });
    });
  }

  void emitAlongReduction(unsigned loop) {
    Axis depth = getAxis(loop), points(e, kernel.parallelLoops, sizes, all);
    e.forEach(points.total, threads != 1, [&](Index position) {
      Values point = points.place(origin, position);
      Values totals =
          reduceAlong(e, depth, width, combiners,
                      [&](Index run, Index at, ValueRange sofar) {
                        return kernel.emitStep(
                            e.builder, depth.place(point, run, at), sofar);
                      });
      widen(e, {e.get(0), 1}, totals, [&](Index, ValueRange parts) {
        Values values = kernel.emitStart(e.builder, point);
        for (auto [init, value] : llvm::enumerate(values))
          value = combine(e, combiners[init], value, parts[init]);
        kernel.emitFinish(e.builder, point, values);
        return Values();
      });
    });
  }

  Emitter &e;
  const Kernel &kernel;
  LinalgOp root;
  SmallVector<OpFoldResult> sizes;
  Accesses inputs, outputs, all;
  /// A point with no index set.
  Values origin;
  int64_t width, threads;
  /// Empty unless the reduction may be reordered.
  SmallVector<Operation *> combiners;
};

} // namespace

void cpu::emitVectorLoops(Emitter &e, const Kernel &kernel,
                          const Machine &machine) {
  VectorLoops(e, kernel, machine).emit();
}
