#include "Gpu/Contraction/Block.h"
#include "Loops.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

namespace {

/// The loop over the depth, with an iteration for each slab. While one is
/// multiplied, later ones are on their way to the other stages of shared
/// memory. A slab that the depth does not fill goes first, so that the loop
/// needs no guards.
class Pipeline {
public:
  Pipeline(const TileBuilder &tile, bool isCheckedAtRuntime);

  void emit() const;

private:
  /// What one iteration leaves to the next.
  struct State {
    /// The stage to read, and the one to fill.
    Value stage, spare;
    /// `operands` are those of the first step, and `fetched` goes to `spare`.
    Values sums, operands, fetched;

    SmallVector<Value *> list();
    Values get();
    void set(ValueRange values);
  };

  bool isPartial(Value iteration) const {
    return hasPartial && isZeroInteger(iteration);
  }
  Values emitAt(Value iteration, bool mayRepeat,
                function_ref<Values(Value start)> emit) const;
  void copy(Value iteration, Value stage) const;
  Values fetch(Value iteration) const;
  void deposit(ValueRange fetched, Value iteration, Value stage) const;
  void awaitNextSlab() const;
  void emitIteration(Value iteration, State &state) const;

  const TileBuilder &tile;
  SmallVector<Slab, 2> slabs;
  /// Those that go straight to shared memory, and those that pass registers.
  SmallVector<const Slab *, 2> copied, staged;
  std::unique_ptr<Multiplier> multiplier;
  /// The block has `iterations` slabs, from the one numbered `first`.
  Value first, iterations;
  bool hasPartial, hasWhole;
};

} // namespace

SmallVector<Value *> Pipeline::State::list() {
  SmallVector<Value *> all = {&stage, &spare};
  for (Value &value : llvm::concat<Value>(sums, operands, fetched))
    all.push_back(&value);
  return all;
}

Values Pipeline::State::get() {
  return llvm::map_to_vector(list(), [](Value *value) { return *value; });
}

void Pipeline::State::set(ValueRange values) {
  for (auto [own, value] : llvm::zip(list(), values))
    *own = value;
}

Pipeline::Pipeline(const TileBuilder &tile, bool isCheckedAtRuntime)
    : tile(tile) {
  const Plan &plan = tile.plan;
  for (auto [number, side] : llvm::enumerate(plan.sides))
    slabs.emplace_back(tile, number,
                       isCheckedAtRuntime ? side.checkedWidth : side.width);
  for (const Slab &slab : slabs)
    (slab.isAsync() ? copied : staged).push_back(&slab);
  multiplier = createMultiplier(tile, slabs);
  int64_t depth = getStaticExtent(tile.kernel.root, plan.depth);
  hasPartial = ShapedType::isDynamic(depth) || depth % plan.slabDepth != 0;
  hasWhole = ShapedType::isStatic(depth) && depth >= plan.slabDepth;
  iterations = tile.ceilDiv(tile.count(plan.depth, tile.sizes),
                            tile.get(plan.slabDepth));
  first = tile.get(0);
  if (plan.splitK == 1)
    return;
  auto emitFirst = [&](Value slice) {
    return tile.div(tile.mul(slice, iterations), plan.splitK);
  };
  first = emitFirst(tile.slice);
  iterations = tile.sub(emitFirst(tile.add(tile.slice, 1)), first);
}

/// Emits work on the slab of `iteration`. Past the last iteration it is
/// skipped, or, if it `mayRepeat` and that saves a branch, done for the last
/// whole slab again.
Values Pipeline::emitAt(Value iteration, bool mayRepeat,
                        function_ref<Values(Value start)> emit) const {
  Value slab = iteration, exists;
  if (mayRepeat && hasWhole)
    slab = tile.min(iteration, tile.sub(iterations, tile.get(1)));
  else
    exists = tile.isLess(iteration, iterations);
  if (hasPartial)
    slab = tile.sub(isPartial(iteration) ? iterations : slab, tile.get(1));
  return tile.emitIf(exists, [&] {
    return emit(tile.mul(tile.add(first, slab), tile.plan.slabDepth));
  });
}

