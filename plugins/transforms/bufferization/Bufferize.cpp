#include "Bufferize.h"

#include "HiddenAliases.h"
#include "LoopResults.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Bufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::bufferization;

/// Calls `visit` on the ops that bufferizing `root` changes. It may erase them.
/// With function boundaries, a nested module is a target of its own.
static void walkBufferized(Operation *root, const BufferizationOptions &options,
                           function_ref<void(Operation *)> visit) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (options.bufferizeFunctionBoundaries && op->getParentOp() == root &&
        op->hasTrait<OpTrait::SymbolTable>())
      return WalkResult::skip();
    if (!isa<vector::YieldOp>(op))
      ops.push_back(op);
    return WalkResult::advance();
  });
  llvm::for_each(ops, visit);
}

/// Replaces a mask that holds no op, and yields a tensor, with what it yields.
static void foldEmptyMask(RewriterBase &rewriter, vector::MaskOp mask) {
  if (!mask.isEmpty() ||
      llvm::none_of(mask.getResultTypes(), llvm::IsaPred<TensorType>))
    return;
  SmallVector<Value> values(mask.getMaskBlock()->back().getOperands());
  rewriter.setInsertionPoint(mask);
  if (Value passthru = mask.getPassthru())
    values[0] = arith::SelectOp::create(rewriter, mask.getLoc(), mask.getMask(),
                                        values[0], passthru);
  rewriter.replaceOp(mask, values);
}

static bool overwritesAll(linalg::LinalgOp op, OpOperand &init) {
  if (llvm::is_contained(op.getStaticLoopRanges(), 0))
    return llvm::is_contained(op.getShape(&init), 0);
  SmallVector<AffineExpr> seen;
  for (auto [index, size] : llvm::zip(
           op.getMatchingIndexingMap(&init).getResults(), op.getShape(&init))) {
    if (size != 1 &&
        (!isa<AffineDimExpr>(index) || llvm::is_contained(seen, index)))
      return false;
    seen.push_back(index);
  }
  // A loop that is empty at run time must empty the init too.
  for (auto [loop, size] : llvm::enumerate(op.getStaticLoopRanges()))
    if (ShapedType::isDynamic(size) &&
        !llvm::is_contained(seen, getAffineDimExpr(loop, op.getContext())))
      return false;
  return true;
}

/// Supposes that `write` starts at the origin.
static bool overwritesAll(vector::TransferWriteOp write) {
  if (write.getMask())
    return false;
  SmallVector<int64_t> written(write.getShapedType().getRank(), 1);
  for (auto [index, size] : llvm::zip(write.getPermutationMap().getResults(),
                                      write.getVectorType().getShape()))
    written[cast<AffineDimExpr>(index).getPosition()] = size;
  return llvm::all_of_zip(written, write.getShapedType().getShape(),
                          std::greater_equal<>());
}

namespace {

/// The analysis takes some ops to overwrite an init that they fill only in
/// part, and lets its elements go. It also misses that a store to a global
/// reads its value. While this object lives, it sees those as read.
class HiddenReads {
public:
  HiddenReads(RewriterBase &rewriter, Operation *root,
              const BufferizationOptions &options)
      : rewriter(rewriter) {
    walkBufferized(root, options, [&](Operation *op) {
      if (auto structured = dyn_cast<linalg::LinalgOp>(op))
        expose(structured);
      else if (auto write = dyn_cast<vector::TransferWriteOp>(op))
        expose(write);
      else if (auto store = dyn_cast<ml_program::GlobalStoreOp>(op))
        expose(store);
    });
  }

  ~HiddenReads() {
    for (Operation *marker : markers) {
      rewriter.replaceAllUsesWith(marker->getResult(0), marker->getOperand(0));
      rewriter.eraseOp(marker);
    }
  }

private:
  /// An opaque copy of `value`.
  Value mark(Value value) {
    markers.push_back(UnrealizedConversionCastOp::create(
        rewriter, value.getLoc(), value.getType(), value));
    return markers.back()->getResult(0);
  }

  /// An init counts as read if the body uses its element.
  void expose(linalg::LinalgOp op) {
    if (!op.hasPureTensorSemantics())
      return;
    for (OpOperand &init : op.getDpsInitsMutable()) {
      if (graft::isElementUsed(&init) || overwritesAll(op, init))
        continue;
      rewriter.setInsertionPointToStart(op.getBlock());
      mark(op.getMatchingBlockArgument(&init));
    }
  }

