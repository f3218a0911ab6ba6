#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Affine/ViewLikeInterfaceUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "Forwarding.ops.inc"

using namespace mlir;
using namespace graft;

/// Whether `op` views the first elements of its source, at a static size.
static bool isLeadingView(Operation *op) {
  auto view = dyn_cast<memref::SubViewOp>(op);
  return view && view.getType().hasStaticShape() && view.hasZeroOffset() &&
         view.hasUnitStride() &&
         view.getType().getRank() == view.getSourceType().getRank();
}

/// Whether `op` is a write that can drop its part outside `shape`.
static bool canClip(Operation *op, ArrayRef<int64_t> shape) {
  auto write = dyn_cast<vector::TransferWriteOp>(op);
  return write && llvm::all_of(llvm::seq(shape.size()), [&](size_t dim) {
           return shape[dim] == write.getShapedType().getDimSize(dim) ||
                  write.getPermutationMap().isFunctionOfDim(dim);
         });
}

static void clip(RewriterBase &rewriter, vector::TransferWriteOp write,
                 ArrayRef<int64_t> shape) {
  SmallVector<bool> inBounds = write.getInBoundsValues();
  for (size_t i : llvm::seq(inBounds.size())) {
    unsigned dim = write.getPermutationMap().getDimPosition(i);
    inBounds[i] &= shape[dim] == write.getShapedType().getDimSize(dim);
  }
  rewriter.modifyOpInPlace(write, [&] {
    write.setInBoundsAttr(rewriter.getBoolArrayAttr(inBounds));
  });
}

Outcome ops::TrimAllocOp::applyToOne(TransformRewriter &rewriter,
                                     memref::AllocOp alloc, ResultList &results,
                                     Target &target) {
  SmallVector<Operation *> users(alloc->getUsers());
  auto *found = llvm::find_if(users, isLeadingView);
  if (found == users.end()) {
    results.push_back(alloc);
    return Outcome::success();
  }
  ArrayRef<int64_t> shape =
      cast<memref::SubViewOp>(*found).getType().getShape();

  auto refuse = [&](StringRef expected, Operation *user) -> Outcome {
    return target.refuse("expected " + expected + ", got '")
           << user->getName() << "'";
  };
  for (Operation *user : users) {
    if (isa<memref::DeallocOp>(user) || canClip(user, shape))
      continue;
    if (!isLeadingView(user) ||
        cast<memref::SubViewOp>(user).getType().getShape() != shape)
      return refuse("only writes that can be clipped beside the view", user);
    for (Operation *reader : user->getUsers())
      if (!isa<VectorTransferOpInterface, memref::CopyOp>(reader))
        return refuse("only transfers and copies to use the view", reader);
  }

  auto trimmed = memref::AllocOp::create(
      rewriter, alloc.getLoc(),
      MemRefType::Builder(alloc.getType()).setShape(shape).setLayout({}),
      alloc.getAlignmentAttr());
  for (Operation *user : users) {
    if (auto write = dyn_cast<vector::TransferWriteOp>(user))
      clip(rewriter, write, shape);
    else if (isLeadingView(user))
      rewriter.replaceOp(user, trimmed);
  }
  rewriter.replaceOp(alloc, trimmed);
  results.push_back(trimmed);
  return Outcome::success();
}

/// Whether the user of `use` keeps no hold on the buffer, and leaves it as
/// `copy` found it.
static bool endsBefore(OpOperand &use, memref::CopyOp copy) {
  Operation *user = use.getOwner();
  if (isa<memref::DeallocOp>(user))
    return true;
  bool reads = hasEffect<MemoryEffects::Read>(user, use.get());
  bool writes = hasEffect<MemoryEffects::Write>(user, use.get());
  if ((!reads && !writes) ||
      llvm::any_of(user->getResultTypes(), llvm::IsaPred<BaseMemRefType>))
    return false;
  Operation *ancestor = copy->getBlock()->findAncestorOpInBlock(*user);
  return !writes || (ancestor && ancestor->isBeforeInBlock(copy));
}

Outcome ops::ElideCopyOp::checkOne(memref::CopyOp copy, Target &target) {
  auto alloc = copy.getSource().getDefiningOp<memref::AllocOp>();
  if (!alloc || alloc->getBlock() != copy->getBlock())
    return target.refuse(
        "expected a copy of a buffer that the same block allocates");
  auto argument = dyn_cast<BlockArgument>(copy.getTarget());
  if (!argument || argument.getOwner() != copy->getBlock() ||
      !argument.getOwner()->isEntryBlock() ||
      !isa<FunctionOpInterface>(copy->getParentOp()) || !argument.hasOneUse() ||
      argument.getType() != alloc.getType())
    return target.refuse(
               "expected a copy to an otherwise unused argument of type ")
           << alloc.getType();
  for (OpOperand &use : alloc->getUses())
    if (!endsBefore(use, copy))
      return target.refuse(
                 "expected the source to be only read after the copy, "
                 "and never viewed or passed on, got '")
             << use.getOwner()->getName() << "'";
  for (Operation *user : alloc->getUsers())
    if (user->getAttrOfType<IntegerAttr>("alignment"))
      return target.refuse("expected accesses that rely on no alignment, got '")
             << user->getName() << "'";
  if (target.checksMeaning() && copy->getParentOp()->hasAttr(mayAliasAttrName))
    return target.refuse("expected an argument that overlaps no other buffer, "
                         "got one of a function with graft.may_alias");
  return Outcome::success();
}

Outcome ops::ElideCopyOp::applyToOne(TransformRewriter &rewriter,
                                     memref::CopyOp copy, ResultList &,
                                     Target &) {
  Operation *alloc = copy.getSource().getDefiningOp();
  Value argument = copy.getTarget();
  rewriter.eraseOp(copy);
  for (Operation *user : llvm::to_vector(alloc->getUsers()))
    if (isa<memref::DeallocOp>(user))
      rewriter.eraseOp(user);
  rewriter.replaceOp(alloc, argument);
  return Outcome::success();
}

Outcome ops::FoldSubviewsOp::applyToOne(TransformRewriter &rewriter,
                                        VectorTransferOpInterface transfer,
                                        ResultList &, Target &) {
  // Nothing else may be put into a vector.mask.
  if (isa<vector::MaskOp>(transfer->getParentOp()))
    rewriter.setInsertionPoint(transfer->getParentOp());
  while (auto view = transfer.getBase().getDefiningOp<memref::SubViewOp>()) {
    if (transfer.hasOutOfBoundsDim() || !view.hasUnitStride() ||
        view.getType().getRank() != view.getSourceType().getRank())
      break;
    SmallVector<Value> operands;
    affine::resolveIndicesIntoOpWithOffsetsAndStrides(
        rewriter, transfer.getLoc(), view.getMixedOffsets(),
        view.getMixedStrides(), view.getDroppedDims(), transfer.getIndices(),
        operands);
    operands.insert(operands.begin(), view.getSource());
    // A write has its vector first; then come the buffer and its indices.
    unsigned first = isa<vector::TransferWriteOp>(*transfer);
    rewriter.modifyOpInPlace(transfer, [&] {
      transfer->setOperands(first, operands.size(), operands);
    });
  }
  return Outcome::success();
}
