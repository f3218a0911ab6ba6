#include "graft/Analysis/AffineRules.h"
#include "graft/Analysis/Rollback.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/TransformOps/Syntax.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/SymbolTable.h"

#include "Replace.ops.inc"

using namespace mlir;
using namespace graft;

static bool isSelfContained(Operation *op) {
  return op->getNumOperands() == 0 && op->getNumSuccessors() == 0 &&
         (op->getNumRegions() == 0 ||
          op->hasTrait<OpTrait::IsIsolatedFromAbove>());
}

LogicalResult ops::ReplaceOp::verify() {
  Block &body = getBodyRegion().front();
  if (!llvm::hasSingleElement(body) || !isSelfContained(&body.front()))
    return emitOpError("expected a region of one op, with no operands, that is "
                       "isolated from above");
  return success();
}

/// The schedule that runs may be a copy of the one in the payload, so this goes
/// by the name of the op.
static bool isInsideReplace(Operation *op) {
  while ((op = op->getParentOp()))
    if (isa_and_present<transform::TransformDialect>(op->getDialect()) &&
        op->getName().getStringRef().ends_with(".structured.replace"))
      return true;
  return false;
}

static Outcome requireRemovable(Operation *op, const Target &target) {
  if (!isSelfContained(op))
    return target.refuse("expected an op with no operands that is isolated "
                         "from above, got '")
           << op->getName() << "'";
  auto stop = [](transform::NamedSequenceOp) {
    return WalkResult::interrupt();
  };
  if (!op->getBlock() || !op->getParentOp() ||
      op->isAncestor(target.getStep().getTransformOp()) ||
      op->walk(stop).wasInterrupted())
    return target.refuse("expected an op that has a parent and holds no "
                         "schedule, got '")
           << op->getName() << "'";
  return Outcome::success();
}

static Outcome requireSameRole(Operation *op, Operation *pattern,
                               const Target &target) {
  if (op->hasTrait<OpTrait::IsTerminator>() !=
      pattern->hasTrait<OpTrait::IsTerminator>())
    return target.refuse("expected two terminators or none, got '")
           << op->getName() << "' and '" << pattern->getName() << "'";
  for (auto [number, result] : llvm::enumerate(op->getResults())) {
    bool exists = number < pattern->getNumResults();
    if (result.use_empty() ||
        (exists && pattern->getResult(number).getType() == result.getType()))
      continue;
    Outcome refusal = target.refuse("expected a replacement with result #")
                      << number << " of type " << result.getType() << ", got ";
    if (exists)
      return std::move(refusal) << pattern->getResult(number).getType();
    return std::move(refusal) << "none";
  }
  return Outcome::success();
}

namespace {

/// What one step knows of the payload's symbols, so that no target needs a walk
/// of more than itself. A replacement is never a symbol: its verifier would
/// reject the region that holds it.
class Symbols {
public:
  Outcome requireUnused(Operation *op, const Target &target) {
    StringAttr name = getName(op);
    if (!name)
      return Outcome::success();
    if (!references) {
      Operation *root = op;
      while (root->getParentOp())
        root = root->getParentOp();
      count(root, 1, references.emplace());
    }
    Counts own;
    count(op, 1, own);
    if (references->lookup(name) > own.lookup(name))
      return target.refuse("expected a symbol that is not in use, got ")
             << FlatSymbolRefAttr::get(name);
    return Outcome::success();
  }

  /// Checks the references of `copy`. If they hold, it counts from now on in
  /// place of `op`.
  LogicalResult swap(Operation *op, Operation *copy) {
    // Those in a symbol table of its own were checked with the schedule.
    WalkResult check = copy->walk<WalkOrder::PreOrder>([&](Operation *inner) {
      if (inner->hasTrait<OpTrait::SymbolTable>())
        return WalkResult::skip();
      auto user = dyn_cast<SymbolUserOpInterface>(inner);
      return user ? user.verifySymbolUses(tables) : WalkResult::advance();
    });
    if (check.wasInterrupted())
      return failure();
    if (references) {
      count(op, -1, *references);
      count(copy, 1, *references);
    }
    if (getName(op) && op->getParentOp()->hasTrait<OpTrait::SymbolTable>())
      tables.getSymbolTable(op->getParentOp()).remove(op);
    op->walk([&](Operation *inner) { tables.invalidateSymbolTable(inner); });
    return success();
  }

private:
  /// References by name alone, whatever their scope.
  using Counts = DenseMap<StringAttr, int64_t>;

