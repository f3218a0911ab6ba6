#include "Legalize/Steps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace graft::vulkan;

/// So many scalars fit, whatever their types.
constexpr size_t scalarsPerKernel = maxPushConstantBytes / 8;

static unsigned getBits(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

/// The bits of `value` as another type of its width.
static Value reinterpret(ImplicitLocOpBuilder &builder, Value value, Type to) {
  Type from = value.getType();
  if (from == to)
    return value;
  if (from.isIndex() || to.isIndex())
    return arith::IndexCastOp::create(builder, to, value);
  if (from.isInteger() && to.isInteger())
    return UnrealizedConversionCastOp::create(builder, to, value).getResult(0);
  return arith::BitcastOp::create(builder, to, value);
}

static Value toWord(ImplicitLocOpBuilder &builder, Value value, Type word) {
  Type bits = builder.getIntegerType(getBits(value.getType()));
  value = reinterpret(builder, value, bits);
  return bits == word ? value : arith::ExtUIOp::create(builder, word, value);
}

static Value fromWord(ImplicitLocOpBuilder &builder, Value word, Type type) {
  Type bits = builder.getIntegerType(getBits(type));
  if (word.getType() != bits)
    word = arith::TruncIOp::create(builder, bits, word);
  return reinterpret(builder, word, type);
}

/// The scalars that follow those for which there is room. None if the kernel is
/// to be refused for one that is too wide.
static SmallVector<BlockArgument> findExcess(gpu::GPUFuncOp kernel) {
  SmallVector<BlockArgument> excess;
  int64_t end = 0;
  for (BlockArgument argument : kernel.front().getArguments()) {
    if (!argument.getType().isIntOrIndexOrFloat())
      continue;
    if (getBits(argument.getType()) > 64)
      return {};
    int64_t bytes = getBits(argument.getType()) > 32 ? 8 : 4;
    end = llvm::alignTo(end, bytes) + bytes;
    if (end > maxPushConstantBytes)
      excess.push_back(argument);
  }
  return excess;
}

/// Makes a kernel beside `kernel`. It takes a buffer and scalars like
/// `scalars`, and stores those from position `first` on.
static gpu::GPUFuncOp createFiller(gpu::GPUFuncOp kernel, MemRefType type,
                                   ArrayRef<BlockArgument> scalars,
                                   size_t first) {
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel.getContext());
  SmallVector<Type> inputs = {type};
  llvm::append_range(inputs, ValueRange(scalars).getTypes());
  auto filler =
      gpu::GPUFuncOp::create(builder, (kernel.getName() + "_scalars").str(),
                             builder.getFunctionType(inputs, {}));
  filler->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                  builder.getUnitAttr());
  SymbolTable(kernel->getParentOp()).insert(filler);
  builder.setInsertionPointToStart(&filler.front());
  for (Value scalar : filler.getArguments().drop_front()) {
    Value position = arith::ConstantIndexOp::create(builder, first++);
    memref::StoreOp::create(builder,
                            toWord(builder, scalar, type.getElementType()),
                            filler.getArgument(0), position);
  }
  gpu::ReturnOp::create(builder);
  return filler;
}

void graft::vulkan::spillScalars(LaunchedKernel &kernel) {
  SmallVector<BlockArgument> excess = findExcess(kernel.function);
  if (excess.empty())
    return;
  auto builder = ImplicitLocOpBuilder::atBlockBegin(kernel.function.getLoc(),
                                                    &kernel.function.front());
  bool isWide = llvm::any_of(
      excess, [](Value scalar) { return getBits(scalar.getType()) > 32; });
  auto type = MemRefType::get({std::ssize(excess)},
                              builder.getIntegerType(isWide ? 64 : 32));
  Value buffer = kernel.addArgument(
      type, [&](ImplicitLocOpBuilder &host, gpu::LaunchFuncOp) -> Value {
        return memref::AllocOp::create(host, type);
      });

  for (size_t first = 0; first < excess.size(); first += scalarsPerKernel) {
    auto scalars =
        ArrayRef(excess).drop_front(first).take_front(scalarsPerKernel);
    gpu::GPUFuncOp filler = createFiller(kernel.function, type, scalars, first);
    for (gpu::LaunchFuncOp launch : kernel.launches) {
      SmallVector<Value> operands = {launch.getKernelOperands().back()};
      for (BlockArgument scalar : scalars)
        operands.push_back(launch.getKernelOperand(scalar.getArgNumber()));
      ImplicitLocOpBuilder host(launch.getLoc(), launch);
      Value one = arith::ConstantIndexOp::create(host, 1);
      gpu::KernelDim3 single{one, one, one};
      gpu::LaunchFuncOp::create(host, filler, single, single,
                                /*dynamicSharedMemorySize=*/nullptr, operands);
    }
  }
  for (auto [position, scalar] : llvm::enumerate(excess)) {
    Value index = arith::ConstantIndexOp::create(builder, position);
    Value word = memref::LoadOp::create(builder, buffer, index);
    scalar.replaceAllUsesWith(fromWord(builder, word, scalar.getType()));
    kernel.eraseArgument(scalar.getArgNumber());
  }
}