void Pipeline::copy(Value iteration, Value stage) const {
  if (copied.empty())
    return;
  emitAt(iteration, /*mayRepeat=*/false, [&](Value start) {
    for (const Slab *slab : copied)
      slab->copy(start, stage, isPartial(iteration));
    return Values();
  });
  NVVM::CpAsyncCommitGroupOp::create(tile.builder, tile.loc);
}

Values Pipeline::fetch(Value iteration) const {
  if (staged.empty())
    return {};
  return emitAt(iteration, /*mayRepeat=*/true, [&](Value start) {
    Values fetched;
    for (const Slab *slab : staged)
      llvm::append_range(fetched, slab->fetch(start, isPartial(iteration)));
    return fetched;
  });
}

void Pipeline::deposit(ValueRange fetched, Value iteration, Value stage) const {
  if (staged.empty())
    return;
  emitAt(iteration, /*mayRepeat=*/true, [&](Value start) {
    for (const Slab *slab : staged)
      fetched = slab->deposit(fetched, start, stage, isPartial(iteration));
    return Values();
  });
}

void Pipeline::awaitNextSlab() const {
  if (!copied.empty())
    NVVM::CpAsyncWaitGroupOp::create(tile.builder, tile.loc,
                                     tile.plan.stages - 2);
  gpu::BarrierOp::create(tile.builder, tile.loc);
}

/// Each step's operands are read a step ahead, so the barrier comes before the
/// last step, and covers both hazards: the next slab is complete, and nobody
/// reads this one again. Loads to registers start an iteration before their
/// use, since within one iteration ptxas moves them down to it, and then waits
/// there.
void Pipeline::emitIteration(Value iteration, State &state) const {
  Value ahead = tile.add(iteration, tile.plan.stages - 1);
  copy(ahead, state.spare);
  for (int64_t step = 1; step < multiplier->steps; ++step) {
    Values next = multiplier->read(state.stage, step);
    multiplier->multiply(state.operands, state.sums);
    state.operands = next;
  }
  deposit(state.fetched, ahead, state.spare);
  state.fetched = fetch(tile.add(ahead, 1));
  awaitNextSlab();

  int64_t size = tile.plan.getStageSize();
  std::swap(state.stage, state.spare);
  if (tile.plan.stages > 2)
    state.stage = arith::SelectOp::create(
        tile.builder, tile.loc,
        tile.isLess(state.spare, tile.get((tile.plan.stages - 1) * size)),
        tile.add(state.spare, size), tile.get(0));
  Values next = multiplier->read(state.stage, 0);
  multiplier->multiply(state.operands, state.sums);
  state.operands = next;
}

void Pipeline::emit() const {
  int64_t size = tile.plan.getStageSize(), last = tile.plan.stages - 1;
  for (int64_t i : llvm::seq(last)) {
    Value iteration = tile.get(i), stage = tile.get(i * size);
    copy(iteration, stage);
    deposit(fetch(iteration), iteration, stage);
  }
  State state{tile.get(0), tile.get(last * size), {}, {}, {}};
  state.fetched = fetch(tile.get(last));
  state.sums = emitStart(tile, *multiplier);
  awaitNextSlab();
  state.operands = multiplier->read(state.stage, 0);

  // A 32-bit counter takes half the registers and instructions.
  Type counter = iterations.getType();
  if (getConstantIntValue(iterations).value_or(INT64_MAX) <= INT32_MAX)
    counter = tile.builder.getI32Type();
  auto loop = scf::ForOp::create(
      tile.builder, tile.loc, tile.convert(tile.get(0), counter),
      tile.convert(iterations, counter), tile.convert(tile.get(1), counter),
      state.get());
  // The body is unrolled already; more copies only slow the compilers.
  forbidUnrolling(loop);
  tile.builder.setInsertionPointToStart(loop.getBody());
  state.set(loop.getRegionIterArgs());
  emitIteration(tile.convert(loop.getInductionVar(), iterations.getType()),
                state);
  scf::YieldOp::create(tile.builder, tile.loc, state.get());
  tile.builder.setInsertionPointAfter(loop);
  state.set(loop.getResults());
  emitFinish(tile, *multiplier, state.sums);
}

void gemm::emitTile(const TileBuilder &tile, bool isCheckedAtRuntime) {
  Pipeline(tile, isCheckedAtRuntime).emit();
}
