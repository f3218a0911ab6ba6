#include "BufferPlacement.h"
#include "Normalize.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#include "AssignBuffers.ops.inc"

using namespace mlir;
using namespace graft;
using bufferization::MaterializeInDestinationOp;
using linalg::LinalgOp;
using Sizes = SmallVector<OpFoldResult>;

namespace {

/// Each `assign` emits its op on buffers, or returns false to leave it.
class Assigner : BufferPlacement {
public:
  Assigner(RewriterBase &rewriter, Block &block, ModuleOp module)
      : BufferPlacement(rewriter, block), block(block), module(module) {}

  void run();

private:
  bool assign(bufferization::ToTensorOp op);
  bool assign(arith::ConstantOp op);
  bool assign(LinalgOp op);
  bool assign(tensor::ConcatOp op);
  bool assign(tensor::InsertSliceOp op);
  bool assign(tensor::InsertOp op);
  bool assign(tensor::ExtractOp op);
  bool assign(tensor::DimOp op);
  bool assign(tensor::ExtractSliceOp op);
  bool assign(tensor::ExpandShapeOp op);
  bool assign(tensor::CollapseShapeOp op);
  bool assign(tensor::CastOp op);
  bool assign(MaterializeInDestinationOp op);

  Block &block;
  ModuleOp module;
  std::optional<SymbolTable> symbols;
  DenseMap<Attribute, memref::GlobalOp> globals;
};

} // namespace

bool Assigner::assign(bufferization::ToTensorOp op) {
  if (!op.getWritable() && isa<MemRefType>(op.getBuffer().getType()))
    buffers[op] = op.getBuffer();
  return false;
}

bool Assigner::assign(arith::ConstantOp op) {
  if (!isa<TensorType>(op.getType()))
    return false;
  memref::GlobalOp &global = globals[op.getValue()];
  if (!global) {
    OpBuilder detached(op.getContext());
    global = memref::GlobalOp::create(
        detached, loc, "__constant_" + std::to_string(globals.size() - 1),
        detached.getStringAttr("private"), getDenseType(op), op.getValue(),
        /*constant=*/true, detached.getI64IntegerAttr(bufferAlignment));
    if (!symbols)
      symbols.emplace(module);
    symbols->insert(global, block.getParentOp()->getIterator());
  }
  buffers[op] = memref::GetGlobalOp::create(rewriter, loc, global.getType(),
                                            global.getName());
  return true;
}

bool Assigner::assign(LinalgOp op) {
  if (!isAssignableStructured(op))
    return false;
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    if (op.isDpsInit(&operand))
      value = update(operand, op.getTiedOpResult(&operand),
                     isElementUsed(&operand) || !isElementwiseWrite(op));
    else if (isa<TensorType>(value.getType()))
      value = getBuffer(value);
    operands.push_back(value);
  }
  op.getBlock()->walk([&](Operation *inner) {
    if (!isa<tensor::ExtractOp, tensor::DimOp>(inner) || !hasBuffers(inner))
      return;
    rewriter.setInsertionPoint(op);
    Value buffer = getBuffer(inner->getOperand(0));
    rewriter.setInsertionPoint(inner);
    if (auto extract = dyn_cast<tensor::ExtractOp>(inner))
      rewriter.replaceOpWithNewOp<memref::LoadOp>(inner, buffer,
                                                  extract.getIndices());
    else
      rewriter.replaceOpWithNewOp<memref::DimOp>(inner, buffer,
                                                 inner->getOperand(1));
  });
  rewriter.setInsertionPoint(op);
  cloneWithoutRegions(rewriter, op, TypeRange(), operands)
      ->getRegion(0)
      .takeBody(op->getRegion(0));
  return true;
}

bool Assigner::assign(tensor::ConcatOp op) {
  int64_t dim = op.getDim();
  AffineExpr sum = rewriter.getAffineDimExpr(0) + rewriter.getAffineDimExpr(1);
  Sizes offsets = {rewriter.getIndexAttr(0)};
  for (Value piece : op.getInputs())
    offsets.push_back(affine::makeComposedFoldedAffineApply(
        rewriter, loc, sum, {offsets.back(), getSizes(piece)[dim]}));
  Sizes sizes = getSizes(op.getInputs().front());
  sizes[dim] = offsets.back();
  Value whole = getDestination(op, sizes);
  for (auto [piece, offset] : llvm::zip(op->getOpOperands(), offsets)) {
    if (placed.contains(&piece))
      continue;
    Value part =
        getPart(whole, dim, offset, piece.get(), getSizes(piece.get()));
    linalg::CopyOp::create(rewriter, loc, getBuffer(piece.get()), part);
  }
  buffers[op] = whole;
  owned.insert(op);
  return true;
}

/// The part of `buffer` that `slice` names, in the shape of `part`.
static Value createSubView(OpBuilder &builder, Value buffer,
                           OffsetSizeAndStrideOpInterface slice,
                           RankedTensorType part) {
  Sizes offsets = slice.getMixedOffsets(), sizes = slice.getMixedSizes(),
        strides = slice.getMixedStrides();
  MemRefType type = memref::SubViewOp::inferRankReducedResultType(
      part.getShape(), cast<MemRefType>(buffer.getType()), offsets, sizes,
      strides);
  return memref::SubViewOp::create(builder, slice.getLoc(), type, buffer,
                                   offsets, sizes, strides);
}

