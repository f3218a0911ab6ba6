// Depthwise convolutions and pooling. The lanes go along the init's last
// dimension, and a tile of neighbours along the one before it shares the loads
// of the filter and of the windows that overlap. Each element keeps its order
// of steps.

#include "Cpu/Product.h"
#include "Cpu/Sums.h"
#include "Cpu/VectorReduction.h"
#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

namespace {

class Windows {
public:
  Windows(Emitter &e, const Kernel &kernel, const Machine &machine)
      : e(e), kernel(kernel), sizes(kernel.emitLoopSizes(e.builder)),
        type(getElementTypeOrSelf(LinalgOp(kernel.root).getDpsInits()[0])),
        width(machine.vectorBytes / getElementBytes(getSumType(type))),
        height(std::min<int64_t>(machine.vectorRegisters / 2, 8)) {
    auto isLong = [&](unsigned loop) {
      return getStaticExtent(kernel.root, loop) != 1;
    };
    llvm::copy_if(kernel.parallelLoops, std::back_inserter(outer), isLong);
    along = outer.pop_back_val();
    across = outer.pop_back_val();
    llvm::copy_if(kernel.serialLoops, std::back_inserter(window), isLong);
    // Tiles that divide the extent need no code for an edge.
    if (std::optional<int64_t> extent = getConstantIntValue(sizes[across])) {
      height = std::min(height, *extent);
      for (int64_t less = height; less >= 5; --less) {
        if (*extent % less == 0) {
          height = less;
          break;
        }
      }
    }
    std::optional<int64_t> work = getConstantIntValue(e.getIndexBuilder().count(
        llvm::to_vector(llvm::seq<unsigned>(sizes.size())), sizes));
    threads = machine.getThreadsFor(work ? *work / width : work);
    if (std::optional<Combiner> combiner = findCombiner(kernel.root, 0))
      allowContraction(*combiner);
  }

  void emit() {
    IndexBuilder indices = e.getIndexBuilder();
    Index extent = e.getSize(sizes[across]), tiles = ceilDiv(extent, height);
    auto emitUnit = [&](Index unit) {
      Values point(sizes.size(), e.get(0).value);
      indices.split(unit / tiles, outer, sizes, point);
      Address sums = {
          e.create<memref::AllocaOp>(MemRefType::get(height * width, type),
                                     e.builder.getI64IntegerAttr(lineBytes)),
          e.get(0)};
      auto emitVectors = [&](Index first, int64_t count) {
        forVectors(e, e.get(0), e.getSize(sizes[along]), width,
                   [&](const Lanes &lanes) {
                     emitTile(point, first, count, lanes, sums);
                   });
      };
      Index first = unit % tiles * height;
      e.branch(
          isEqual(countPart(extent, first, height), height),
          [&] { emitVectors(first, height); },
          [&] {
            if (std::optional<int64_t> known = extent.getConstant())
              return emitVectors(first, *known % height);
            e.loop(first, extent, 1, [&](Index row) { emitVectors(row, 1); });
          });
    };
    e.forEach(tiles * indices.count(outer, sizes), threads != 1, emitUnit);
  }

private:
  Values place(Values point, Index row, Index lane) const {
    point[across] = row;
    point[along] = lane;
    return point;
  }

  /// Goes through `loops` of the window, and unrolls the last if it is short.
  Values emitWindow(Values point, ArrayRef<unsigned> loops, Index first,
                    Index lane, ValueRange sofar) {
    constexpr int64_t longestUnrolled = 7;
    Values sums(sofar);
    if (loops.empty()) {
      for (int64_t row : llvm::seq<int64_t>(sums.size()))
        sums[row] =
            kernel
                .emitStep(e.builder, place(point, first + row, lane), sums[row])
                .front();
      return sums;
    }
    auto emitInner = [&](Index step, ValueRange in) {
      point[loops.front()] = step;
      return emitWindow(point, loops.drop_front(), first, lane, in);
    };
    int64_t extent = *getConstantIntValue(sizes[loops.front()]);
    if (loops.size() > 1 || extent > longestUnrolled)
      return e.loop(0, extent, 1, sums, emitInner);
    for (int64_t step : llvm::seq(extent))
      sums = emitInner(e.get(step), sums);
    return sums;
  }

  void emitTile(const Values &point, Index first, int64_t count,
                const Lanes &lanes, Address sums) {
    Values vectors = widen(e, lanes, {}, [&](Index lane, ValueRange) {
      Values starts;
      for (int64_t row : llvm::seq(count))
        starts.append(
            kernel.emitStart(e.builder, place(point, first + row, lane)));
      return emitWindow(point, window, first, lane, starts);
    });
    for (int64_t row : llvm::seq(count))
      e.store(vectors[row], sums + row * width);
    // As a loop, an epilogue of any length is emitted once.
    e.loop(0, count, 1, [&](Index row) {
      widen(e, lanes, e.load(VectorType::get(width, type), sums + row * width),
            [&](Index lane, ValueRange sum) {
              kernel.emitFinish(e.builder, place(point, first + row, lane),
                                sum);
              return Values();
            });
    });
  }

  Emitter &e;
  const Kernel &kernel;
  SmallVector<OpFoldResult> sizes;
  Type type;
  int64_t width, height, threads;
  unsigned along, across;
  SmallVector<unsigned> outer, window;
};

} // namespace

void cpu::emitWindows(Emitter &e, const Kernel &kernel,
                      const Machine &machine) {
  Windows(e, kernel, machine).emit();
}
