#include "Counter.h"
#include "Pipeline/Dependences.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "Pipeline.ops.inc"

using namespace mlir;
using namespace graft;

static constexpr int64_t maxCycles = std::numeric_limits<int32_t>::max();

namespace {

/// A cycle for each op of a loop body. An op of iteration `i` runs at time
/// `i * interval + cycle`, and ops of one time run in the order of the body.
class Timetable {
public:
  using Stages = std::vector<std::pair<Operation *, unsigned>>;

  Timetable(scf::ForOp loop, int64_t interval)
      : loop(loop), interval(interval),
        ops(llvm::make_pointer_range(loop.getBody()->without_terminator())),
        cycles(ops.size(), 0) {
    for (auto [position, op] : llvm::enumerate(ops))
      positions[op] = position;
  }

  /// Makes each op wait for the values that it uses.
  void addOperands(function_ref<int64_t(Operation *)> getLatency) {
    for (auto [to, top] : llvm::enumerate(ops)) {
      for (Value operand : top->getOperands()) {
        Operation *definer = operand.getDefiningOp();
        if (std::optional<size_t> from = findDefiner(operand))
          waits.push_back({*from, to, getLatency(definer)});
        else if (definer)
          cycles[to] = std::max(cycles[to], getLatency(definer));
      }
      top->walk([&](Operation *op) {
        for (Value operand : op->getOperands())
          addUse(operand, to);
      });
    }
  }

  void add(Dependence dependence) {
    auto [from, to, distance] = dependence;
    int64_t slack = std::min(distance, maxCycles) * interval;
    waits.push_back({from, to, int64_t(from >= to) - slack});
  }

  /// Delays ops until none has to wait. Returns null, or else an op on a circle
  /// of waits that never ends.
  Operation *solve() {
    llvm::sort(waits, [](const Wait &a, const Wait &b) {
      return std::tie(a.to, a.from) < std::tie(b.to, b.from);
    });
    Operation *delayed = nullptr;
    for (size_t round = 0; round <= ops.size(); ++round) {
      delayed = nullptr;
      for (auto [from, to, delay] : waits) {
        if (cycles[to] >= cycles[from] + delay)
          continue;
        cycles[to] = cycles[from] + delay;
        delayed = delayed ? delayed : ops[to];
      }
      if (!delayed)
        break;
    }
    return delayed;
  }

  int64_t getLastStage() const { return *llvm::max_element(cycles) / interval; }

  /// The ops with their stages, in the order of the new body.
  Stages getStages() const {
    auto order = llvm::to_vector(llvm::seq(ops.size()));
    llvm::sort(order, [&](size_t a, size_t b) {
      return std::pair(cycles[a] % interval, a) <
             std::pair(cycles[b] % interval, b);
    });
    Stages stages;
    for (size_t position : order)
      stages.emplace_back(ops[position], cycles[position] / interval);
    return stages;
  }

private:
  /// The cycle of `to` is at least that of `from` plus `delay`.
  struct Wait {
    size_t from, to;
    int64_t delay;
  };

  std::optional<size_t> findDefiner(Value value) const {
    auto found = positions.find(value.getDefiningOp());
    if (found == positions.end())
      return std::nullopt;
    return found->second;
  }

  void addUse(Value value, size_t to) {
    auto argument = dyn_cast<BlockArgument>(value);
    OpOperand *carried =
        argument ? loop.getTiedLoopYieldedValue(argument) : nullptr;
    if (std::optional<size_t> from =
            findDefiner(carried ? carried->get() : value))
      add({*from, to, carried ? 1 : 0});
  }

  scf::ForOp loop;
  int64_t interval;
  SmallVector<Operation *> ops;
  SmallVector<int64_t> cycles;
  DenseMap<Operation *, size_t> positions;
  SmallVector<Wait> waits;
};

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
    for (Operation *relay : relays)
      rewriter.replaceOp(relay, relay->getOperands());
  }

  /// Follows the relays into the copies that replace the loop.
  void handOver(scf::PipeliningOption &options) {
    relays.clear();
    options.annotateFn = [this](Operation *copy, auto, unsigned) {
      if (copy->hasAttr(marker))
        relays.push_back(copy);
    };
  }

private:
  static constexpr llvm::StringLiteral marker = "graft.relay";
  RewriterBase &rewriter;
  SmallVector<Operation *> relays;
};

} // namespace

static Outcome checkBody(scf::ForOp loop, const Target &target) {
  if (llvm::hasSingleElement(*loop.getBody()))
    return target.refuse("expected ops to overlap, got an empty body");
  if (!loop.getOps<memref::AllocaOp>().empty())
    return target.refuse("expected values that can pass to a later iteration, "
                         "got a 'memref.alloca'");
  return Outcome::success();
}

/// Whether the pipeliner's signed arithmetic on the bounds is exact.
static bool hasRoom(const Counter &counter) {
  return counter.fitsSigned(*counter.upper + *counter.step) &&
         counter.fitsSigned(*counter.lower - *counter.step) &&
         counter.fitsSigned(*counter.upper - *counter.lower + *counter.step);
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
  if (!counter.lower || !counter.upper || !counter.step)
    return target.refuse("expected constant bounds and step, got dynamic ones");
  int64_t trips = *counter.getTripCount();
  if (trips == 0) {
    results.push_back(loop);
    return Outcome::success();
  }
  Counter wide = counter;
  wide.width = 64;
  if (!hasRoom(wide))
    return target.refuse("expected bounds a step away from the limits of 64 "
                         "bits, got closer ones");
  GRAFT_CHECK(checkBody(loop, target));

  YieldRelays relays(rewriter, loop);
  Timetable timetable(loop, interval);
  auto range = int64_t(*counter.upper - *counter.lower);
  timetable.addOperands([&](Operation *op) {
    return std::min(isa<vector::TransferReadOp>(op) ? readLatency : 1,
                    range - 1);
  });
  if (target.checksMeaning())
    for (Dependence dependence :
         findMemoryDependences(loop, int64_t(*counter.step), trips))
      timetable.add(dependence);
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
  if (!hasRoom(counter))
    stages.emplace(stages.begin(), widenCounter(rewriter, loop), 0);
  // The pipeliner takes signed loops only, and the bounds now fit in one.
  rewriter.modifyOpInPlace(loop, [&] { loop.setUnsignedCmp(false); });
  scf::PipeliningOption options;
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
