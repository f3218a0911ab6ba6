#include "BufferPlacement.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using bufferization::MaterializeInDestinationOp;
using Sizes = SmallVector<OpFoldResult>;

static bool hasNoBuffer(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return isa<TensorType>(type) &&
         (!tensor || tensor.getEncoding() ||
          !BaseMemRefType::isValidElementType(tensor.getElementType()));
}

bool graft::hasBuffers(Operation *op) {
  return llvm::none_of(op->getOperandTypes(), hasNoBuffer) &&
         llvm::none_of(op->getResultTypes(), hasNoBuffer);
}

MemRefType graft::getDenseType(Value shaped) {
  auto type = cast<ShapedType>(shaped.getType());
  return MemRefType::get(type.getShape(), type.getElementType());
}

Value BufferPlacement::getBuffer(Value tensor) {
  if (Value known = buffers.lookup(tensor))
    return known;
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return allocate(getDenseType(tensor), empty.getMixedSizes());
  return bufferization::ToBufferOp::create(rewriter, loc, getDenseType(tensor),
                                           tensor, /*read_only=*/true);
}

Sizes BufferPlacement::getSizes(Value tensor) {
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return empty.getMixedSizes();
  if (Value buffer = buffers.lookup(tensor))
    return memref::getMixedSizes(rewriter, loc, buffer);
  return tensor::getMixedSizes(rewriter, loc, tensor);
}

Value BufferPlacement::allocate(MemRefType type, ArrayRef<OpFoldResult> sizes) {
  SmallVector<Value> dynamic;
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (type.isDynamicDim(dim))
      dynamic.push_back(getValueOrCreateConstantIndexOp(rewriter, loc, size));
  return memref::AllocOp::create(rewriter, loc, type, dynamic,
                                 rewriter.getI64IntegerAttr(bufferAlignment));
}

Value BufferPlacement::copyToDense(Value buffer) {
  Value copy = allocate(getDenseType(buffer),
                        memref::getMixedSizes(rewriter, loc, buffer));
  linalg::CopyOp::create(rewriter, loc, buffer, copy);
  return copy;
}

Value BufferPlacement::getPart(Value whole, int64_t dim, OpFoldResult offset,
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

Value BufferPlacement::findUncollapsed(tensor::CollapseShapeOp collapse,
                                       ArrayRef<OpFoldResult> sizes) {
  ArrayRef<int64_t> shape = collapse.getSrcType().getShape();
  Sizes parts, wholes;
  for (const ReassociationIndices &group : collapse.getReassociationIndices()) {
    AffineExpr product = rewriter.getAffineConstantExpr(1);
    Sizes dynamic;
    for (int64_t dim : group) {
      if (ShapedType::isStatic(shape[dim])) {
        parts.push_back(rewriter.getIndexAttr(shape[dim]));
        product = product * shape[dim];
        continue;
      }
      if (!dynamic.empty())
        return nullptr;
      parts.push_back(
          getValueOrCreateConstantIndexOp(rewriter, loc, sizes[dim]));
      dynamic.push_back(parts.back());
      product = product * rewriter.getAffineSymbolExpr(0);
    }
    wholes.push_back(
        affine::makeComposedFoldedAffineApply(rewriter, loc, product, dynamic));
  }
  parts.resize(shape.size(), rewriter.getIndexAttr(1));
  return memref::ExpandShapeOp::create(
      rewriter, loc, shape, getDestination(collapse, wholes, true),
      collapse.getReassociationIndices(), parts);
}

Value BufferPlacement::findDestination(OpOperand &use,
                                       ArrayRef<OpFoldResult> sizes,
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
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(user))
    return findUncollapsed(collapse, sizes);
  if (!isa<tensor::ExpandShapeOp, tensor::ConcatOp>(user) ||
      !isStatic(use.get().getType()) || !isStatic(user->getResult(0).getType()))
    return nullptr;
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(user))
    return memref::CollapseShapeOp::create(rewriter, loc,
                                           getDestination(expand, {}, true),
                                           expand.getReassociationIndices());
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

Value BufferPlacement::getDestination(Value tensor,
                                      ArrayRef<OpFoldResult> sizes,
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

Value BufferPlacement::update(OpOperand &init, Value result,
                              bool keepsContents) {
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

bool BufferPlacement::setView(Operation *op, function_ref<Value(Value)> view) {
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
