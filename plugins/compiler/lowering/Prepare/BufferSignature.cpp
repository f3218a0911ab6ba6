#include "Passes.h"
#include "graft/Analysis/Alias.h"
#include "graft/Backend/Attributes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTBUFFERSIGNATURE
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// The dense buffer that holds a value of `type`; null if there is none.
static MemRefType getBufferType(Type type) {
  if (type.isIntOrIndexOrFloat() || isa<ComplexType>(type))
    return MemRefType::get({}, type);
  if (auto buffer = dyn_cast<MemRefType>(type))
    return MemRefType::get(buffer.getShape(), buffer.getElementType());
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding() ||
      !BaseMemRefType::isValidElementType(tensor.getElementType()))
    return nullptr;
  return MemRefType::get(tensor.getShape(), tensor.getElementType());
}

static LogicalResult checkSignature(func::FuncOp function) {
  for (Type type : function.getArgumentTypes())
    if (isa<TensorType>(type) && !getBufferType(type))
      return emitError(function.getLoc(), "cannot pass ")
             << type << " as a buffer; expected a dense, ranked tensor";
  for (Type type : function.getResultTypes())
    if (!getBufferType(type))
      return emitError(function.getLoc(), "cannot return ")
             << type
             << " in a buffer; expected a dense, ranked tensor or a scalar";
  return success();
}

static void passTensorsAsBuffers(func::FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (BlockArgument argument : function.getArguments()) {
    Type type = argument.getType();
    if (!isa<TensorType>(type))
      continue;
    argument.setType(getBufferType(type));
    function.setArgAttr(argument.getArgNumber(), graft::readOnlyAttrName,
                        builder.getUnitAttr());
    auto tensor = bufferization::ToTensorOp::create(
        builder, argument.getLoc(), type, argument, /*restrict=*/true,
        /*writable=*/false);
    argument.replaceAllUsesExcept(tensor, tensor);
  }
}

/// The tensors that may be updated in a buffer that `function` wraps as
/// writable.
static SetVector<Value> findWrappedTensors(func::FuncOp function) {
  SetVector<Value> wrapped;
  function.walk([&](bufferization::ToTensorOp wrap) {
    if (wrap.getWritable())
      wrapped.insert(wrap);
  });
  auto add = [&](ValueRange values) {
    wrapped.insert_range(llvm::make_filter_range(
        values, [](Value value) { return isa<TensorType>(value.getType()); }));
  };
  for (size_t next = 0; next < wrapped.size(); ++next) {
    for (OpOperand &use : wrapped[next].getUses()) {
      Operation *user = use.getOwner();
      if (auto writer = dyn_cast<DestinationStyleOpInterface>(user);
          writer && !writer.isDpsInit(&use))
        continue;
      if (user->hasTrait<OpTrait::IsTerminator>() && !isa<func::ReturnOp>(user))
        user = user->getParentOp();
      add(user->getResults());
      for (Region &region : user->getRegions())
        for (Block &block : region)
          add(block.getArguments());
    }
  }
  return wrapped;
}

/// Nothing can be materialized in a read-only tensor, as a constant is and an
/// argument becomes. Such an op only places its result, which a caller cannot
/// observe unless the destination wraps a buffer.
static void dropPlacements(func::FuncOp function) {
  SetVector<Value> wrapped = findWrappedTensors(function);
  SmallVector<bufferization::MaterializeInDestinationOp> placements;
  function.walk([&](bufferization::MaterializeInDestinationOp op) {
    if (op.getResult() && isa<RankedTensorType>(op.getSource().getType()) &&
        !wrapped.contains(op.getDest()))
      placements.push_back(op);
  });
  IRRewriter rewriter(function.getContext());
  for (bufferization::MaterializeInDestinationOp op : placements) {
    rewriter.setInsertionPoint(op);
    Value value = op.getSource();
    // The buffer may change while the result is still needed.
    if (wrapped.contains(value))
      value = bufferization::AllocTensorOp::create(
          rewriter, op.getLoc(), cast<RankedTensorType>(value.getType()),
          ValueRange(), value);
    if (Type type = op.getResult().getType(); type != value.getType())
      value = tensor::CastOp::create(rewriter, op.getLoc(), type, value);
    rewriter.replaceOp(op, value);
  }
}

