// From the public functions of a lowered module to a HostProgram.

#include "LaunchesImpl.h"
#include "SizeReader.h"
#include "graft/Backend/Attributes.h"
#include "graft/Backend/Device.h"
#include "graft/Types.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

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

/// Whether a bare pointer or a plain value, and extents, are all that a kernel
/// needs of it.
static bool isPassable(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return type.isIntOrIndexOrFloat();
  Type element = buffer.getElementType();
  return buffer.getLayout().isIdentity() &&
         (element.isIntOrIndexOrFloat() ||
          isa<ComplexType, VectorType>(element));
}

static bool hasContents(Attribute data) {
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(data);
  if (!resource)
    return isa_and_present<DenseIntOrFPElementsAttr>(data);
  return std::ssize(resource.getData()) ==
         resource.getNumElements() * getElementBytes(resource.getElementType());
}

/// Gives a temporary the storage of a dead one: of the same dynamic size, or of
/// a static size within a factor of two.
static void assignStorage(HostFunctionImpl &function) {
  auto isTemporary = [](const OperandImpl &operand) {
    return operand.kind == Operand::Kind::Temporary;
  };
  DenseMap<size_t, size_t> usesLeft, storages;
  for (const LaunchImpl &launch : function.launches)
    for (const OperandImpl &operand : launch.arguments)
      if (isTemporary(operand))
        ++usesLeft[operand.index];

  DenseMap<int64_t, SmallVector<size_t>> freed;
  size_t count = 0;
  auto getFreed = [&](const OperandImpl &operand) -> SmallVector<size_t> & {
    std::optional<int64_t> bytes = function.sizes->getValue(operand.size);
    return freed[bytes ? -1 - int64_t{llvm::Log2_64_Ceil(*bytes)}
                       : operand.size];
  };
  for (LaunchImpl &launch : function.launches) {
    auto temporaries = llvm::make_filter_range(launch.arguments, isTemporary);
    for (OperandImpl &operand : temporaries) {
      auto [storage, isNew] = storages.try_emplace(operand.index);
      if (isNew)
        storage->second = getFreed(operand).empty()
                              ? count++
                              : getFreed(operand).pop_back_val();
      operand.place = storage->second;
    }
    for (OperandImpl &operand : temporaries)
      if (--usesLeft[operand.index] == 0)
        getFreed(operand).push_back(operand.place);
  }
  for (OperandImpl &operand :
       llvm::make_filter_range(function.operands, isTemporary))
    operand.place =
        storages.contains(operand.index) ? storages[operand.index] : count++;
}

namespace {

class FunctionReader {
public:
  FunctionReader(func::FuncOp function, SymbolTable &symbols)
      : function(function), symbols(symbols) {}

  FailureOr<HostFunctionImpl> read() {
    result.name = function.getName();
    for (BlockArgument argument : function.getArguments())
      if (failed(readArgument(argument)))
        return failure();
    // Work comes before its consequences, such as a copy of its result.
    for (Operation &op : function.getOps())
      if (op.getNumRegions() != 0)
        return reportLeftOver(&op);
    for (Operation &op : function.getOps())
      if (failed(read(&op)))
        return failure();
    for (SizeId size : sizes.getUnsignedOperands())
      requireNonNegative(size, "an unsigned size is too large");
    assignStorage(result);
    return std::move(result);
  }

private:
  void requireNonNegative(SizeId size, StringRef message) {
    if (!table.isNonNegative(size))
      result.requirements.push_back(
          {{table, table.get(SizeLessEqual, table.getConstant(0), size)},
           message.str()});
  }

  LogicalResult reportUnknown(Location loc, StringRef what) {
    return emitError(loc, "cannot compute ")
           << what
           << " on the host: expected integer arithmetic on constants, extents "
              "and scalar arguments";
  }

  LogicalResult add(Value value, Operand::Kind kind, TypedAttr data = nullptr,
                    size_t place = 0) {
    if (!isPassable(value.getType()))
      return emitError(value.getLoc(), "cannot lower a value of type ")
             << value.getType() << ": a kernel takes scalars and dense buffers";
    OperandImpl operand{&table, kind, counts[kind]++, value.getType(), data};
    operand.place = place;
    if (auto type = dyn_cast<MemRefType>(operand.type)) {
      std::optional<SizeReader::Shape> shape = sizes.lookupShape(value);
      if (!shape)
        return reportUnknown(value.getLoc(), "the extents of this buffer");
      operand.shape = *shape;
      operand.size = table.getConstant(getElementBytes(type.getElementType()));
      for (SizeId extent : *shape) {
        requireNonNegative(extent, "a temporary has a negative extent");
        operand.size = table.get(SizeMul, operand.size, extent);
      }
    }
    result.operands.push_back(operand);
    operands.try_emplace(value, std::move(operand));
    return success();
  }

