// A mutable global becomes a buffer, which each load copies. No tensor then
// shares its memory, so no later stage can let a store change a loaded value.

#include "Prepare/Decompose.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

/// A scalar is kept as a tensor of rank 0. Null for a type that has no buffer.
static RankedTensorType getStoredType(Type type) {
  if (type.isIntOrIndexOrFloat())
    return RankedTensorType::get({}, type);
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && !tensor.getEncoding() ? tensor
                                                                    : nullptr;
}

/// Zeros if the global has no value. Null if its value is not in the module.
static ElementsAttr getInitialValue(ml_program::GlobalOp global,
                                    RankedTensorType type) {
  Attribute value = global.getValueAttr();
  if (!value) {
    Builder builder(global);
    auto complex = dyn_cast<ComplexType>(type.getElementType());
    if (!complex)
      return dyn_cast_if_present<ElementsAttr>(builder.getZeroAttr(type));
    Attribute part = builder.getZeroAttr(complex.getElementType());
    return DenseElementsAttr::get(type, builder.getArrayAttr({part, part}));
  }
  if (isa<IntegerAttr, FloatAttr>(value) &&
      cast<TypedAttr>(value).getType() == global.getType())
    return DenseElementsAttr::get(type, value);
  auto elements = dyn_cast<ElementsAttr>(value);
  return elements && elements.getType() == type ? elements : nullptr;
}

/// Taken at the start of the function, so that a loop around `user` which
/// becomes a kernel gets it as an argument.
static Value getBuffer(OpBuilder &builder, Operation *user,
                       memref::GlobalOp global) {
  OpBuilder::InsertionGuard guard(builder);
  if (auto function = user->getParentOfType<FunctionOpInterface>())
    builder.setInsertionPointToStart(&function.front());
  return memref::GetGlobalOp::create(builder, user->getLoc(), global.getType(),
                                     global.getName());
}

static void lowerLoad(RewriterBase &rewriter, ml_program::GlobalLoadOp load,
                      memref::GlobalOp global) {
  Location loc = load.getLoc();
  Value state = getBuffer(rewriter, load, global);
  Value copy = memref::AllocOp::create(rewriter, loc, global.getType(),
                                       global.getAlignmentAttr());
  linalg::CopyOp::create(rewriter, loc, state, copy);
  Value result = bufferization::ToTensorOp::create(
      rewriter, loc, getStoredType(load.getType()), copy, /*restrict=*/true,
      /*writable=*/true);
  if (!isa<TensorType>(load.getType()))
    result = tensor::ExtractOp::create(rewriter, loc, result, ValueRange());
  rewriter.replaceOp(load, result);
}

static void lowerStore(RewriterBase &rewriter, ml_program::GlobalStoreOp store,
                       memref::GlobalOp global) {
  Location loc = store.getLoc();
  Value value = store.getValue();
  if (!isa<TensorType>(value.getType()))
    value = tensor::FromElementsOp::create(
        rewriter, loc, getStoredType(value.getType()), value);
  Value state = getBuffer(rewriter, store, global);
  // Without `restrict`, the value is not computed in the buffer, which would be
  // too early for a load that lies between.
  bufferization::MaterializeInDestinationOp::create(
      rewriter, loc, Type(), value, state, /*restrict=*/false,
      /*writable=*/true);
  rewriter.eraseOp(store);
}

LogicalResult graft::lowerState(RewriterBase &rewriter, ModuleOp module) {
  DenseMap<StringAttr, memref::GlobalOp> buffers;
  for (auto global :
       llvm::make_early_inc_range(module.getOps<ml_program::GlobalOp>())) {
    if (!global.getIsMutable())
      continue;
    RankedTensorType type = getStoredType(global.getType());
    if (!type)
      return emitError(global.getLoc(), "expected a mutable global that is a "
                                        "number or a static tensor, got ")
             << global.getType();
    ElementsAttr initial = getInitialValue(global, type);
    if (!initial)
      return emitError(global.getLoc(), "expected a mutable global to start "
                                        "from a constant of its type, or from "
                                        "no value");
    rewriter.setInsertionPoint(global);
    StringAttr name = global.getSymNameAttr();
    buffers[name] = rewriter.replaceOpWithNewOp<memref::GlobalOp>(
        global, name.getValue(), rewriter.getStringAttr("private"),
        MemRefType::get(type.getShape(), type.getElementType()), initial,
        /*constant=*/false, rewriter.getI64IntegerAttr(64));
  }
  if (buffers.empty())
    return success();

  module.walk([&](Operation *op) {
    if (!isa<ml_program::GlobalLoadOp, ml_program::GlobalStoreOp>(op) ||
        op->getParentOfType<ModuleOp>() != module)
      return;
    memref::GlobalOp global = buffers.lookup(
        op->getAttrOfType<SymbolRefAttr>("global").getRootReference());
    if (!global)
      return;
    rewriter.setInsertionPoint(op);
    if (auto load = dyn_cast<ml_program::GlobalLoadOp>(op))
      lowerLoad(rewriter, load, global);
    else
      lowerStore(rewriter, cast<ml_program::GlobalStoreOp>(op), global);
  });
  return success();
}
