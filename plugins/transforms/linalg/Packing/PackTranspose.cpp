#include "Rewriting/Operands.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include "PackTranspose.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

void ops::PackTransposeOp::getEffects(EffectList &effects) {
  transform::consumesHandle(getTargetPackOrUnPackOpMutable(), effects);
  transform::consumesHandle(getTargetLinalgOpMutable(), effects);
  transform::onlyReadsHandle(getParamsMutable(), effects);
  transform::producesHandle(getOperation()->getOpResults(), effects);
  transform::modifiesPayload(effects);
}

/// The operand of `compute` that the target packs, or whose result it unpacks.
static Result<OpOperand *> findPackedOperand(Operation *compute,
                                             const Target &target) {
  if (auto pack = dyn_cast<linalg::PackOp>(target.getOp())) {
    if (!pack->hasOneUse() || *pack->user_begin() != compute ||
        !isa<LinalgOp>(compute))
      return target.refuse("expected a pack whose only use is the compute op, "
                           "a Linalg op");
    return &*pack->use_begin();
  }
  auto unpack = dyn_cast<linalg::UnPackOp>(target.getOp());
  if (!unpack)
    return target.refuse("expected a 'linalg.pack' or 'linalg.unpack', got '")
           << target.getOp()->getName() << "'";
  auto producer = unpack.getSource().getDefiningOp<LinalgOp>();
  if (!producer || producer.getOperation() != compute)
    return target.refuse("expected an unpack of a result of the compute op, a "
                         "Linalg op");
  OpOperand *init =
      producer.getTiedOpOperand(cast<OpResult>(unpack.getSource()));
  auto pack = init->get().getDefiningOp<linalg::PackOp>();
  if (!pack || !pack->hasOneUse() ||
      pack.getSourceRank() != unpack.getDestRank())
    return target.refuse("expected the init of the unpacked result to be a "
                         "pack from rank ")
           << unpack.getDestRank() << " with no other use";
  return init;
}

/// The list called `name`, which may be missing.
static Result<Target::Ints> readOrder(StringRef name, size_t size,
                                      const Target &target) {
  GRAFT_TRY(Target::Ints order,
            target.readNamedInts(name, IntRange::nonNegative()));
  if (!order.empty() && (order.size() != size || !isPermutationVector(order)))
    return target.refuse("expected " + name + " to be a permutation of ")
           << size << " dimensions, got [" << order << "]";
  return order;
}

/// The order of all the dimensions of a packed tensor.
static Target::Ints joinOrders(linalg::PackOp pack, ArrayRef<int64_t> outer,
                               ArrayRef<int64_t> inner) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(pack.getDestRank()));
  llvm::copy(outer, order.begin());
  for (auto [place, dim] : llvm::enumerate(inner))
    order[pack.getSourceRank() + place] = pack.getSourceRank() + dim;
  return order;
}

/// Puts a cast between `result` and all its uses but the source of `unpack`.
/// Null if there are none.
static tensor::CastOp divertOtherUses(RewriterBase &rewriter, OpResult result,
                                      linalg::UnPackOp unpack) {
  auto isOther = [&](OpOperand &use) {
    return !unpack || &use != &unpack.getSourceMutable();
  };
  if (llvm::none_of(result.getUses(), isOther))
    return nullptr;
  rewriter.setInsertionPointAfterValue(result);
  auto diversion = tensor::CastOp::create(rewriter, result.getLoc(),
                                          result.getType(), result);
  rewriter.replaceUsesWithIf(result, diversion, [&](OpOperand &use) {
    return use.getOwner() != diversion && isOther(use);
  });
  return diversion;
}

/// Gives the users of `diversion`, whose source now has its dimensions in
/// `order`, the layout and the type that they had.
static void restoreLayout(RewriterBase &rewriter, tensor::CastOp diversion,
                          ArrayRef<int64_t> order) {
  rewriter.setInsertionPoint(diversion);
  Location loc = diversion.getLoc();
  Value value = diversion.getSource();
  if (!isIdentityPermutation(order))
    value =
        createTransposed(rewriter, loc, value, invertPermutationVector(order));
  rewriter.replaceOp(diversion,
                     castTensor(rewriter, loc, value, diversion.getType()));
}

Outcome ops::PackTransposeOp::applyToOne(TransformRewriter &rewriter,
                                         Operation *op, ResultList &results,
                                         Target &target) {
  Step &step = target.getStep();
  ArrayRef<transform::MappedValue> computeOps =
      step.getMapped(getTargetLinalgOp());
  if (computeOps.size() != step.getNumTargets())
    return target.refuse("expected one compute op for each of the ")
           << step.getNumTargets() << " targets, got " << computeOps.size();
  GRAFT_TRY(OpOperand * operand,
            findPackedOperand(cast<Operation *>(computeOps[target.getIndex()]),
                              target));
  auto compute = cast<LinalgOp>(operand->getOwner());
  auto pack = operand->get().getDefiningOp<linalg::PackOp>();
  auto unpack = dyn_cast<linalg::UnPackOp>(op);
  GRAFT_TRY(Target::Ints outer,
            readOrder("outer_perm", pack.getSourceRank(), target));
  GRAFT_TRY(Target::Ints inner,
            readOrder("inner_perm", pack.getInnerDimsPos().size(), target));
  Target::Ints order = joinOrders(pack, outer, inner);

  tensor::CastOp diversion;
  if (compute.isDpsInit(operand))
    diversion =
        divertOtherUses(rewriter, compute.getTiedOpResult(operand), unpack);
  FailureOr<linalg::PackTransposeResult> transposed =
      linalg::packTranspose(rewriter, pack, compute, unpack, outer, inner);
  if (failed(transposed))
    return target.fail("MLIR did not transpose the pack");
  if (diversion)
    restoreLayout(rewriter, diversion, order);

  results.push_back(transposed->transposedLinalgOp);
  results.push_back(transposed->transposedPackOp);
  results.push_back(unpack ? transposed->transposedUnPackOp
                           : ResultList::Entry());
  return Outcome::success();
}