  LogicalResult addConstant(Value value, TypedAttr data) {
    auto [first, isNew] = constants.try_emplace(data, value);
    if (isNew)
      return add(value, Operand::Kind::Constant, data);
    operands.try_emplace(value, OperandImpl(operands.at(first->second)));
    return success();
  }

  LogicalResult readGlobal(memref::GetGlobalOp use) {
    auto global = symbols.lookup<memref::GlobalOp>(use.getName());
    auto data = dyn_cast_if_present<TypedAttr>(global.getInitialValueAttr());
    if (!hasContents(data))
      return emitError(use.getLoc(),
                       "cannot lower this global: expected one with "
                       "dense<...> contents, or a whole dense_resource");
    if (global.getConstant())
      return addConstant(use, data);
    auto [first, isNew] = states.try_emplace(global, use);
    if (!isNew) {
      operands.try_emplace(use, OperandImpl(operands.at(first->second)));
      return success();
    }
    if (failed(add(use, Operand::Kind::State, data)))
      return failure();
    result.operands.back().globalName = operands.find(use)->second.globalName =
        global.getSymNameAttr();
    return success();
  }

  LogicalResult readArgument(BlockArgument argument) {
    bool isResult =
        function.getArgAttr(argument.getArgNumber(), resultAttrName) != nullptr;
    auto kind = isResult ? Operand::Kind::Result : Operand::Kind::Argument;
    std::string name =
        (isResult ? "result" : "arg") + std::to_string(counts[kind]);
    size_t place = numInputs++;
    Type type = argument.getType();
    if (type.isIntOrIndex())
      sizes.bind(argument, table.addInput(place, name, type.isInteger(1)));
    if (auto buffer = dyn_cast<MemRefType>(type)) {
      SizeReader::Shape shape;
      for (auto [dim, extent] : llvm::enumerate(buffer.getShape()))
        shape.push_back(
            ShapedType::isDynamic(extent)
                ? table.addInput(numInputs++,
                                 name + "_dim" + std::to_string(dim), true)
                : table.getConstant(extent));
      sizes.bindShape(argument, shape);
      if (isResult)
        for (SizeId extent : shape)
          if (!table.getValue(extent))
            openExtents.insert(extent);
    }
    return add(argument, kind, nullptr, place);
  }

  LogicalResult readAssert(cf::AssertOp op) {
    std::optional<SizeId> condition = sizes.lookup(op.getArg());
    // The host cannot check an extent or an index that depends on data.
    if (!condition && op->hasAttr(extentsAttrName))
      return success();
    if (!condition)
      return reportUnknown(op.getLoc(), "this condition");
    if (table.getValue(*condition) == 1)
      return success();
    result.requirements.push_back(
        {{table, *condition}, op.getMsg().str(), op->hasAttr(extentsAttrName)});
    // Of two results' extents, the later one follows the earlier.
    auto [kind, left, right] = table.getNodes()[*condition];
    if (kind != SizeEqual)
      return success();
    if (openExtents.contains(right) &&
        (!openExtents.contains(left) || right > left))
      std::swap(left, right);
    if (openExtents.erase(left))
      result.resultExtents[left] = result.resultExtents.lookup_or(right, right);
    return success();
  }

  /// A view that starts where its source does, and is passable, is its source
  /// under another shape. One of rank 0 stands for the whole source.
  void readView(Operation *op) {
    auto cast = dyn_cast<memref::ReinterpretCastOp>(op);
    Value view = op->getResult(0);
    std::optional<SizeReader::Shape> shape = sizes.lookupShape(view);
    if (!operands.contains(op->getOperand(0)) || !isPassable(view.getType()) ||
        !shape)
      return;
    OperandImpl operand = operands.at(op->getOperand(0));
    if (!cast || !shape->empty()) {
      operand.type = view.getType();
      operand.shape = *shape;
    }
    operands.try_emplace(view, std::move(operand));
  }