bool Assigner::assign(tensor::InsertSliceOp op) {
  Value whole = update(op.getDestMutable(), op, /*keepsContents=*/true);
  Value part = createSubView(rewriter, whole, op, op.getSourceType());
  linalg::CopyOp::create(rewriter, loc, getBuffer(op.getSource()), part);
  return true;
}

bool Assigner::assign(tensor::InsertOp op) {
  Value whole = update(op.getDestMutable(), op, /*keepsContents=*/true);
  memref::StoreOp::create(rewriter, loc, op.getScalar(), whole,
                          op.getIndices());
  return true;
}

bool Assigner::assign(tensor::ExtractOp op) {
  Value buffer = buffers.lookup(op.getTensor());
  if (buffer)
    rewriter.replaceAllUsesWith(
        op, memref::LoadOp::create(rewriter, loc, buffer, op.getIndices()));
  return buffer != nullptr;
}

bool Assigner::assign(tensor::DimOp op) {
  Value buffer = buffers.lookup(op.getSource());
  if (buffer)
    rewriter.replaceAllUsesWith(
        op, rewriter.createOrFold<memref::DimOp>(loc, buffer, op.getIndex()));
  return buffer != nullptr;
}

bool Assigner::assign(tensor::ExtractSliceOp op) {
  return setView(op, [&](Value buffer) {
    return createSubView(rewriter, buffer, op, op.getType());
  });
}

bool Assigner::assign(tensor::ExpandShapeOp op) {
  return setView(op, [&](Value buffer) -> Value {
    return memref::ExpandShapeOp::create(
        rewriter, loc, op.getResultType().getShape(), buffer,
        op.getReassociationIndices(), op.getMixedOutputShape());
  });
}

bool Assigner::assign(tensor::CollapseShapeOp op) {
  return setView(op, [&](Value buffer) -> Value {
    auto type = cast<MemRefType>(buffer.getType());
    if (!type.getLayout().isIdentity() &&
        (op.getResultType().getRank() == 0 ||
         !memref::CollapseShapeOp::isGuaranteedCollapsible(
             type, op.getReassociationIndices())))
      buffer = copyToDense(buffer);
    return memref::CollapseShapeOp::create(rewriter, loc, buffer,
                                           op.getReassociationIndices());
  });
}

bool Assigner::assign(tensor::CastOp op) {
  return setView(op, [&](Value buffer) -> Value {
    MemRefType type = MemRefType::Builder(cast<MemRefType>(buffer.getType()))
                          .setShape(getDenseType(op).getShape());
    return rewriter.createOrFold<memref::CastOp>(loc, type, buffer);
  });
}

bool Assigner::assign(MaterializeInDestinationOp op) {
  if (!isa<MemRefType>(op.getDest().getType()) ||
      !buffers.contains(op.getSource()))
    return false;
  if (!placed.contains(&op.getSourceMutable()))
    linalg::CopyOp::create(rewriter, loc, buffers.at(op.getSource()),
                           op.getDest());
  return true;
}

void Assigner::run() {
  SmallVector<Operation *> assigned;
  DenseSet<Value> writable;
  for (Operation &op : block) {
    loc = op.getLoc();
    rewriter.setInsertionPoint(&op);
    if (!hasBuffers(&op) ||
        !llvm::TypeSwitch<Operation *, bool>(&op)
             .Case<bufferization::ToTensorOp, arith::ConstantOp, LinalgOp,
                   tensor::ConcatOp, tensor::InsertSliceOp, tensor::InsertOp,
                   tensor::ExtractOp, tensor::DimOp, tensor::ExtractSliceOp,
                   tensor::ExpandShapeOp, tensor::CollapseShapeOp,
                   tensor::CastOp, MaterializeInDestinationOp>(
                 [&](auto known) { return assign(known); })
             .Default(false))
      continue;
    assigned.push_back(&op);
    for (Value result : op.getResults())
      if (owned.contains(result) && result.hasOneUse())
        writable.insert(result);
  }
  for (Operation *op : llvm::reverse(assigned)) {
    rewriter.setInsertionPoint(op);
    for (Value result : op->getResults())
      if (!result.use_empty())
        rewriter.replaceAllUsesWith(
            result,
            bufferization::ToTensorOp::create(
                rewriter, op->getLoc(), result.getType(), buffers.at(result),
                /*restrict=*/true, writable.contains(result)));
    rewriter.eraseOp(op);
  }
  eraseDeadOps(rewriter, block);
}

Outcome ops::AssignBuffersOp::applyToOne(TransformRewriter &rewriter,
                                         func::FuncOp function,
                                         ResultList &results, Target &target) {
  auto module = dyn_cast_if_present<ModuleOp>(function->getParentOp());
  if (!module)
    return target.refuse("expected a function in a module");
  if (function.getBody().hasOneBlock())
    Assigner(rewriter, function.front(), module).run();
  results.push_back(function);
  return Outcome::success();
}