  static StringAttr getName(Operation *op) {
    return op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
  }

  static void count(Operation *root, int64_t change, Counts &counts) {
    root->walk([&](Operation *op) {
      // The later parts of a nested reference are visited as references too.
      op->getAttrDictionary().walk([&](SymbolRefAttr reference) {
        counts[reference.getRootReference()] += change;
      });
    });
  }

  SymbolTableCollection tables;
  std::optional<Counts> references;
};

} // namespace

/// Whether the users of `op` would accept the results of `copy`. Some ask for
/// more than a type, as an affine op does of its symbols.
static bool suitsUsers(RewriterBase &rewriter, Operation *op, Operation *copy) {
  SmallVector<std::pair<OpOperand *, OpResult>> uses;
  for (OpResult result : op->getResults())
    for (OpOperand &use : result.getUses())
      uses.emplace_back(&use, result);
  for (auto [use, result] : uses) {
    rewriter.startOpModification(use->getOwner());
    use->set(copy->getResult(result.getResultNumber()));
  }
  bool isValid = llvm::all_of(llvm::make_first_range(uses), [](OpOperand *use) {
    Operation *user = use->getOwner();
    return succeeded(user->getName().verifyInvariants(user));
  });
  for (Value result : copy->getResults())
    isValid =
        isValid && (affine::isValidSymbol(result) || !findAffineUser(result));
  for (auto [use, result] : llvm::reverse(uses)) {
    use->set(result);
    rewriter.cancelOpModification(use->getOwner());
  }
  return isValid;
}

static Result<Operation *> replace(RewriterBase &rewriter, Operation *pattern,
                                   Symbols &symbols, const Target &target) {
  Operation *op = target.getOp();
  GRAFT_CHECK(requireRemovable(op, target));
  GRAFT_CHECK(requireSameRole(op, pattern, target));
  GRAFT_CHECK(symbols.requireUnused(op, target));

  Rollback rollback(rewriter);
  // After the target, where a terminator is valid.
  rewriter.setInsertionPointAfter(op);
  Operation *copy = rewriter.clone(*pattern);
  if (failed(rollback.verifyCreated()) || !suitsUsers(rewriter, op, copy) ||
      failed(symbols.swap(op, copy)))
    return rollback.refuse(target, "replaced by this one");
  rollback.commit();
  for (auto [from, to] : llvm::zip(op->getResults(), copy->getResults()))
    rewriter.replaceAllUsesWith(from, to);
  rewriter.eraseOp(op);
  return copy;
}

Outcome ops::ReplaceOp::apply(TransformRewriter &rewriter,
                              TransformResults &results,
                              TransformState &state) {
  SmallVector<Operation *> targets(state.getPayloadOps(getTarget()));
  llvm::erase_if(targets, isInsideReplace);
  GRAFT_CHECK(checkNestedConsumption(*this, targets));

  Step step(*this, state, targets.size());
  Symbols symbols;
  SmallVector<Operation *> copies;
  DenseMap<Operation *, size_t> places;
  SmallVector<Diagnostic> refusals;
  for (auto [index, op] : llvm::enumerate(targets)) {
    // The copy for an earlier target goes with an ancestor that is replaced.
    SmallVector<size_t> nested;
    if (isSelfContained(op))
      op->walk([&](Operation *inner) {
        if (auto place = places.find(inner); place != places.end())
          nested.push_back(place->second);
      });
    Result<Operation *> copy =
        replace(rewriter, &getBodyRegion().front().front(), symbols,
                Target(step, op, index));
    if (!copy.succeeded()) {
      copy.takeFailure().takeDiagnostics(refusals);
      continue;
    }
    for (size_t place : nested)
      places.erase(std::exchange(copies[place], nullptr));
    copies.push_back(copy.takeValue());
    places[copies.back()] = copies.size() - 1;
  }
  llvm::erase(copies, nullptr);
  results.set(getOperation()->getOpResult(0), copies);
  return refusals.empty() ? Outcome::success()
                          : Outcome::silenceableFailure(std::move(refusals));
}
