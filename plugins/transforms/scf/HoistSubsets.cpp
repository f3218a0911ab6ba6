#include "graft/Analysis/Hoisting.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/SubsetOpInterface.h"

#include "HoistSubsets.ops.inc"

using namespace mlir;
using namespace graft;

namespace {

/// An op that takes a subset of a carried tensor, or puts one in.
struct SubsetAccess {
  Operation *op;
  /// How many updates the tensor has had in this iteration by then.
  unsigned version;
  /// Whether it works on the copy that an inner loop carries.
  bool isInInnerLoop;
};

struct SubsetPair {
  SubsetExtractionOpInterface extraction;
  SubsetInsertionOpInterface insertion;
};

} // namespace

/// Follows the tensor that `loop` carries at `position` from update to update.
/// Fails unless these form one chain to the same position of the terminator,
/// and subset ops and inner loops are all its users.
static LogicalResult findAccesses(LoopLikeOpInterface loop, unsigned position,
                                  bool isInner,
                                  SmallVectorImpl<SubsetAccess> &accesses) {
  Value tensor = loop.getRegionIterArgs()[position];
  Value yielded = loop.getYieldedValues()[position];
  for (unsigned version = 0; tensor != yielded; ++version) {
    SmallVector<Value, 1> updates;
    for (OpOperand &use : tensor.getUses()) {
      Operation *user = use.getOwner();
      if (isa<scf::ForOp, affine::AffineForOp>(user)) {
        unsigned inner = use.getOperandNumber() + user->getNumResults() -
                         user->getNumOperands();
        if (failed(findAccesses(cast<LoopLikeOpInterface>(user), inner,
                                /*isInner=*/true, accesses)))
          return failure();
        updates.push_back(user->getResult(inner));
        continue;
      }
      auto insertion = dyn_cast<SubsetInsertionOpInterface>(user);
      if (insertion && &use == &insertion.getDestinationOperand() &&
          user->getNumResults() == 1)
        updates.push_back(user->getResult(0));
      else if (!isa<SubsetExtractionOpInterface>(user))
        return failure();
      accesses.push_back({user, version, isInner});
    }
    if (updates.size() != 1)
      return failure();
    tensor = updates.front();
  }
  return success(tensor.hasOneUse());
}

/// The tensors of one chain all have the same shape.
static bool areVersions(Value, Value) { return true; }

/// Whether MLIR's test for overlap knows how far `op` reaches.
static bool hasKnownReach(Operation *op) {
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op))
    return !transfer.getVectorType().isScalable();
  auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op);
  return slice && llvm::all_of(slice.getStaticStrides(),
                               [](int64_t stride) { return stride > 0; });
}

static bool areDisjoint(Operation *a, Operation *b) {
  return hasKnownReach(a) && hasKnownReach(b) &&
         cast<SubsetOpInterface>(a).operatesOnDisjointSubset(
             cast<SubsetOpInterface>(b), areVersions);
}

/// Whether the next iteration's extraction gives what the insertion put in, but
/// for lanes that buildLiveLanes can tell.
static bool isRoundTrip(SubsetPair pair) {
  if (pair.extraction.getResult().getType() !=
          pair.insertion.getSourceOperand().get().getType() ||
      !cast<SubsetOpInterface>(*pair.extraction)
           .operatesOnEquivalentSubset(cast<SubsetOpInterface>(*pair.insertion),
                                       areVersions))
    return false;
  auto read = dyn_cast<vector::TransferReadOp>(*pair.extraction);
  auto write = dyn_cast<vector::TransferWriteOp>(*pair.insertion);
  if (!read || !write)
    return !read && !write;
  if (isa<vector::MaskOp>(read->getParentOp()) ||
      read.getPermutationMap() != write.getPermutationMap() ||
      read.getMask() != write.getMask())
    return false;
  if (isa<VectorType>(read.getShapedType().getElementType()))
    return !read.getMask() && !read.hasOutOfBoundsDim();
  return !read.getMask() || read.getPermutationMap().isMinorIdentity();
}

static bool hasInvariantPlace(LoopLikeOpInterface loop, SubsetPair pair) {
  OpOperand *variant[] = {&pair.extraction.getSourceOperand(),
                          &pair.insertion.getSourceOperand(),
                          &pair.insertion.getDestinationOperand()};
  return llvm::all_of(llvm::concat<OpOperand>(pair.extraction->getOpOperands(),
                                              pair.insertion->getOpOperands()),
                      [&](OpOperand &use) {
                        return llvm::is_contained(variant, &use) ||
                               loop.isDefinedOutsideOfLoop(use.get());
                      });
}

