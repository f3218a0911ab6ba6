#include "Counter.h"
#include "Pipeline/Timetable.h"
#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "Pipeline.ops.inc"

using namespace mlir;
using namespace graft;

namespace {

/// The pipeliner needs an op of the body to define each yielded value. While
/// this object lives, a cast that changes nothing stands in where there is
/// none.
class YieldRelays {
public:
  YieldRelays(RewriterBase &rewriter, scf::ForOp loop) : rewriter(rewriter) {
    Operation *yield = loop.getBody()->getTerminator();
    rewriter.setInsertionPoint(yield);
    for (OpOperand &use : yield->getOpOperands()) {
      Value value = use.get();
      if (isa<OpResult>(value) && !loop.isDefinedOutsideOfLoop(value))
        continue;
      auto relay = UnrealizedConversionCastOp::create(rewriter, loop.getLoc(),
                                                      value.getType(), value);
      relay->setDiscardableAttr(marker, rewriter.getUnitAttr());
      rewriter.modifyOpInPlace(yield, [&] { use.set(relay.getResult(0)); });
      relays.push_back(relay);
    }
  }

  ~YieldRelays() {
    for (Operation *relay : llvm::concat<Operation *>(relays, copies))
      rewriter.replaceOp(relay, relay->getOperands());
  }

  /// Also removes the relays of a copy of the loop.
  void follow(scf::ForOp copy) {
    for (Operation &op : *copy.getBody())
      if (op.hasAttr(marker))
        copies.push_back(&op);
  }

  /// Follows the relays into the ops that replace the loop.
  void handOver(scf::PipeliningOption &options) {
    relays.clear();
    options.annotateFn = [this](Operation *copy, auto, unsigned) {
      if (copy->hasAttr(marker))
        copies.push_back(copy);
    };
  }

private:
  static constexpr llvm::StringLiteral marker = "graft.relay";
  RewriterBase &rewriter;
  SmallVector<Operation *> relays, copies;
};

} // namespace

static Outcome checkBody(scf::ForOp loop, const Target &target) {
  if (llvm::hasSingleElement(*loop.getBody()))
    return target.refuse("expected ops to overlap, got an empty body");
  if (!loop.getOps<memref::AllocaOp>().empty())
    return target.refuse("expected values that can pass to a later iteration, "
                         "got a 'memref.alloca'");
  return requireNoAffineUser(loop.getResults(), target);
}

/// Keeps each op that may trap behind the calls and assertions before it.
static void addGuards(Timetable &timetable, scf::ForOp loop) {
  auto ops = llvm::enumerate(loop.getBody()->without_terminator());
  SmallVector<size_t> guards;
  for (auto [position, op] : ops)
    if (mayNotReturn(&op))
      guards.push_back(position);
  for (auto [position, op] : ops)
    if (!guards.empty() && isMemoryEffectFree(&op) && mayTrap(&op))
      for (size_t guard : guards)
        timetable.add({guard, position, guard < position ? 0 : 1});
}

/// A value that passes to a later stage is carried, and so is no affine symbol.
static Outcome checkCrossings(scf::ForOp loop, const Timetable::Stages &stages,
                              const Target &target) {
  DenseMap<Operation *, unsigned> stageOf(stages.begin(), stages.end());
  for (auto [op, stage] : stages)
    if (llvm::any_of(op->getUsers(), [&](Operation *user) {
          Operation *place = loop.getBody()->findAncestorOpInBlock(*user);
          return stageOf.lookup_or(place, stage) != stage;
        }))
      GRAFT_CHECK(requireNoAffineUser(op->getResults(), target));
  return Outcome::success();
}

/// Whether the pipeliner's signed arithmetic on the bounds is exact.
static bool hasRoom(const Counter &counter) {
  return counter.fitsSigned(*counter.upper + *counter.step) &&
         counter.fitsSigned(*counter.lower - *counter.step) &&
         counter.fitsSigned(*counter.upper - *counter.lower + *counter.step);
}

