#include "Lifetimes.h"
#include "Normalize.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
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

constexpr int64_t bufferAlignment = 64;

static bool hasNoBuffer(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return isa<TensorType>(type) &&
         (!tensor || tensor.getEncoding() ||
          !BaseMemRefType::isValidElementType(tensor.getElementType()));
}

static bool hasBuffers(Operation *op) {
  return llvm::none_of(op->getOperandTypes(), hasNoBuffer) &&
         llvm::none_of(op->getResultTypes(), hasNoBuffer);
}

static MemRefType getDenseType(Value shaped) {
  auto type = cast<ShapedType>(shaped.getType());
  return MemRefType::get(type.getShape(), type.getElementType());
}

namespace {

/// Each `assign` emits its op on buffers, or returns false to leave it.
class Assigner {
public:
  Assigner(RewriterBase &rewriter, Block &block, ModuleOp module)
      : rewriter(rewriter), block(block), module(module), lifetimes(block) {}

  void run();

private:
  Value getBuffer(Value tensor);
  Sizes getSizes(Value tensor);
  Value allocate(MemRefType type, ArrayRef<OpFoldResult> sizes);
  Value copyToDense(Value buffer);
  Value getDestination(Value tensor, ArrayRef<OpFoldResult> sizes,
                       bool mustBeDense = false);
  Value findDestination(OpOperand &use, ArrayRef<OpFoldResult> sizes,
                        bool mustBeDense);
  Value getPart(Value whole, int64_t dim, OpFoldResult offset, Value piece,
                ArrayRef<OpFoldResult> sizes);
  Value update(OpOperand &init, Value result, bool keepsContents);
  bool setView(Operation *op, function_ref<Value(Value)> view);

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

  RewriterBase &rewriter;
  Block &block;
  ModuleOp module;
  Lifetimes lifetimes;
  Location loc = module.getLoc();
  DenseMap<Value, Value> buffers;
  /// The tensors that share their buffers with none that is still needed.
  DenseSet<Value> owned;
  /// Buffers that were chosen ahead of their tensors' ops, and the uses whose
  /// tensors therefore lie in place already.
  DenseMap<Value, Value> destinations;
  DenseSet<OpOperand *> placed;
  std::optional<SymbolTable> symbols;
  DenseMap<Attribute, memref::GlobalOp> globals;
};

} // namespace

/// The buffer of a tensor of another op is only good for the next op, since
/// one-shot bufferization does not see what reads it.
Value Assigner::getBuffer(Value tensor) {
  if (Value known = buffers.lookup(tensor))
    return known;
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return allocate(getDenseType(tensor), empty.getMixedSizes());
  return bufferization::ToBufferOp::create(rewriter, loc, getDenseType(tensor),
                                           tensor, /*read_only=*/true);
}

Sizes Assigner::getSizes(Value tensor) {
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return empty.getMixedSizes();
  if (Value buffer = buffers.lookup(tensor))
    return memref::getMixedSizes(rewriter, loc, buffer);
  return tensor::getMixedSizes(rewriter, loc, tensor);
}

Value Assigner::allocate(MemRefType type, ArrayRef<OpFoldResult> sizes) {
  SmallVector<Value> dynamic;
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (type.isDynamicDim(dim))
      dynamic.push_back(getValueOrCreateConstantIndexOp(rewriter, loc, size));
  return memref::AllocOp::create(rewriter, loc, type, dynamic,
                                 rewriter.getI64IntegerAttr(bufferAlignment));
}

Value Assigner::copyToDense(Value buffer) {
  Value copy = allocate(getDenseType(buffer),
                        memref::getMixedSizes(rewriter, loc, buffer));
  linalg::CopyOp::create(rewriter, loc, buffer, copy);
  return copy;
}

Value Assigner::getPart(Value whole, int64_t dim, OpFoldResult offset,
                        Value piece, ArrayRef<OpFoldResult> sizes) {
  Sizes offsets(sizes.size(), rewriter.getIndexAttr(0)), typed(sizes);
  offsets[dim] = offset;
  for (auto [index, size] : llvm::enumerate(typed))
    if (cast<ShapedType>(piece.getType()).isDynamicDim(index))
      size = getValueOrCreateConstantIndexOp(rewriter, loc, size);
  return memref::SubViewOp::create(
      rewriter, loc, whole, offsets, typed,
      Sizes(sizes.size(), rewriter.getIndexAttr(1)));
}