/// The pairs that can leave `loop`, of the tensor at `position`.
static SmallVector<SubsetPair> findPairs(LoopLikeOpInterface loop,
                                         unsigned position) {
  SmallVector<SubsetAccess> accesses;
  if (!isa<TensorType>(loop.getInits()[position].getType()) ||
      failed(findAccesses(loop, position, /*isInner=*/false, accesses)))
    return {};
  SmallVector<SubsetPair> pairs;
  for (auto [index, a] : llvm::enumerate(accesses)) {
    for (const SubsetAccess &b : llvm::drop_begin(accesses, index + 1)) {
      bool isInOrder = isa<SubsetExtractionOpInterface>(a.op);
      const SubsetAccess &taken = isInOrder ? a : b, &put = isInOrder ? b : a;
      SubsetPair pair{dyn_cast<SubsetExtractionOpInterface>(taken.op),
                      dyn_cast<SubsetInsertionOpInterface>(put.op)};
      if (pair.extraction && pair.insertion && !a.isInInnerLoop &&
          !b.isInInnerLoop && taken.version <= put.version &&
          hasInvariantPlace(loop, pair) && isRoundTrip(pair) &&
          // An empty subset is apart even from itself.
          !areDisjoint(taken.op, put.op) &&
          llvm::all_of(accesses, [&](const SubsetAccess &other) {
            return &other == &taken || &other == &put ||
                   areDisjoint(taken.op, other.op);
          }))
        pairs.push_back(pair);
    }
  }
  return pairs;
}

/// The mask of the lanes that `read` takes from a tensor of the shape of
/// `tensor`, and not from its padding. Null if that is all of them.
static Value buildLiveLanes(OpBuilder &builder, vector::TransferReadOp read,
                            Value tensor) {
  if (hasNoLaneOutOfBounds(read))
    return read.getMask();
  Location loc = read.getLoc();
  SmallVector<Value> lengths;
  for (AffineExpr result : read.getPermutationMap().getResults()) {
    unsigned dim = cast<AffineDimExpr>(result).getPosition();
    lengths.push_back(builder.createOrFold<arith::SubIOp>(
        loc, builder.createOrFold<tensor::DimOp>(loc, tensor, dim),
        read.getIndices()[dim]));
  }
  Value inside = vector::CreateMaskOp::create(
      builder, loc, read.getVectorType().clone(builder.getI1Type()), lengths);
  if (!read.getMask())
    return inside;
  return arith::AndIOp::create(builder, loc, inside, read.getMask());
}

/// Returns the loop that replaces `loop`.
static LoopLikeOpInterface hoist(RewriterBase &rewriter,
                                 LoopLikeOpInterface loop, unsigned position,
                                 SubsetPair pair, bool keepsPadding) {
  SubsetExtractionOpInterface extraction = pair.extraction;
  SubsetInsertionOpInterface insertion = pair.insertion;
  Value init = loop.getInits()[position], live, padding;
  rewriter.setInsertionPoint(loop);
  auto read = dyn_cast<vector::TransferReadOp>(*extraction);
  if (read && keepsPadding)
    live = buildLiveLanes(rewriter, read, init);
  if (live)
    padding = vector::BroadcastOp::create(rewriter, read.getLoc(),
                                          read.getType(), read.getPadding());

  loop = *loop.replaceWithAdditionalYields(
      rewriter, extraction.getResult(), /*replaceInitOperandUsesInLoop=*/true,
      [&](OpBuilder &builder, Location loc, ArrayRef<BlockArgument>) {
        Value next = insertion.getSourceOperand().get();
        if (live)
          next = arith::SelectOp::create(builder, loc, live, next, padding);
        return SmallVector<Value>{next};
      });
  rewriter.moveOpBefore(extraction, loop);
  rewriter.modifyOpInPlace(extraction,
                           [&] { extraction.getSourceOperand().set(init); });
  Value result = loop->getResult(position), whole = insertion->getResult(0);
  rewriter.moveOpAfter(insertion, loop);
  rewriter.replaceAllUsesWith(whole, insertion.getDestinationOperand().get());
  rewriter.replaceAllUsesWith(result, whole);
  rewriter.modifyOpInPlace(insertion, [&] {
    insertion.getSourceOperand().set(loop->getResults().back());
    insertion.getDestinationOperand().set(result);
  });
  return loop;
}

Outcome ops::HoistSubsetsOp::applyToOne(TransformRewriter &rewriter,
                                        LoopLikeOpInterface loop, ResultList &,
                                        Target &target) {
  if (!isa<scf::ForOp, affine::AffineForOp>(*loop))
    return Outcome::success();
  bool mayBeEmpty = target.checksMeaning() && !isKnownToIterate(loop);
  DenseSet<Operation *> unconditional = findUnconditionalOps(loop);
  // A slice that the loop comes to carry may have subsets of its own.
  for (unsigned position = 0; position < loop->getNumResults(); ++position) {
    for (SubsetPair pair : findPairs(loop, position)) {
      if (target.checksMeaning() && !unconditional.contains(pair.extraction) &&
          mayTrap(pair.extraction))
        continue;
      if (mayBeEmpty && (mayTrap(pair.extraction) || mayTrap(pair.insertion))) {
        if (!isa<scf::ForOp>(*loop))
          continue;
        guardLoop(rewriter, loop);
        mayBeEmpty = false;
      }
      loop = hoist(rewriter, loop, position, pair, target.checksMeaning());
    }
  }
  return Outcome::success();
}
