#include "Interpreter/Adoption.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

constexpr StringLiteral segmentsName = "operandSegmentSizes";
constexpr StringLiteral matcherName = "transform.match.structured";

static std::optional<RegisteredOperationName> findTwin(Operation *op) {
  StringRef name = op->getName().getStringRef();
  // The test plugin's ops share names with MLIR's test ops, but are no twins.
  if (!name.consume_front("transform.") || name.starts_with("test_"))
    return std::nullopt;
  return RegisteredOperationName::lookup(("transform.graft." + name).str(),
                                         op->getContext());
}

static bool isMatcher(Operation *op) {
  return op->getName().getStringRef() == matcherName;
}

/// Whether `op` works only as a child of upstream's structured matcher.
static bool isPredicate(Operation *op) {
  StringRef name = op->getName().getStringRef();
  return name.consume_front(matcherName) && !name.empty();
}

/// Upstream's predicates reject a twin as their parent, so a matcher and its
/// predicates are adopted together, and only if all of them have twins.
static bool canAdoptMatcher(Operation *matcher) {
  return findTwin(matcher) &&
         llvm::all_of(matcher->getRegion(0).getOps(), [](Operation &op) {
           return !isPredicate(&op) || findTwin(&op);
         });
}

static bool canAdopt(Operation *op) {
  if (isMatcher(op))
    return canAdoptMatcher(op);
  if (isPredicate(op))
    return isMatcher(op->getParentOp()) && canAdoptMatcher(op->getParentOp());
  return findTwin(op).has_value();
}

/// The sizes of `op`'s operand groups, for a twin with `numGroups` of them.
static SmallVector<int32_t> getSegments(Operation *op, size_t numGroups) {
  SmallVector<int32_t> sizes;
  if (auto own = op->getAttrOfType<DenseI32ArrayAttr>(segmentsName)) {
    llvm::append_range(sizes, own.asArrayRef());
  } else {
    // Without segments, only upstream's last group can be variadic.
    sizes.assign(numGroups - 2, 1);
    sizes.push_back(op->getNumOperands() - sizes.size());
  }
  sizes.resize(numGroups, 0);
  return sizes;
}

static Operation *replaceWithTwin(Operation *op) {
  OperationState state(op->getLoc(), *findTwin(op), op->getOperands(),
                       op->getResultTypes());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  OpBuilder builder(op);
  Operation *twin = builder.create(state);

  for (NamedAttribute attribute : op->getAttrDictionary())
    if (attribute.getName() != segmentsName)
      twin->setAttr(attribute.getName(), attribute.getValue());
  if (auto groups = twin->getAttrOfType<DenseI32ArrayAttr>(segmentsName))
    twin->setAttr(segmentsName,
                  builder.getDenseI32ArrayAttr(getSegments(op, groups.size())));

  op->replaceAllUsesWith(twin);
  op->erase();
  return twin;
}

LogicalResult graft::adoptTwins(Operation *schedule) {
  SmallVector<Operation *> adopted;
  schedule->walk([&](Operation *op) {
    if (canAdopt(op))
      adopted.push_back(op);
  });
  for (Operation *&op : adopted)
    op = replaceWithTwin(op);
  return success(llvm::all_of(adopted, [](Operation *twin) {
    return succeeded(twin->getName().verifyInvariants(twin));
  }));
}