/// Where the last user of a tensor would like to find it; null if anywhere.
Value Assigner::findDestination(OpOperand &use, ArrayRef<OpFoldResult> sizes,
                                bool mustBeDense) {
  Operation *user = use.getOwner();
  if (!hasBuffers(user))
    return nullptr;
  if (isAssignableStructured(user) ||
      isa<tensor::InsertOp, tensor::InsertSliceOp>(user)) {
    auto styled = cast<DestinationStyleOpInterface>(user);
    return styled.isDpsInit(&use) ? getDestination(styled.getTiedOpResult(&use),
                                                   sizes, mustBeDense)
                                  : nullptr;
  }
  auto isStatic = [](Type type) {
    return cast<ShapedType>(type).hasStaticShape();
  };
  if (!isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::ConcatOp>(
          user) ||
      !isStatic(use.get().getType()) || !isStatic(user->getResult(0).getType()))
    return nullptr;
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(user))
    return memref::CollapseShapeOp::create(rewriter, loc,
                                           getDestination(expand, {}, true),
                                           expand.getReassociationIndices());
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(user))
    return memref::ExpandShapeOp::create(
        rewriter, loc, collapse.getSrcType().getShape(),
        getDestination(collapse, {}, true), collapse.getReassociationIndices());
  auto concat = cast<tensor::ConcatOp>(user);
  if (mustBeDense || !llvm::all_of(concat.getOperandTypes(), isStatic))
    return nullptr;
  int64_t offset = 0;
  for (Value piece : concat.getInputs().take_front(use.getOperandNumber()))
    offset += cast<ShapedType>(piece.getType()).getDimSize(concat.getDim());
  return getPart(getDestination(concat, {}), concat.getDim(),
                 rewriter.getIndexAttr(offset), use.get(),
                 getAsIndexOpFoldResult(rewriter.getContext(),
                                        getDenseType(use.get()).getShape()));
}

/// The buffer to compute `tensor` in. `sizes` matter only if they are dynamic.
Value Assigner::getDestination(Value tensor, ArrayRef<OpFoldResult> sizes,
                               bool mustBeDense) {
  if (Value known = destinations.lookup(tensor))
    return known;
  Value buffer;
  OpOperand *use = lifetimes.outputs.lookup(tensor);
  if (use)
    buffer = cast<MaterializeInDestinationOp>(use->getOwner()).getDest();
  else if (use = lifetimes.lastUses.lookup(tensor); use)
    buffer = findDestination(*use, sizes, mustBeDense);
  if (buffer)
    placed.insert(use);
  else
    buffer = allocate(getDenseType(tensor), sizes);
  return destinations[tensor] = buffer;
}

/// The buffer in which an op turns `init` into `result`.
Value Assigner::update(OpOperand &init, Value result, bool keepsContents) {
  Value buffer;
  if (placed.contains(&init) ||
      (owned.contains(init.get()) && lifetimes.isLast(init))) {
    buffer = buffers.at(init.get());
  } else {
    buffer = getDestination(result, getSizes(init.get()));
    if (keepsContents && !init.get().getDefiningOp<tensor::EmptyOp>())
      linalg::CopyOp::create(rewriter, loc, getBuffer(init.get()), buffer);
  }
  owned.insert(result);
  return buffers[result] = buffer;
}

bool Assigner::setView(Operation *op, function_ref<Value(Value)> view) {
  OpOperand &source = op->getOpOperand(0);
  Value result = op->getResult(0), buffer = buffers.lookup(source.get());
  if (!buffer)
    return false;
  buffer = placed.contains(&source) ? destinations.at(result) : view(buffer);
  buffers[result] = buffer;
  if (owned.contains(source.get()) && lifetimes.isLast(source) &&
      !isa<tensor::ExtractSliceOp>(op))
    owned.insert(result);
  return true;
}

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
                     op.payloadUsesValueFromOperand(&operand) ||
                         !isElementwiseWrite(op));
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