static void storeResult(OpBuilder &builder, Value result, Value buffer) {
  if (isa<MemRefType>(result.getType())) {
    memref::CopyOp::create(builder, result.getLoc(), result, buffer);
    return;
  }
  if (!isa<TensorType>(result.getType())) {
    memref::StoreOp::create(builder, result.getLoc(), result, buffer);
    return;
  }
  bufferization::MaterializeInDestinationOp::create(
      builder, result.getLoc(), Type(), result, buffer, /*restrict=*/true,
      /*writable=*/true);
}

static void convert(func::FuncOp function) {
  OpBuilder builder(function);
  dropPlacements(function);
  passTensorsAsBuffers(function);
  SmallVector<DictionaryAttr> attributes;
  function.getAllArgAttrs(attributes);

  SmallVector<Value> buffers;
  for (Type type : function.getResultTypes()) {
    buffers.push_back(
        function.front().addArgument(getBufferType(type), function.getLoc()));
    attributes.push_back(builder.getDictionaryAttr(
        builder.getNamedAttr(graft::resultAttrName, builder.getUnitAttr())));
  }
  for (auto terminator : function.getOps<func::ReturnOp>()) {
    builder.setInsertionPoint(terminator);
    for (auto [result, buffer] : llvm::zip(terminator.getOperands(), buffers))
      storeResult(builder, result, buffer);
    terminator.getOperandsMutable().clear();
  }

  function.removeResAttrsAttr();
  function.setFunctionType(
      builder.getFunctionType(function.front().getArgumentTypes(), {}));
  function.setAllArgAttrs(attributes);
}

/// Gives the callers of each function a private copy, which keeps its type.
static LogicalResult separateFromCallers(ModuleOp module,
                                         ArrayRef<func::FuncOp> functions) {
  SymbolTableCollection tables;
  SymbolUserMap users(tables, module);
  SymbolTable symbols(module);
  for (func::FuncOp function : functions) {
    if (users.useEmpty(function))
      continue;
    func::FuncOp copy = function.clone();
    copy.setPrivate();
    StringAttr name = symbols.insert(copy);
    if (failed(SymbolTable::replaceAllSymbolUses(
            function.getSymNameAttr(), name, &module.getBodyRegion())))
      return emitError(function.getLoc(), "cannot find every use of '")
             << function.getName() << "', whose signature must change";
  }
  return success();
}

/// Whether the buffers that `call` passes overlap neither each other nor a
/// global, given that of the arguments of the function around it.
static bool passesDistinctBuffers(func::CallOp call) {
  graft::AliasSet seen(graft::ArgumentAliasing::NoAlias);
  auto caller = call->getParentOfType<func::FuncOp>();
  for (Value operand : call.getOperands()) {
    if (!isa<BaseMemRefType>(operand.getType()))
      continue;
    Value buffer = graft::getUnderlyingBuffer(operand);
    bool isDistinctArgument = caller &&
                              !caller->hasAttr(graft::mayAliasAttrName) &&
                              llvm::is_contained(caller.getArguments(), buffer);
    if (!(graft::isAllocation(buffer) || isDistinctArgument) ||
        seen.mayAlias(operand))
      return false;
    seen.insert(operand);
  }
  return true;
}

/// Only callers from outside promise distinct buffers.
static void markAliasedArguments(ModuleOp module) {
  SymbolTable symbols(module);
  SmallVector<Operation *> pending = {module};
  auto mark = [&](StringRef name) {
    auto callee = symbols.lookup<func::FuncOp>(name);
    if (!callee || callee.isExternal() ||
        callee->hasAttr(graft::mayAliasAttrName) ||
        llvm::none_of(callee.getArgumentTypes(), llvm::IsaPred<BaseMemRefType>))
      return;
    callee->setAttr(graft::mayAliasAttrName,
                    UnitAttr::get(module.getContext()));
    pending.push_back(callee);
  };
  while (!pending.empty())
    pending.pop_back_val()->walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op);
          call && !passesDistinctBuffers(call))
        mark(call.getCallee());
      else if (auto address = dyn_cast<func::ConstantOp>(op))
        mark(address.getValue());
    });
}

namespace {

struct BufferSignature
    : graft::impl::GraftBufferSignatureBase<BufferSignature> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<func::FuncOp> functions;
    for (auto function : module.getOps<func::FuncOp>()) {
      if (!function.isPublic() || function.isExternal())
        continue;
      if (failed(checkSignature(function)))
        return signalPassFailure();
      if (function.getNumResults() != 0 ||
          llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>))
        functions.push_back(function);
      else
        dropPlacements(function);
    }
    if (failed(separateFromCallers(module, functions)))
      return signalPassFailure();
    llvm::for_each(functions, convert);
    markAliasedArguments(module);
  }
};

} // namespace
