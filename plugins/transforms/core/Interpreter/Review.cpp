#include "Interpreter/Review.h"

#include "graft/Spelling.h"
#include "graft/Steps.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"

using namespace mlir;
using namespace graft;
using transform::NamedSequenceOp;
using transform::TransformOpInterface;

/// Steps in steps, through regions and calls; each takes a few stack frames.
constexpr size_t maxStepDepth = 256;

/// Whether MLIR runs the ops of `block` as steps.
static bool holdsSteps(Block &block) {
  return (!block.empty() && isa<transform::YieldOp>(block.back())) ||
         llvm::any_of(block, llvm::IsaPred<TransformOpInterface>);
}

bool graft::changesPayloadItself(Operation *step) {
  if (isa<transform::IncludeOp, transform::ForeachMatchOp>(step))
    return false;
  for (Region &region : step->getRegions())
    if (llvm::any_of(region, holdsSteps))
      return false;
  return transform::doesModifyPayload(cast<TransformOpInterface>(step));
}

bool graft::hasNoTwin(Operation *step) {
  // These of upstream's keep the payload's meaning as they are.
  return !isa<transform::AnnotateOp,
              transform::ApplyCommonSubexpressionEliminationOp,
              transform::ApplyDeadCodeEliminationOp>(step) &&
         changesPayloadItself(step) && !keepsMeaning(step->getName());
}

/// Whether no op can have this name. Nothing is known of a dialect that is not
/// loaded, or that takes any op.
static bool isUnknownOp(StringRef name, MLIRContext *context) {
  StringRef prefix = name.split('.').first;
  if (Dialect *dialect = context->getLoadedDialect(prefix))
    return !dialect->allowsUnknownOperations() &&
           !context->isOperationRegistered(name);
  return !context->allowsUnregisteredDialects() &&
         !context->getDialectRegistry().getDialectAllocator(prefix);
}

void graft::warnOfUnknownOps(Operation *step) {
  StringRef kind = step->getName().stripDialect();
  kind.consume_front("graft.");
  Attribute names = kind == "structured.match"       ? step->getAttr("ops")
                    : kind == "match.operation_name" ? step->getAttr("op_names")
                    : kind == "get_parent_op"        ? step->getAttr("op_name")
                                                     : Attribute();
  if (!names)
    return;
  MLIRContext *context = step->getContext();
  names.walk([&](StringAttr name) {
    if (!isUnknownOp(name, context))
      return;
    InFlightDiagnostic diag = emitWarning(step->getLoc(), "no op is named '");
    diag << name.getValue() << "', so this name matches nothing";
    auto known = llvm::map_to_vector(
        context->getRegisteredOperations(),
        [](RegisteredOperationName op) { return op.getStringRef(); });
    if (StringRef nearest = findNearestName(name, known); !nearest.empty())
      diag << "; did you mean '" << nearest << "'?";
  });
}

namespace {

class Reviewer {
public:
  explicit Reviewer(bool strict) : strict(strict) {}

  /// How many levels of steps `sequence` has. It is called by `caller`, which
  /// lies at `depth`.
  FailureOr<size_t> reviewSequence(Operation *sequence, Operation *caller,
                                   size_t depth) {
    auto [known, isNew] = heights.try_emplace(sequence, inReview);
    if (!isNew && known->second == inReview)
      return emitError(caller->getLoc(), "the sequence @")
             << SymbolTable::getSymbolName(sequence).getValue()
             << " is called while it runs; a schedule cannot recurse";
    if (!isNew)
      return known->second;
    FailureOr<size_t> height = reviewRegions(sequence, depth);
    if (succeeded(height))
      heights[sequence] = *height;
    return height;
  }

  llvm::MapVector<Operation *, size_t> heights;

private:
  /// The height of a sequence whose review has not ended.
  static constexpr size_t inReview = -1;

  FailureOr<size_t> reviewRegions(Operation *parent, size_t depth) {
    size_t height = 0;
    for (Region &region : parent->getRegions()) {
      if (llvm::none_of(region, holdsSteps))
        continue;
      for (Operation &op : region.getOps()) {
        if (op.hasTrait<OpTrait::IsTerminator>() ||
            (isa<SymbolOpInterface>(op) &&
             parent->hasTrait<OpTrait::SymbolTable>()))
          continue;
        FailureOr<size_t> own = reviewStep(&op, depth + 1);
        if (failed(own))
          return failure();
        height = std::max(height, *own);
      }
    }
    return height;
  }

  FailureOr<size_t> reviewStep(Operation *step, size_t depth) {
    auto reportDepth = [&] {
      return emitError(step->getLoc(), "steps nest deeper than the limit of ")
             << maxStepDepth;
    };
    if (depth > maxStepDepth)
      return reportDepth();
    if (!isa<TransformOpInterface>(step))
      return emitError(step->getLoc(),
                       "expected a transform op as a step, got '")
             << step->getName() << "'";
    if (strict && hasNoTwin(step))
      return emitError(step->getLoc(), "'")
             << step->getName()
             << "' changes the payload and has no twin, which strict=true "
                "forbids";
    warnOfUnknownOps(step);

    FailureOr<size_t> height = reviewRegions(step, depth);
    step->getAttrDictionary().walk<WalkOrder::PreOrder>(
        [&](SymbolRefAttr name) {
          auto callee =
              symbols.lookupNearestSymbolFrom<NamedSequenceOp>(step, name);
          if (callee && succeeded(height)) {
            FailureOr<size_t> own = reviewSequence(callee, step, depth);
            height = failed(own) ? own : std::max(*height, *own);
          }
          return WalkResult::skip();
        });
    if (failed(height))
      return failure();
    if (depth + *height > maxStepDepth)
      return reportDepth();
    return *height + 1;
  }

  bool strict;
  SymbolTableCollection symbols;
};

} // namespace

FailureOr<SmallVector<Operation *>> graft::reviewSchedule(Operation *entry,
                                                          bool strict) {
  Reviewer reviewer(strict);
  if (failed(reviewer.reviewSequence(entry, entry, 0)))
    return failure();
  return llvm::to_vector(llvm::make_first_range(reviewer.heights));
}