/// Runs `loop` only if it has more than `lastStage` iterations and its bounds
/// are far from overflow, and otherwise the returned copy of it.
static scf::ForOp keepCopyForShortRuns(RewriterBase &rewriter, scf::ForOp loop,
                                       const Counter &counter,
                                       int64_t lastStage) {
  ImplicitLocOpBuilder b(loop.getLoc(), rewriter);
  b.setInsertionPoint(loop);
  auto widen = [&](Value bound) -> Value {
    if (bound.getType().isIndex() || bound.getType().isInteger(64))
      return bound;
    return loop.getUnsignedCmp()
               ? b.createOrFold<arith::ExtUIOp>(b.getI64Type(), bound)
               : b.createOrFold<arith::ExtSIOp>(b.getI64Type(), bound);
  };
  Value lower = widen(loop.getLowerBound()),
        upper = widen(loop.getUpperBound());
  auto constant = [&](int64_t number) -> Value {
    return arith::ConstantOp::create(b,
                                     b.getIntegerAttr(lower.getType(), number));
  };
  auto isBelow = [&](Value low, Value high) {
    return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, low, high);
  };
  constexpr int64_t far = int64_t(1) << 61;
  Value fills = isBelow(lower, upper);
  auto require = [&](Value condition) {
    fills = b.createOrFold<arith::AndIOp>(fills, condition);
  };
  Value step = counter.step ? nullptr : widen(loop.getStep());
  for (Value condition :
       {isBelow(constant(loop.getUnsignedCmp() ? -1 : -far), lower),
        isBelow(upper, constant(far)),
        isBelow(step ? b.createOrFold<arith::MulIOp>(step, constant(lastStage))
                     : constant(lastStage * int64_t(*counter.step)),
                b.createOrFold<arith::SubIOp>(upper, lower))})
    require(condition);
  if (step)
    require(b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ule, step,
                                          constant(maxCycles)));

  scf::ForOp copy;
  runOnlyIf(rewriter, loop, fills, [&] {
    copy = cast<scf::ForOp>(rewriter.clone(*loop));
    return ValueRange(copy.getResults());
  });
  return copy;
}

Outcome ops::PipelineOp::applyToOne(TransformRewriter &rewriter,
                                    scf::ForOp loop, ResultList &results,
                                    Target &target) {
  GRAFT_TRY(
      int64_t interval,
      target.readNamedInt("iteration_interval", {.min = 1, .max = maxCycles}));
  GRAFT_TRY(int64_t readLatency,
            target.readNamedInt("read_latency", {.min = 0, .max = maxCycles}));
  GRAFT_TRY(Counter counter, Counter::read(loop, target));
  if (counter.getTripCount() == 0) {
    results.push_back(loop);
    return Outcome::success();
  }
  bool isStatic = counter.getTripCount().has_value();
  int64_t trips = counter.getTripCount().value_or(maxCycles);
  Counter wide = counter;
  wide.width = 64;
  if (isStatic ? !hasRoom(wide)
               : counter.step.value_or(Counter::Int(1)) > maxCycles)
    return target.refuse("expected bounds and a step well within 64 bits, got "
                         "ones near the limits");
  GRAFT_CHECK(checkBody(loop, target));

  YieldRelays relays(rewriter, loop);
  Timetable timetable(loop, interval);
  int64_t range =
      isStatic ? int64_t(*counter.upper - *counter.lower) : maxCycles;
  timetable.addOperands([&](Operation *op) {
    return std::min(isa<vector::TransferReadOp>(op) ? readLatency : 1,
                    range - 1);
  });
  std::optional<int64_t> step;
  if (counter.step)
    step = int64_t(*counter.step);
  if (target.checksMeaning()) {
    for (Dependence dependence : findMemoryDependences(loop, step, trips))
      timetable.add(dependence);
    addGuards(timetable, loop);
  }
  if (Operation *late = timetable.solve()) {
    Outcome refusal = target.refuse(
        "expected iterations that can start every " + Twine(interval) +
        " cycles, got one that depends on a later cycle of an earlier one");
    refusal.attachNote(late->getLoc()) << "this op has to wait";
    return refusal;
  }
  int64_t lastStage = timetable.getLastStage();
  if (trips < lastStage)
    return target.refuse("expected at least " + Twine(lastStage) +
                         " iterations to fill the pipeline, got " +
                         Twine(trips));
  GRAFT_CHECK(checkCopiesWithinLimit(loop, lastStage, target));

  Timetable::Stages stages = timetable.getStages();
  GRAFT_CHECK(checkCrossings(loop, stages, target));
  if (!isStatic)
    relays.follow(keepCopyForShortRuns(rewriter, loop, counter, lastStage));
  if (isStatic ? !hasRoom(counter) : counter.width < 64)
    stages.emplace(stages.begin(), widenCounter(rewriter, loop), 0);
  // The pipeliner takes signed loops only, and the bounds now fit in one.
  rewriter.modifyOpInPlace(loop, [&] { loop.setUnsignedCmp(false); });
  scf::PipeliningOption options;
  options.supportDynamicLoops = !isStatic;
  // The copy takes the runs in which a predicate could be false.
  options.predicateFn = [](RewriterBase &, Operation *op, Value) { return op; };
  relays.handOver(options);
  options.getScheduleFn = [&](scf::ForOp, Timetable::Stages &schedule) {
    schedule = stages;
  };
  rewriter.setInsertionPoint(loop);
  FailureOr<scf::ForOp> kernel = scf::pipelineForLoop(rewriter, loop, options);
  if (failed(kernel))
    return target.fail("the pipeliner rejected a schedule that was checked");
  results.push_back(*kernel);
  return Outcome::success();
}
