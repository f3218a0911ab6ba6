// Only bare pointers and scalars cross from the host to a kernel.

#include "Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTEXPANDKERNELARGUMENTS
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// Null unless `type` is a dense buffer that MLIR cannot pass as a bare
/// pointer: one of dynamic shape, or with the unknown strides that an extent of
/// 0 gives.
static MemRefType getPointerType(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || !buffer.getLayout().isIdentity() ||
      (buffer.hasStaticShape() &&
       ShapedType::isStaticShape(buffer.getStridesAndOffset().first)))
    return nullptr;
  return MemRefType::get({}, buffer.getElementType(), AffineMap(),
                         buffer.getMemorySpace());
}

static void expandOperands(gpu::LaunchFuncOp launch) {
  ImplicitLocOpBuilder builder(launch.getLoc(), launch);
  SmallVector<Value> operands;
  for (Value operand : launch.getKernelOperands()) {
    MemRefType pointer = getPointerType(operand.getType());
    if (!pointer) {
      operands.push_back(operand);
      continue;
    }
    operands.push_back(memref::ReinterpretCastOp::create(
        builder, pointer, operand, 0, ArrayRef<int64_t>(),
        ArrayRef<int64_t>()));
    auto type = cast<MemRefType>(operand.getType());
    for (int64_t dim : llvm::seq(type.getRank()))
      if (type.isDynamicDim(dim))
        operands.push_back(memref::DimOp::create(builder, operand, dim));
  }
  launch.getKernelOperandsMutable().assign(operands);
}

static void expandArguments(gpu::GPUFuncOp kernel) {
  Block &body = kernel.front();
  auto builder = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &body);
  SmallVector<DictionaryAttr> attributes;
  kernel.getAllArgAttrs(attributes);
  for (unsigned position = attributes.size(); position-- > 0;) {
    BlockArgument argument = body.getArgument(position);
    MemRefType pointer = getPointerType(argument.getType());
    if (!pointer)
      continue;
    auto type = cast<MemRefType>(argument.getType());
    argument.setType(pointer);
    SmallVector<OpFoldResult> extents, strides(type.getRank());
    unsigned next = position + 1;
    for (int64_t extent : type.getShape()) {
      if (ShapedType::isStatic(extent)) {
        extents.push_back(builder.getIndexAttr(extent));
        continue;
      }
      attributes.insert(attributes.begin() + next,
                        builder.getDictionaryAttr({}));
      extents.push_back(body.insertArgument(next++, builder.getIndexType(),
                                            argument.getLoc()));
    }
    Value stride = arith::ConstantIndexOp::create(builder, 1);
    SmallVector<int64_t> known = type.getStridesAndOffset().first;
    for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
      strides[dim] = ShapedType::isStatic(known[dim])
                         ? OpFoldResult(builder.getIndexAttr(known[dim]))
                         : stride;
      stride =
          arith::MulIOp::create(builder, stride,
                                getValueOrCreateConstantIndexOp(
                                    builder, kernel.getLoc(), extents[dim]));
    }
    auto buffer = memref::ReinterpretCastOp::create(
        builder, type, argument, builder.getIndexAttr(0), extents, strides);
    argument.replaceAllUsesExcept(buffer, buffer);
  }
  kernel.setFunctionType(builder.getFunctionType(
      TypeRange(ValueRange(body.getArguments().take_front(attributes.size()))),
      {}));
  kernel.setAllArgAttrs(attributes);
}

namespace {

struct ExpandKernelArguments
    : graft::impl::GraftExpandKernelArgumentsBase<ExpandKernelArguments> {
  void runOnOperation() override {
    bool hasChanged = false;
    getOperation().walk([&](Operation *op) {
      if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op)) {
        expandOperands(launch);
      } else if (auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
                 kernel && kernel.isKernel()) {
        hasChanged |= llvm::any_of(kernel.getArgumentTypes(), getPointerType);
        expandArguments(kernel);
      }
    });
    if (!hasChanged)
      markAllAnalysesPreserved();
  }
};

} // namespace
