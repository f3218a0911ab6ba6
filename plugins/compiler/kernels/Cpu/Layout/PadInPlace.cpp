// A pad without its copy.

#include "Cpu/Layout/Permute.h"
#include "graft/Analysis/Classify.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using linalg::GenericOp;

namespace {

struct Pad {
  GenericOp op;
  memref::AllocOp source, result;
  Value value;
  SmallVector<int64_t> lows;
};

} // namespace

/// How much `index` is less than that of `loop`, if that is a known number.
static std::optional<int64_t> getLow(Value index, AffineExpr loop) {
  std::optional<int64_t> low = 0;
  if (auto difference = index.getDefiningOp<arith::SubIOp>()) {
    low = getConstantIntValue(difference.getRhs());
    index = difference.getLhs();
  }
  auto plain = index.getDefiningOp<linalg::IndexOp>();
  if (!plain || plain.getDim() != cast<AffineDimExpr>(loop).getPosition())
    return std::nullopt;
  return low;
}

/// Whether `condition` only asks whether some indices of `load` are in its
/// buffer. It sets those in `checked`.
static bool readChecks(Value condition, memref::LoadOp load,
                       llvm::SmallBitVector &checked) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return both->hasOneUse() && readChecks(both.getLhs(), load, checked) &&
           readChecks(both.getRhs(), load, checked);
  auto less = condition.getDefiningOp<arith::CmpIOp>();
  if (!less || less.getPredicate() != arith::CmpIPredicate::ult)
    return false;
  for (auto [dim, index] : llvm::enumerate(load.getIndices())) {
    if (index == less.getLhs() && getConstantIntValue(less.getRhs()) ==
                                      load.getMemRefType().getDimSize(dim)) {
      checked.set(dim);
      return true;
    }
  }
  return false;
}

static memref::AllocOp findTemporary(Value buffer, Operation *user) {
  auto alloc = buffer.getDefiningOp<memref::AllocOp>();
  return alloc && alloc->getNumOperands() == 0 &&
                 alloc.getType().getLayout().isIdentity() &&
                 alloc->getBlock() == user->getBlock()
             ? alloc
             : nullptr;
}

static std::optional<Pad> matchPad(GenericOp op) {
  if (op->getNumOperands() != 1 || op.getNumDpsInits() != 1 ||
      op.getNumLoops() == 0)
    return std::nullopt;
  AffineMap map = op.getIndexingMapsArray().front();
  auto branch =
      op.getBody()->getTerminator()->getOperand(0).getDefiningOp<scf::IfOp>();
  if (!map.isPermutation() || !branch || branch.getNumResults() != 1 ||
      branch->getParentOp() != op || !getReadsOfBody(op))
    return std::nullopt;
  auto load = branch.thenYield().getOperand(0).getDefiningOp<memref::LoadOp>();
  if (!load || load.getIndices().size() != map.getNumResults())
    return std::nullopt;
  Pad pad = {op,
             findTemporary(load.getMemRef(), op),
             findTemporary(op->getOperand(0), op),
             branch.elseYield().getOperand(0),
             {}};
  llvm::SmallBitVector checked(map.getNumResults());
  if (!pad.source || !pad.result || pad.source == pad.result ||
      !op->isProperAncestor(load) ||
      pad.source.getType().getMemorySpace() !=
          pad.result.getType().getMemorySpace() ||
      op.getRegion().isAncestor(pad.value.getParentRegion()) ||
      !readChecks(branch.getCondition(), load, checked))
    return std::nullopt;
  for (auto [dim, index] : llvm::enumerate(load.getIndices())) {
    int64_t inner = pad.source.getType().getDimSize(dim),
            outer = pad.result.getType().getDimSize(dim);
    std::optional<int64_t> low = outer == 1 && getConstantIntValue(index) == 0
                                     ? 0
                                     : getLow(index, map.getResult(dim));
    bool isLast = dim + 1 == map.getNumResults();
    if (!low || *low < 0 || *low > outer - inner || inner == 0 ||
        (inner != outer && (!checked[dim] || isLast)))
      return std::nullopt;
    pad.lows.push_back(*low);
  }
  return pad;
}

static bool isRead(OpOperand &use) {
  auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
  if (isa<memref::ExpandShapeOp, memref::CollapseShapeOp, memref::SubViewOp>(
          use.getOwner()))
    return llvm::all_of(use.getOwner()->getUses(), isRead);
  return op ? op.isDpsInput(&use)
            : isa<memref::LoadOp, memref::DimOp>(use.getOwner());
}

/// Whether the two buffers can be one: the result is unused before the pad, and
/// after it neither changes while the other is read.
static bool canShare(Pad &pad) {
  auto getPlace = [&](OpOperand &use) {
    return pad.op->getBlock()->findAncestorOpInBlock(*use.getOwner());
  };
  bool isSourceNeeded = false;
  for (OpOperand &use : pad.source->getUses()) {
    if (!getPlace(use) ||
        !isa<linalg::LinalgOp, memref::LoadOp, memref::DimOp>(use.getOwner()))
      return false;
    bool isLater = pad.op->isBeforeInBlock(getPlace(use));
    if (isLater && !isRead(use))
      return false;
    isSourceNeeded |= isLater;
  }
  return llvm::all_of(pad.result->getUses(), [&](OpOperand &use) {
    return use.getOwner() == pad.op ||
           (getPlace(use) && pad.op->isBeforeInBlock(getPlace(use)) &&
            (!isSourceNeeded || isRead(use)));
  });
}

static void fillBorder(RewriterBase &rewriter, Pad &pad) {
  ArrayRef<int64_t> inner = pad.source.getType().getShape(),
                    outer = pad.result.getType().getShape();
  SmallVector<int64_t> offsets(outer.size()), sizes(outer),
      strides(outer.size(), 1);
  for (auto [dim, low] : llvm::enumerate(pad.lows)) {
    auto fill = [&](int64_t offset, int64_t size, int64_t stride) {
      if (size == 0)
        return;
      std::tie(offsets[dim], sizes[dim], strides[dim]) =
          std::tuple(offset, size, stride);
      Value part = memref::SubViewOp::create(
          rewriter, pad.op.getLoc(), pad.result, offsets, sizes, strides);
      linalg::FillOp::create(rewriter, pad.op.getLoc(), pad.value, part);
    };
    int64_t end = low + inner[dim], high = outer[dim] - end;
    if (low == 1 && high == 1) {
      fill(0, 2, end);
    } else {
      fill(0, low, 1);
      fill(end, high, 1);
    }
    std::tie(offsets[dim], sizes[dim], strides[dim]) =
        std::tuple(low, inner[dim], 1);
  }
}

void cpu::padInPlace(RewriterBase &rewriter, Operation *function) {
  function->walk([&](GenericOp op) {
    std::optional<Pad> pad = matchPad(op);
    if (!pad || !canShare(*pad))
      return;
    rewriter.setInsertionPoint(op);
    fillBorder(rewriter, *pad);
    rewriter.eraseOp(op);
    rewriter.moveOpBefore(pad->result, pad->source);
    rewriter.setInsertionPoint(pad->source);
    ArrayRef<int64_t> shape = pad->source.getType().getShape();
    rewriter.replaceOpWithNewOp<memref::SubViewOp>(
        pad->source, pad->result, pad->lows, shape,
        SmallVector<int64_t>(shape.size(), 1));
  });
}
