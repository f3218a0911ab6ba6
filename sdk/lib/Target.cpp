#include "graft/Target.h"

#include "Notes.h"

using namespace mlir;
using namespace graft;
using transform::MappedValue;

struct LLVM_LIBRARY_VISIBILITY Step::Impl {
  Operation *transformOp;
  transform::TransformState &state;
  size_t numTargets;
  /// The elements live on the heap, so they stay in place as the map grows.
  DenseMap<Value, std::vector<MappedValue>> mapped{0};
  llvm::StringMap<std::shared_ptr<void>> shared{0};
};

Step::Step(Operation *transformOp, transform::TransformState &state,
           size_t numTargets)
    : impl(new Impl{transformOp, state, numTargets}) {}

Step::~Step() = default;

Operation *Step::getTransformOp() const { return impl->transformOp; }

transform::TransformState &Step::getState() const { return impl->state; }

size_t Step::getNumTargets() const { return impl->numTargets; }

ArrayRef<MappedValue> Step::getMapped(Value operand) {
  auto [entry, isNew] = impl->mapped.try_emplace(operand);
  if (isNew) {
    SmallVector<SmallVector<MappedValue>> lists;
    transform::detail::prepareValueMappings(lists, operand, impl->state);
    entry->second.assign(lists.front().begin(), lists.front().end());
  }
  return entry->second;
}

std::shared_ptr<void> &Step::getSlot(StringRef typeName) {
  return impl->shared[typeName];
}

Target::Target(Step &step, Operation *op, size_t index)
    : step(&step), op(op), location(op->getLoc()), index(index) {}

bool Target::checksMeaning() const {
  return !step->getTransformOp()->getDiscardableAttr("graft.unchecked");
}

Outcome Target::refuse(const Twine &message) const {
  Diagnostic diag(step->getTransformOp()->getLoc(), DiagnosticSeverity::Error);
  diag << message;
  noteTarget(diag, location);
  return Outcome::silenceableFailure(std::move(diag));
}

Outcome Target::fail(const Twine &message) const {
  (void)refuse(message).checkAndReport();
  return Outcome::definiteFailure();
}
