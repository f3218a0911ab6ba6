#include "Cpu/VectorReduction.h"

#include "Cpu/Lanes.h"
#include "Neutral.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

int64_t cpu::countLanes(LinalgOp op, const Machine &machine) {
  int64_t bytes = 1;
  auto note = [&](Type type) {
    if (type.isIntOrFloat())
      bytes = std::max(bytes, isa<FloatType>(type) && getElementBytes(type) < 4
                                  ? 4
                                  : getElementBytes(type));
  };
  op.getBlock()->walk(
      [&](Operation *step) { llvm::for_each(step->getOperandTypes(), note); });
  for (Value init : op.getDpsInits())
    bytes = std::max(bytes, getElementBytes(getElementTypeOrSelf(init)));
  return machine.vectorBytes / bytes;
}

void cpu::allowContraction(const Combiner &combiner) {
  auto sum = dyn_cast<arith::AddFOp>(combiner.op);
  auto product = combiner.contribution->get().getDefiningOp<arith::MulFOp>();
  if (!sum || !product || product->getBlock() != sum->getBlock())
    return;
  sum.setFastmath(arith::FastMathFlags::contract);
  product.setFastmath(arith::FastMathFlags::contract);
}

SmallVector<Operation *> cpu::prepareCombiners(LinalgOp op) {
  SmallVector<Operation *> combiners;
  for (unsigned index : llvm::seq(op.getNumDpsInits())) {
    std::optional<Combiner> combiner = findCombiner(op, index);
    if (!combiner || !getNeutralElement(combiner->op))
      return {};
    combiners.push_back(combiner->op);
    if (auto sum = dyn_cast<arith::AddIOp>(combiner->op))
      sum.setOverflowFlags(arith::IntegerOverflowFlags::none);
    if (auto product = dyn_cast<arith::MulIOp>(combiner->op))
      product.setOverflowFlags(arith::IntegerOverflowFlags::none);
    allowContraction(*combiner);
  }
  return combiners;
}

Value cpu::combine(Emitter &e, Operation *combiner, Value a, Value b) {
  return e.builder
      .create(e.loc, combiner->getName().getIdentifier(), {a, b}, a.getType())
      ->getResult(0);
}

Value cpu::foldLanes(Emitter &e, Value vector, int64_t lanes,
                     function_ref<Value(Value, Value)> combine) {
  for (int64_t half = cast<VectorType>(vector.getType()).getNumElements() / 2;
       half >= lanes; half /= 2) {
    auto take = [&](int64_t first) -> Value {
      return e.create<vector::ShuffleOp>(
          vector, vector, llvm::to_vector(llvm::seq(first, first + half)));
    };
    Value low = take(0);
    vector = combine(low, take(half));
  }
  return vector;
}

Values cpu::reduceAlong(Emitter &e, const Axis &axis, int64_t width,
                        ArrayRef<Operation *> combiners,
                        function_ref<Values(Index, Index, ValueRange)> step) {
  int64_t length = axis.length.getConstant().value_or(typicalExtent);
  width = std::min<int64_t>(width, llvm::PowerOf2Ceil(length));
  SmallVector<int64_t> widths = {width};
  if (length >= 2 * chains * width)
    widths.insert(widths.begin(), chains * width);

  // There are partial results of each width, the narrow ones first.
  size_t count = combiners.size();
  Values partials;
  for (int64_t lanes : llvm::reverse(widths))
    for (Operation *combiner : combiners)
      partials.push_back(e.create<vector::BroadcastOp>(
          VectorType::get(lanes, combiner->getResult(0).getType()),
          emitNeutralElement(e.builder, e.loc, combiner)));
  auto take = [&](Index run, const Lanes &lanes, ValueRange sofar) {
    Values next(sofar);
    size_t first = lanes.width > width ? count : 0;
    Values stepped =
        widen(e, lanes, sofar.slice(first, count),
              [&](Index at, ValueRange own) { return step(run, at, own); });
    for (auto [partial, value] :
         llvm::zip(llvm::drop_begin(next, first), stepped))
      partial = lanes.count ? e.create<arith::SelectOp>(emitMask(e, lanes),
                                                        value, partial)
                            : value;
    return next;
  };
  partials = e.loop(0, axis.runs, 1, partials, [&](Index run, ValueRange in) {
    return forVectors(e, e.get(0), axis.length, widths, in,
                      [&](const Lanes &lanes, ValueRange sofar) {
                        return take(run, lanes, sofar);
                      });
  });

  Values totals;
  for (size_t init : llvm::seq(count)) {
    auto merge = [&](Value a, Value b) {
      return combine(e, combiners[init], a, b);
    };
    Value total = partials[init];
    if (widths.size() > 1)
      total = merge(total, foldLanes(e, partials[count + init], width, merge));
    totals.push_back(foldLanes(e, total, 1, merge));
  }
  return totals;
}
