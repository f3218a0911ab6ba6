// A descriptor costs some twenty ops for each buffer of each call, and tells a
// kernel of static shape nothing but an address.

#include "Passes.h"
#include "graft/Backend/Calls.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTPASSPOINTERS
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

/// Whether the address of its first element is all that `type` leaves open.
static bool isKnownByAddress(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || !buffer.hasStaticShape() || buffer.getMemorySpace() ||
      !buffer.getElementType().isIntOrIndexOrFloat() || !buffer.isStrided())
    return false;
  auto [strides, offset] = buffer.getStridesAndOffset();
  return ShapedType::isStaticShape(strides) &&
         (offset == 0 || ShapedType::isDynamic(offset));
}

static int64_t getOffset(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && type.isStrided() ? type.getStridesAndOffset().second
                                  : ShapedType::kDynamic;
}

namespace {

class PointerPasser {
public:
  explicit PointerPasser(MLIRContext *context)
      : converter(context), builder(context),
        pointerType(LLVM::LLVMPointerType::get(context)) {}

  void rewrite(func::FuncOp kernel) {
    SmallVector<Type> types(kernel.getArgumentTypes());
    std::ranges::replace_if(types, isKnownByAddress, pointerType);
    kernel.setType(builder.getFunctionType(types, kernel.getResultTypes()));
    if (kernel.isExternal())
      return;
    builder.setInsertionPointToStart(&kernel.front());
    for (BlockArgument argument : kernel.getArguments()) {
      if (!isKnownByAddress(argument.getType()))
        continue;
      auto type = cast<MemRefType>(argument.getType());
      Location loc = argument.getLoc();
      auto buffer =
          UnrealizedConversionCastOp::create(builder, loc, type, ValueRange());
      argument.replaceAllUsesWith(buffer.getResult(0));
      argument.setType(pointerType);
      OpBuilder before(buffer);
      MemRefType fromStart =
          MemRefType::Builder(type).setLayout(StridedLayoutAttr::get(
              type.getContext(), 0, type.getStridesAndOffset().first));
      buffer.getInputsMutable().assign(Value(MemRefDescriptor::fromStaticShape(
          before, loc, converter, fromStart, argument)));
    }
  }

  void rewrite(func::CallOp call) {
    for (OpOperand &operand : call->getOpOperands()) {
      Value buffer = operand.get();
      if (!isKnownByAddress(buffer.getType()))
        continue;
      builder.setInsertionPoint(call);
      operand.set(emitAddress(buffer, call.getLoc()));
      while (buffer.use_empty() &&
             buffer.getDefiningOp<ViewLikeOpInterface>() &&
             isOpTriviallyDead(buffer.getDefiningOp())) {
        auto view = buffer.getDefiningOp<ViewLikeOpInterface>();
        buffer = view.getViewSource();
        view->erase();
      }
    }
  }

private:
  MemRefDescriptor describe(Value buffer) {
    return MemRefDescriptor(UnrealizedConversionCastOp::create(
                                builder, buffer.getLoc(),
                                converter.convertType(buffer.getType()), buffer)
                                .getResult(0));
  }

  Value advance(Location loc, Value pointer, Type element, int64_t count) {
    if (count == 0)
      return pointer;
    LLVM::GEPArg index = static_cast<int32_t>(count);
    if (!llvm::isInt<LLVM::kGEPConstantBitWidth>(count))
      index = Value(
          LLVM::ConstantOp::create(builder, loc, builder.getI64Type(), count));
    return LLVM::GEPOp::create(builder, loc, pointerType, element, pointer,
                               ArrayRef(index));
  }

  /// The address from which the offset of `buffer` counts.
  Value emitBase(Value buffer, Location loc) {
    while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                           memref::ExpandShapeOp, memref::SubViewOp>(
               buffer.getDefiningOp()) &&
           isa<MemRefType>(buffer.getDefiningOp()->getOperand(0).getType()))
      buffer = buffer.getDefiningOp()->getOperand(0);
    if (auto view = buffer.getDefiningOp<memref::ViewOp>())
      if (std::optional<int64_t> shift =
              getConstantIntValue(view.getByteShift()))
        return advance(loc, emitBase(view.getSource(), loc),
                       builder.getI8Type(), *shift);
    Value &base = bases[buffer];
    if (!base) {
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointAfterValue(buffer);
      base = describe(buffer).alignedPtr(builder, loc);
    }
    return base;
  }

  Value emitAddress(Value buffer, Location loc) {
    Type element = converter.convertType(getElementTypeOrSelf(buffer));
    int64_t offset = getOffset(buffer);
    if (auto cast = buffer.getDefiningOp<memref::CastOp>();
        cast && ShapedType::isDynamic(offset))
      offset = getOffset(cast.getSource());
    Value base = emitBase(buffer, loc);
    if (ShapedType::isStatic(offset))
      return advance(loc, base, element, offset);
    return LLVM::GEPOp::create(builder, loc, pointerType, element, base,
                               describe(buffer).offset(builder, loc));
  }

  LLVMTypeConverter converter;
  OpBuilder builder;
  Type pointerType;
  DenseMap<Value, Value> bases;
};

struct PassPointers : graft::impl::GraftPassPointersBase<PassPointers> {
  void runOnOperation() override {
    PointerPasser passer(&getContext());
    DenseSet<StringRef> kernels;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function->hasAttr(kernelAttrName) || !function.isPrivate())
        continue;
      kernels.insert(function.getName());
      passer.rewrite(function);
    }
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.walk([&](func::CallOp call) {
        if (kernels.contains(call.getCallee()))
          passer.rewrite(call);
      });
  }
};

} // namespace