  /// A destination counts as read unless the offsets are known to be zero.
  void expose(vector::TransferWriteOp write) {
    if (!write.getResult() || write.isMasked() || write.getIndices().empty() ||
        overwritesAll(write))
      return;
    rewriter.setInsertionPoint(write);
    Value offset = mark(write.getIndices().front());
    rewriter.modifyOpInPlace(write,
                             [&] { write.getIndicesMutable()[0].set(offset); });
  }

  void expose(ml_program::GlobalStoreOp store) {
    auto type = dyn_cast<RankedTensorType>(store.getValue().getType());
    if (!type)
      return;
    rewriter.setInsertionPoint(store);
    markers.push_back(AllocTensorOp::create(rewriter, store.getLoc(), type,
                                            ValueRange(), store.getValue()));
  }

  RewriterBase &rewriter;
  SmallVector<Operation *> markers;
};

} // namespace

/// Makes the copies that the op in `mask` needs, in front of the mask, whose
/// region has room for one op only.
static void copyOutsideMask(RewriterBase &rewriter, vector::MaskOp mask,
                            OneShotAnalysisState &analysis) {
  Operation *masked = mask.getMaskableOp();
  if (!masked)
    return;
  rewriter.setInsertionPoint(mask);
  for (OpOperand &operand : masked->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type || analysis.isInPlace(operand))
      continue;
    Value copy = AllocTensorOp::create(rewriter, mask.getLoc(), type,
                                       ValueRange(), operand.get());
    rewriter.modifyOpInPlace(masked, [&] { operand.set(copy); });
    analysis.createAliasInfoEntry(copy);
    analysis.bufferizeInPlace(operand);
    for (OpOperand &source : copy.getDefiningOp()->getOpOperands())
      analysis.bufferizeInPlace(source);
  }
}

/// Decides which tensors need a copy, and makes the copies.
static LogicalResult separateTensors(RewriterBase &rewriter, Operation *root,
                                     const OneShotBufferizationOptions &options,
                                     const BufferizationState &state) {
  HiddenReads hiddenReads(rewriter, root, options);
  graft::HiddenAliases hiddenAliases(rewriter, root);
  std::optional<OneShotAnalysisState> analysis;
  do {
    hiddenAliases.tell(analysis.emplace(root, options));
    if (failed(options.bufferizeFunctionBoundaries
                   ? analyzeModuleOp(root, *analysis)
                   : analyzeOp(root, *analysis)))
      return failure();
    if (options.testAnalysisOnly)
      return success();
  } while (hiddenAliases.learn(*analysis));

  // insertTensorCopies passes over the symbol tables that are nested in one.
  SmallVector<Operation *> scopes = {root};
  walkBufferized(root, options, [&](Operation *op) {
    if (auto mask = dyn_cast<vector::MaskOp>(op))
      copyOutsideMask(rewriter, mask, *analysis);
    // It counts as writing its value, and would be given a blank buffer.
    else if (auto store = dyn_cast<ml_program::GlobalStoreOp>(op);
             store && isa<TensorType>(store.getValue().getType()))
      analysis->bufferizeInPlace(store.getValueMutable());
    else if (op != root && op->hasTrait<OpTrait::SymbolTable>())
      scopes.push_back(op);
  });
  return success(llvm::all_of(scopes, [&](Operation *scope) {
    return succeeded(insertTensorCopies(scope, *analysis, state));
  }));
}

LogicalResult graft::bufferize(RewriterBase &rewriter, Operation *root,
                               const OneShotBufferizationOptions &options) {
  walkBufferized(root, options, [&](Operation *op) {
    if (auto mask = dyn_cast<vector::MaskOp>(op))
      return foldEmptyMask(rewriter, mask);
    if (options.testAnalysisOnly)
      return;
    // Without that option, a loop must yield its own arguments' buffers.
    if (auto loop = dyn_cast<scf::WhileOp>(op);
        loop && options.allowReturnAllocsFromLoops)
      separateYieldedTensors(rewriter, loop);
    else if (auto threads = dyn_cast<scf::ForallOp>(op))
      separateInsertedTensors(rewriter, threads, options);
    else
      exposeInitRead(rewriter, op);
  });
  BufferizationState state;
  if (failed(separateTensors(rewriter, root, options, state)))
    return failure();
  if (options.testAnalysisOnly)
    return success();
  return options.bufferizeFunctionBoundaries
             ? bufferizeModuleOp(root, options, state)
             : bufferizeOp(root, options, state);
}