  LogicalResult read(Operation *op) {
    sizes.read(op);
    if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
      return readLaunch(launch);
    if (auto assertion = dyn_cast<cf::AssertOp>(op))
      return readAssert(assertion);
    if (isa<memref::AllocOp, memref::AllocaOp>(op))
      return add(op->getResult(0), Operand::Kind::Temporary);
    if (auto use = dyn_cast<memref::GetGlobalOp>(op))
      return readGlobal(use);
    if (isa<memref::ExpandShapeOp, memref::CollapseShapeOp, memref::CastOp,
            memref::ReinterpretCastOp>(op))
      readView(op);
    // A value that a launch needs and cannot have is reported there.
    if (isa<func::ReturnOp>(op)
            ? op->getNumOperands() == 0
            : isa<memref::DeallocOp, memref::LoadOp>(op) ||
                  (isMemoryEffectFree(op) && !op->getNumSuccessors()))
      return success();
    return reportLeftOver(op);
  }

  FailureOr<OperandImpl> readKernelOperand(Value value) {
    if (!operands.contains(value)) {
      if (std::optional<SizeId> size = sizes.lookup(value))
        return OperandImpl{
            &table, Operand::Kind::Computed, 0, value.getType(), nullptr, {},
            *size};
      FloatAttr number;
      if (!matchPattern(value, m_Constant(&number)))
        return reportLeftOver(value.getDefiningOp());
      if (failed(addConstant(value, number)))
        return failure();
    }
    return operands.at(value);
  }

  LogicalResult readLaunch(gpu::LaunchFuncOp op) {
    SmallVector<OpFoldResult> fixed = {op.getBlockSizeX(), op.getBlockSizeY(),
                                       op.getBlockSizeZ()};
    if (Value shared = op.getDynamicSharedMemorySize())
      fixed.push_back(shared);
    std::optional<SizeReader::Shape> known = sizes.lookupAll(fixed);
    if (!known || op.hasClusterSize() ||
        !llvm::all_of(*known, [&](SizeId size) {
          return table.getValue(size).has_value();
        }))
      return emitError(op.getLoc(),
                       "cannot describe this launch: expected constant sizes "
                       "of block and shared memory, and no clusters");
    std::optional<SizeReader::Shape> grid = sizes.lookupAll(
        {op.getGridSizeX(), op.getGridSizeY(), op.getGridSizeZ()});
    if (!grid)
      return reportUnknown(op.getLoc(), "the grid of this launch");

    LaunchImpl &launch = result.launches.emplace_back();
    launch.sizes = &table;
    launch.symbol = op.getKernel();
    llvm::copy(*grid, launch.grid.begin());
    for (int axis = 0; axis < 3; ++axis)
      launch.block[axis] = *table.getValue((*known)[axis]);
    if (op.getDynamicSharedMemorySize())
      launch.dynamicSharedBytes = *table.getValue(known->back());
    for (Value value : op.getKernelOperands()) {
      FailureOr<OperandImpl> operand = readKernelOperand(value);
      if (failed(operand))
        return failure();
      launch.arguments.push_back(std::move(*operand));
    }
    return success();
  }

  func::FuncOp function;
  SymbolTable &symbols;
  HostFunctionImpl result;
  SizeTable &table = *result.sizes;
  SizeReader sizes{table};
  size_t numInputs = 0;
  DenseMap<Value, OperandImpl> operands;
  DenseMap<Attribute, Value> constants;
  DenseMap<Operation *, Value> states;
  DenseMap<Operand::Kind, size_t> counts;
  /// The dynamic extents of results that no requirement has fixed yet.
  DenseSet<SizeId> openExtents;
};

} // namespace

FailureOr<HostProgram> graft::readLaunches(ModuleOp module) {
  SymbolTable symbols(module);
  auto program = std::make_shared<HostProgramImpl>();
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic() || function.isExternal())
      continue;
    FailureOr<HostFunctionImpl> read = FunctionReader(function, symbols).read();
    if (failed(read))
      return failure();
    program->functions.push_back(std::move(*read));
  }
  if (program->functions.empty())
    return emitError(module.getLoc(),
                     "there is nothing to compile: expected a "
                     "public function that computes something");
  return HostProgram(std::move(program));
}

FailureOr<HostProgram> graft::readLaunches(const Call &call) {
  FailureOr<HostProgram> program = readLaunches(call.module);
  if (failed(program))
    return failure();
  std::vector<HostFunctionImpl> &functions = program->getImpl().functions;
  llvm::erase_if(functions, [&](const HostFunctionImpl &function) {
    return function.name != call.function;
  });
  if (functions.empty())
    return reportError("the config left no function named '" + call.function +
                       "'");
  return program;
}
