#include "Pipeline/Timetable.h"

using namespace mlir;
using namespace graft;

Timetable::Timetable(scf::ForOp loop, int64_t interval)
    : loop(loop), interval(interval),
      ops(llvm::make_pointer_range(loop.getBody()->without_terminator())),
      cycles(ops.size(), 0) {
  for (auto [position, op] : llvm::enumerate(ops))
    positions[op] = position;
}

void Timetable::addOperands(function_ref<int64_t(Operation *)> getLatency) {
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

void Timetable::add(Dependence dependence) {
  auto [from, to, distance] = dependence;
  int64_t slack = std::min(distance, maxCycles) * interval;
  waits.push_back({from, to, int64_t(from >= to) - slack});
}

/// Whether following `causes` from some position leads back to it. A position
/// past the end stands for no cause.
static bool hasCircle(ArrayRef<size_t> causes) {
  SmallVector<size_t> reachedFrom(causes.size(), causes.size());
  for (size_t start : llvm::seq(causes.size())) {
    size_t at = start;
    for (; at < causes.size() && reachedFrom[at] > start; at = causes[at])
      reachedFrom[at] = start;
    if (at < causes.size() && reachedFrom[at] == start)
      return true;
  }
  return false;
}

Operation *Timetable::solve() {
  llvm::sort(waits, [](const Wait &a, const Wait &b) {
    return std::tie(a.to, a.from) < std::tie(b.to, b.from);
  });
  Operation *delayed = nullptr;
  // The op that last delayed each. A circle of these never comes to rest.
  SmallVector<size_t> causes(ops.size(), ops.size());
  for (size_t round = 0; round <= ops.size(); ++round) {
    delayed = nullptr;
    for (auto [from, to, delay] : waits) {
      if (cycles[to] >= cycles[from] + delay)
        continue;
      cycles[to] = cycles[from] + delay;
      causes[to] = from;
      delayed = delayed ? delayed : ops[to];
    }
    if (!delayed || hasCircle(causes))
      break;
  }
  return delayed;
}

int64_t Timetable::getLastStage() const {
  return *llvm::max_element(cycles) / interval;
}

Timetable::Stages Timetable::getStages() const {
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

std::optional<size_t> Timetable::findDefiner(Value value) const {
  auto found = positions.find(value.getDefiningOp());
  if (found == positions.end())
    return std::nullopt;
  return found->second;
}

void Timetable::addUse(Value value, size_t to) {
  auto argument = dyn_cast<BlockArgument>(value);
  OpOperand *carried =
      argument ? loop.getTiedLoopYieldedValue(argument) : nullptr;
  if (std::optional<size_t> from =
          findDefiner(carried ? carried->get() : value))
    add({*from, to, carried ? 1 : 0});
}
