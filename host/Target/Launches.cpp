#include "Target/Launches.h"

#include "Pipeline/BufferSignature.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace graft;

static InFlightDiagnostic reportLeftOver(Operation *op) {
  InFlightDiagnostic diag = emitError(op->getLoc());
  diag << "cannot lower '" << op->getName()
       << "': no stage of the config put it into a kernel";
  diag.attachNote() << "--list-configs says what each config takes; for more, "
                       "extend the config with a schedule of your own";
  return diag;
}

/// Whether a bare pointer or a plain value is all that a kernel needs of it.
static bool isPassable(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return type.isIntOrIndexOrFloat();
  return buffer.hasStaticShape() && buffer.getLayout().isIdentity();
}

namespace {

class FunctionReader {
public:
  FunctionReader(func::FuncOp function, SymbolTable &symbols)
      : function(function), symbols(symbols) {}

  FailureOr<HostFunction> read() {
    result.name = function.getName();
    for (BlockArgument argument : function.getArguments()) {
      bool isResult = function.getArgAttr(argument.getArgNumber(),
                                          resultAttrName) != nullptr;
      if (failed(add(argument, isResult ? Operand::Kind::Result
                                        : Operand::Kind::Argument)))
        return failure();
    }
    // Work comes before its consequences, such as a copy of its result.
    for (Operation &op : function.getOps())
      if (op.getNumRegions() != 0)
        return reportLeftOver(&op);
    for (Operation &op : function.getOps())
      if (failed(read(&op)))
        return failure();
    return std::move(result);
  }

private:
  LogicalResult add(Value value, Operand::Kind kind,
                    DenseElementsAttr data = nullptr) {
    if (!isPassable(value.getType()))
      return emitError(value.getLoc(), "cannot lower a value of type ")
             << value.getType()
             << ": a kernel takes scalars, and dense buffers of static shape";
    result.operands.push_back({kind, counts[kind]++, value.getType(), data});
    operands.try_emplace(value, result.operands.back());
    return success();
  }

  LogicalResult read(Operation *op) {
    if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
      return readLaunch(launch);
    if (auto alloc = dyn_cast<memref::AllocOp>(op))
      return add(alloc, Operand::Kind::Temporary);
    if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
      auto global = symbols.lookup<memref::GlobalOp>(use.getName());
      auto data =
          dyn_cast_if_present<DenseElementsAttr>(global.getConstantInitValue());
      if (!data)
        return emitError(op->getLoc(), "cannot lower this global: expected a "
                                       "constant with dense<...> contents");
      return add(use, Operand::Kind::Constant, data);
    }
    if (isa<memref::ExpandShapeOp, memref::CollapseShapeOp>(op) &&
        operands.contains(op->getOperand(0)) &&
        isPassable(op->getResult(0).getType())) {
      Operand view = operands.at(op->getOperand(0));
      view.type = op->getResult(0).getType();
      operands.try_emplace(op->getResult(0), view);
      return success();
    }
    if (op->hasTrait<OpTrait::ConstantLike>() || isa<memref::DeallocOp>(op) ||
        (isa<func::ReturnOp>(op) && op->getNumOperands() == 0))
      return success();
    return reportLeftOver(op);
  }

  LogicalResult readLaunch(gpu::LaunchFuncOp op) {
    SmallVector<Value> sizes = {op.getGridSizeX(),  op.getGridSizeY(),
                                op.getGridSizeZ(),  op.getBlockSizeX(),
                                op.getBlockSizeY(), op.getBlockSizeZ()};
    if (Value shared = op.getDynamicSharedMemorySize())
      sizes.push_back(shared);
    auto known = getConstantIntValues(getAsOpFoldResult(sizes));
    if (!known || op.hasClusterSize())
      return emitError(op.getLoc(), "cannot describe this launch: expected "
                                    "constant sizes and no clusters");
    known->resize(7);

    Launch &launch = result.launches.emplace_back();
    launch.symbol = op.getKernel();
    std::copy_n(known->begin(), 3, launch.grid.begin());
    std::copy_n(known->begin() + 3, 3, launch.block.begin());
    launch.dynamicSharedBytes = known->back();
    for (Value value : op.getKernelOperands()) {
      auto operand = operands.find(value);
      if (operand == operands.end())
        return reportLeftOver(value.getDefiningOp());
      launch.arguments.push_back(operand->second);
    }
    return success();
  }

  func::FuncOp function;
  SymbolTable &symbols;
  HostFunction result;
  DenseMap<Value, Operand> operands;
  DenseMap<Operand::Kind, size_t> counts;
};

} // namespace

FailureOr<std::vector<HostFunction>> graft::readLaunches(ModuleOp module) {
  SymbolTable symbols(module);
  std::vector<HostFunction> functions;
  bool hasLaunch = false;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic() || function.isExternal())
      continue;
    FailureOr<HostFunction> read = FunctionReader(function, symbols).read();
    if (failed(read))
      return failure();
    hasLaunch |= !read->launches.empty();
    functions.push_back(std::move(*read));
  }
  if (!hasLaunch)
    return emitError(module.getLoc(),
                     "there is nothing to compile: expected a "
                     "public function that computes something");
  return functions;
}
