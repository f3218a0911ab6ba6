// The call of a user's function for a product's tile.

#include "Cpu/Product.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

FunctionType cpu::getMicroKernelType(MLIRContext *context) {
  Type number = IntegerType::get(context, 64),
       pointer = LLVM::LLVMPointerType::get(context);
  return FunctionType::get(
      context, {number, pointer, number, number, pointer, pointer}, {});
}

/// A function that takes a buffer and a position for each of the micro-kernel's
/// pointers. Taken in the kernel, a pointer would hide a buffer's last use.
static func::FuncOp getAdapter(Emitter &e, StringRef microKernel,
                               Type element) {
  std::string name;
  llvm::raw_string_ostream(name)
      << "graft.tile." << microKernel << '.' << element;
  if (auto known = e.module.lookupSymbol<func::FuncOp>(name))
    return known;
  OpBuilder::InsertionGuard guard(e.builder);
  e.builder.setInsertionPointToStart(e.module.getBody());
  FunctionType type = getMicroKernelType(e.module.getContext());
  if (!e.module.lookupSymbol(microKernel))
    e.create<func::FuncOp>(microKernel, type).setPrivate();

  SmallVector<Type> inputs;
  for (Type input : type.getInputs()) {
    if (isa<LLVM::LLVMPointerType>(input))
      inputs.push_back(MemRefType::get(ShapedType::kDynamic, element));
    inputs.push_back(e.builder.getIndexType());
  }
  auto adapter =
      e.create<func::FuncOp>(name, e.builder.getFunctionType(inputs, {}));
  adapter.setPrivate();
  Block *body = adapter.addEntryBlock();
  e.builder.setInsertionPointToStart(body);
  Values operands;
  const BlockArgument *next = body->args_begin();
  for (Type input : type.getInputs()) {
    Value value = *next++;
    bool isPointer = isa<LLVM::LLVMPointerType>(input);
    if (isPointer)
      value = e.get(*next++) * getElementBytes(element) +
              e.create<memref::ExtractAlignedPointerAsIndexOp>(value);
    value = e.create<arith::IndexCastOp>(e.builder.getI64Type(), value);
    operands.push_back(isPointer ? e.create<LLVM::IntToPtrOp>(input, value)
                                 : value);
  }
  e.create<func::CallOp>(microKernel, TypeRange(), operands);
  e.create<func::ReturnOp>();
  return adapter;
}

void Product::callMicroKernel(const Part &part, const Tile &tile) const {
  auto getBuffer = [&](Address address) -> Value {
    return e.create<memref::CastOp>(MemRefType::get(ShapedType::kDynamic, type),
                                    address.flat);
  };
  e.create<func::CallOp>(
      getAdapter(e, microKernel, type),
      Values{part.steps, getBuffer(tile.left), tile.left.position,
             e.get(leftRowStride), e.get(leftStepStride), getBuffer(tile.right),
             tile.right.position, getBuffer(part.sums), part.sums.position});
}
