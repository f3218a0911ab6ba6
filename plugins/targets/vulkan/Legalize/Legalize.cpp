#include "Legalize/Steps.h"
#include "graft/Backend/Launches.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace graft;
using namespace graft::vulkan;

/// Shaders take nothing from the attributes of arguments.
static void setArgumentCount(gpu::GPUFuncOp function, unsigned count) {
  function.removeArgAttrsAttr();
  function.setFunctionType(FunctionType::get(
      function.getContext(),
      TypeRange(ValueRange(function.front().getArguments().take_front(count))),
      {}));
}

Value LaunchedKernel::addArgument(Type type, MakeOperand makeOperand) {
  for (gpu::LaunchFuncOp launch : launches) {
    ImplicitLocOpBuilder builder(launch.getLoc(), launch);
    Value operand = makeOperand(builder, launch);
    launch.getKernelOperandsMutable().append(operand);
  }
  unsigned count = function.getFunctionType().getNumInputs();
  Value argument =
      function.front().insertArgument(count, type, function.getLoc());
  setArgumentCount(function, count + 1);
  return argument;
}

void LaunchedKernel::eraseArgument(unsigned position) {
  for (gpu::LaunchFuncOp launch : launches)
    launch.getKernelOperandsMutable().erase(position);
  function.front().eraseArgument(position);
  setArgumentCount(function, function.getFunctionType().getNumInputs() - 1);
}

/// For each of `nodes`, a number that it never exceeds.
static std::vector<int64_t> findUpperBounds(ArrayRef<SizeNode> nodes) {
  std::vector<int64_t> bounds;
  for (auto [op, left, right] : nodes)
    bounds.push_back(op == SizeConstant ? left
                     : op == SizeMin    ? std::min(bounds[left], bounds[right])
                     : op == SizeMax    ? std::max(bounds[left], bounds[right])
                                        : INT64_MAX);
  return bounds;
}

using Kernels = llvm::MapVector<Attribute, LaunchedKernel>;

/// Leaves out those that the shaders' compiler will refuse for their form.
static Kernels findKernels(ModuleOp module, const HostProgram &host) {
  SymbolTableCollection symbols;
  Kernels kernels;
  for (HostFunction function : host.getFunctions()) {
    std::vector<int64_t> bounds = findUpperBounds(function.getSizeNodes());
    for (Launch launch : function.getLaunches()) {
      auto code =
          symbols.lookupSymbolIn<gpu::GPUFuncOp>(module, launch.getSymbol());
      if (!code || !code.getBody().hasOneBlock())
        continue;
      LaunchedKernel &kernel = kernels[launch.getSymbol()];
      for (auto [most, size] : llvm::zip(kernel.mostBlocks, launch.getGrid())) {
        int64_t bound = bounds[size.getPosition()];
        kernel.isGridFixed &=
            size.getConstant() && (!kernel.function || most == bound);
        most = std::max(most, bound);
      }
      kernel.function = code;
    }
  }
  module.walk([&](gpu::LaunchFuncOp launch) {
    if (auto *found = kernels.find(launch.getKernel()); found != kernels.end())
      found->second.launches.push_back(launch);
  });
  return kernels;
}

/// A constant, since the caller uploads those and no temporary ever takes their
/// place. As a resource, it is merged with none of the payload's.
static memref::GlobalOp createStatus(ModuleOp module) {
  OpBuilder builder(module.getContext());
  auto contents = DenseI32ResourceElementsAttr::get(
      RankedTensorType::get({1}, builder.getI32Type()), "status",
      HeapAsmResourceBlob::allocateAndCopyInferAlign(ArrayRef<int32_t>{0}));
  auto status = memref::GlobalOp::create(
      builder, module.getLoc(), "status", builder.getStringAttr("private"),
      MemRefType::get({1}, builder.getI32Type()), contents, /*constant=*/true,
      /*alignment=*/nullptr);
  SymbolTable(module).insert(status);
  return status;
}

/// Numbers the assertions of `function` and of all that it calls. Gives whether
/// there is one.
static bool numberAssertions(Operation *function,
                             std::vector<Assertion> &assertions) {
  bool hasAssertion = false;
  walkWithCallees(function, [&](Operation *op) {
    auto assertion = dyn_cast<cf::AssertOp>(op);
    if (!assertion)
      return;
    hasAssertion = true;
    if (op->hasAttr(statusAttrName))
      return;
    assertions.push_back({op->getLoc(), assertion.getMsg().str()});
    op->setAttr(statusAttrName,
                Builder(op).getI64IntegerAttr(std::ssize(assertions)));
  });
  return hasAssertion;
}

void vulkan::walkWithCallees(Operation *function,
                             function_ref<void(Operation *)> visit) {
  SetVector<Operation *> functions;
  functions.insert(function);
  for (size_t i = 0; i < functions.size(); ++i)
    functions[i]->walk([&](Operation *op) {
      visit(op);
      if (auto call = dyn_cast<CallOpInterface>(op))
        if (Operation *callee = call.resolveCallable())
          functions.insert(callee);
    });
}

bool vulkan::hasBarrier(Operation *kernel) {
  bool isFound = false;
  walkWithCallees(kernel,
                  [&](Operation *op) { isFound |= isa<gpu::BarrierOp>(op); });
  return isFound;
}

FailureOr<std::vector<Assertion>> vulkan::legalizeKernels(ModuleOp module) {
  FailureOr<HostProgram> host = readLaunches(module);
  if (failed(host))
    return failure();
  module.getContext()
      ->loadDialect<arith::ArithDialect, memref::MemRefDialect,
                    scf::SCFDialect>();
  module.walk([](Operation *op) { op->removeDiscardableAttr(statusAttrName); });
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    lowerToBasicOps(kernels);
  std::vector<Assertion> assertions;
  memref::GlobalOp status;
  for (auto &[symbol, kernel] : findKernels(module, *host)) {
    fitGrid(kernel);
    spillScalars(kernel);
    if (!numberAssertions(kernel.function, assertions))
      continue;
    if (!status)
      status = createStatus(module);
    kernel.addArgument(
        status.getType(),
        [&](ImplicitLocOpBuilder &builder, gpu::LaunchFuncOp) -> Value {
          return memref::GetGlobalOp::create(builder, status.getType(),
                                             status.getSymName());
        });
    kernel.function->setAttr(statusAttrName,
                             UnitAttr::get(module.getContext()));
  }
  return assertions;
}
