#include "Unroll/Jamming.h"

#include "graft/Analysis/Combiners.h"
#include "graft/Clone.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace graft;

static Block &getBody(Operation *loop) { return loop->getRegion(0).front(); }

bool graft::isJammed(Operation *op) {
  return op->getName() == op->getParentOp()->getName();
}

SmallVector<SmallVector<Operation *>> graft::splitBody(Operation *loop) {
  SmallVector<SmallVector<Operation *>> parts;
  for (Operation &op : getBody(loop).without_terminator()) {
    if (parts.empty() || isJammed(&op) || isJammed(parts.back().back()))
      parts.emplace_back();
    parts.back().push_back(&op);
  }
  return parts;
}

/// The neutral element of a `combiner` of vectors, as a splat; otherwise null.
static TypedAttr getNeutralVector(Operation *combiner) {
  auto type = dyn_cast<VectorType>(combiner->getResult(0).getType());
  if (!type)
    return nullptr;
  IRMapping unused;
  Type element = type.getElementType();
  OwningOpRef<Operation *> lane =
      cloneWithResultTypes(combiner, TypeRange(element), unused);
  Attribute neutral = getNeutralElement(*lane);
  return neutral ? DenseElementsAttr::get(type, neutral) : TypedAttr();
}

static Value createNeutral(OpBuilder &builder, Location loc,
                           Operation *combiner) {
  if (TypedAttr splat = getNeutralVector(combiner))
    return arith::ConstantOp::create(builder, loc, splat);
  return createNeutralElement(builder, loc, combiner);
}

Operation *graft::findCarriedCombiner(LoopLikeOpInterface loop,
                                      unsigned position) {
  Value accumulator = loop.getRegionIterArgs()[position];
  auto next = dyn_cast<OpResult>(loop.getYieldedValues()[position]);
  if (!next || !next.hasOneUse() || !accumulator.hasOneUse() ||
      *accumulator.user_begin() != next.getOwner())
    return nullptr;
  Operation *op = next.getOwner();
  if (!isa<scf::ForOp, affine::AffineForOp>(op))
    return getNeutralElement(op) || getNeutralVector(op) ? op : nullptr;
  auto inner = cast<LoopLikeOpInterface>(op);
  if (inner.getInits()[next.getResultNumber()] != accumulator)
    return nullptr;
  return findCarriedCombiner(inner, next.getResultNumber());
}

namespace {

class Jammer {
public:
  Jammer(RewriterBase &rewriter, int64_t factor, Advance advance)
      : rewriter(rewriter), advance(advance), copies(factor) {}

  LoopLikeOpInterface run(LoopLikeOpInterface loop) {
    SmallVector<unsigned> reductions;
    SmallVector<Operation *> combiners;
    SmallVector<Value> starts;
    rewriter.setInsertionPoint(loop);
    for (unsigned position : llvm::seq(loop->getNumResults())) {
      Operation *combiner = findCarriedCombiner(loop, position);
      (combiner ? reductions : passedOn).push_back(position);
      if (combiner) {
        combiners.push_back(combiner);
        starts.push_back(createNeutral(rewriter, loop.getLoc(), combiner));
      }
    }
    unsigned numResults = loop->getNumResults();
    outer = carryCopies(loop, reductions,
                        [&](size_t, size_t index) { return starts[index]; });
    jam(outer, reductions);

    Operation *yield = getBody(outer).getTerminator();
    rewriter.setInsertionPoint(yield);
    for (size_t copy : getCopies())
      passOn(copy);
    for (unsigned position : passedOn) {
      Value last = lookup(copies.size() - 1, yield->getOperand(position));
      rewriter.modifyOpInPlace(yield,
                               [&] { yield->setOperand(position, last); });
    }

    rewriter.setInsertionPointAfter(outer);
    for (auto [position, combiner] : llvm::zip(reductions, combiners))
      combineParts(outer->getResults().take_front(numResults)[position],
                   combiner);
    return outer;
  }

private:
  /// The copies to make; number 0 is the original.
  llvm::iota_range<size_t> getCopies() const {
    return llvm::seq<size_t>(1, copies.size());
  }

  /// What `copy` has for `value`, at the insertion point.
  Value lookup(size_t copy, Value value) {
    if (copy > 0 && value == getBody(outer).getArgument(0))
      return advance(value, copy);
    return copies[copy].lookupOrDefault(value);
  }

  /// Gives `copy` what the one before it yields, as far as that is built.
  void passOn(size_t copy) {
    for (unsigned position : passedOn)
      copies[copy].map(outer.getRegionIterArgs()[position],
                       lookup(copy - 1, outer.getYieldedValues()[position]));
  }

  /// Makes `loop` carry the values at `positions` once more for each copy.
  LoopLikeOpInterface
  carryCopies(LoopLikeOpInterface loop, ArrayRef<unsigned> positions,
              function_ref<Value(size_t copy, size_t index)> getInit) {
    if (positions.empty())
      return loop;
    SmallVector<Value> inits;
    for (size_t copy : getCopies())
      for (size_t index : llvm::seq(positions.size()))
        inits.push_back(getInit(copy, index));
    unsigned added = loop->getNumResults();
    loop = *loop.replaceWithAdditionalYields(
        rewriter, inits, /*replaceInitOperandUsesInLoop=*/false,
        [&](OpBuilder &, Location, ArrayRef<BlockArgument>) { return inits; });
    for (size_t copy : getCopies()) {
      for (unsigned position : positions) {
        copies[copy].map(loop.getRegionIterArgs()[position],
                         loop.getRegionIterArgs()[added]);
        copies[copy].map(loop->getResult(position), loop->getResult(added++));
      }
    }
    return loop;
  }

  /// Fills the body of `loop`, which carries copies of `positions`.
  void jam(LoopLikeOpInterface loop, ArrayRef<unsigned> positions) {
    for (ArrayRef<Operation *> part : splitBody(loop)) {
      if (isJammed(part.front()))
        jamInner(cast<LoopLikeOpInterface>(part.front()));
      else
        repeat(part);
    }
    Operation *yield = getBody(loop).getTerminator();
    unsigned added =
        yield->getNumOperands() - positions.size() * (copies.size() - 1);
    rewriter.setInsertionPoint(yield);
    for (size_t copy : getCopies()) {
      for (unsigned position : positions) {
        Value next = lookup(copy, yield->getOperand(position));
        rewriter.modifyOpInPlace(yield,
                                 [&] { yield->setOperand(added++, next); });
      }
    }
  }

  void jamInner(LoopLikeOpInterface loop) {
    rewriter.setInsertionPoint(loop);
    for (size_t copy : getCopies())
      passOn(copy);
    auto all = llvm::to_vector(llvm::seq(loop->getNumResults()));
    jam(carryCopies(loop, all,
                    [&](size_t copy, size_t index) {
                      return lookup(copy, loop.getInits()[index]);
                    }),
        all);
  }

  void repeat(ArrayRef<Operation *> run) {
    Value counter = getBody(outer).getArgument(0);
    rewriter.setInsertionPointAfter(run.back());
    for (size_t copy : getCopies()) {
      passOn(copy);
      if (!counter.use_empty())
        copies[copy].map(counter, lookup(copy, counter));
      for (Operation *op : run)
        rewriter.clone(*op, copies[copy]);
    }
  }

  /// Gives the users of `first` its combination with the other copies' parts.
  void combineParts(Value first, Operation *combiner) {
    SmallVector<OpOperand *> uses(llvm::make_pointer_range(first.getUses()));
    Value whole = first;
    for (size_t copy : llvm::reverse(getCopies())) {
      Operation *combined = combiner->clone();
      combined->setOperands({whole, copies[copy].lookup(first)});
      whole = rewriter.insert(combined)->getResult(0);
    }
    for (OpOperand *use : uses)
      rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(whole); });
  }

  RewriterBase &rewriter;
  Advance advance;
  LoopLikeOpInterface outer;
  /// The positions of the values that pass from copy to copy.
  SmallVector<unsigned> passedOn;
  SmallVector<IRMapping, 0> copies;
};

} // namespace

LoopLikeOpInterface graft::jamBody(RewriterBase &rewriter,
                                   LoopLikeOpInterface loop, int64_t factor,
                                   Advance advance) {
  return Jammer(rewriter, factor, advance).run(loop);
}
