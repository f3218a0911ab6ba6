// Replaces each tensor with a dense buffer, one op at a time. Ownership.h says
// why an op may write its destination in place.

#include "Reference/Decompose.h"
#include "Reference/Ownership.h"
#include "Reference/Reference.h"
#include "Reference/Views.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft::reference {
#define GEN_PASS_DEF_GRAFTREFERENCEBUFFERIZE
#include "Reference.h.inc"
} // namespace graft::reference

using namespace mlir;
using namespace graft;
using namespace graft::reference;

/// A global that holds a scalar has rank 0.
static BaseMemRefType getBufferType(Type type) {
  if (auto ranked = dyn_cast<RankedTensorType>(type))
    return MemRefType::get(ranked.getShape(), ranked.getElementType());
  if (auto unranked = dyn_cast<UnrankedTensorType>(type))
    return UnrankedMemRefType::get(unranked.getElementType(), Attribute());
  return MemRefType::get({}, type);
}

static Value castBuffer(LocBuilder &b, Type type, Value buffer) {
  return type == buffer.getType() ? buffer
                                  : memref::CastOp::create(b, type, buffer);
}

static void createGlobal(LocBuilder &b, StringRef name, Type type,
                         Attribute value, bool isConstant) {
  memref::GlobalOp::create(b, name, b.getStringAttr("private"),
                           cast<MemRefType>(getBufferType(type)), value,
                           isConstant, b.getI64IntegerAttr(64));
}

/// A global with no initial value starts as zeros.
static LogicalResult convertGlobal(ml_program::GlobalOp op) {
  auto type = dyn_cast<ShapedType>(op.getType());
  if (op.getType().isIntOrIndexOrFloat())
    type = RankedTensorType::get({}, op.getType());
  if (!isa_and_present<RankedTensorType>(type) || !type.hasStaticShape())
    return emitError(op.getLoc(), "cannot keep a global of type ")
           << op.getType()
           << "; expected a number, or a tensor of static shape";
  LocBuilder b(op.getLoc(), op);
  Attribute value = op.getValueAttr();
  if (!value)
    value = b.getZeroAttr(type);
  else if (isa<IntegerAttr, FloatAttr>(value))
    value = DenseElementsAttr::get(type, value);
  createGlobal(b, op.getSymName(), type,
               dyn_cast_if_present<ElementsAttr>(value), !op.getIsMutable());
  op.erase();
  return success();
}

namespace {

/// Until `finish`, values keep their types, and casts lie between a tensor and
/// its buffer.
class Bufferizer {
public:
  explicit Bufferizer(ModuleOp module) : b(module.getLoc(), module) {}

  LogicalResult rewrite(Operation *op);
  void finish(ModuleOp module);

private:
  Value bridge(Value value, Type type) {
    casts.push_back(UnrealizedConversionCastOp::create(b, type, value));
    return casts.back()->getResult(0);
  }
  Value bufferOf(Value tensor) {
    return bridge(tensor, getBufferType(tensor.getType()));
  }
  Value getGlobal(StringRef name, Type type) {
    return memref::GetGlobalOp::create(b, getBufferType(type), name);
  }

  // Each gives the op's result, as a buffer if it is a tensor.
  Value lower(arith::ConstantOp op);
  Value lower(tensor::ExtractSliceOp op);
  Value lower(tensor::InsertSliceOp op);
  Value lower(bufferization::ToBufferOp op);
  Value lowerGlobalLoad(Operation *op, SymbolRefAttr global);
  FailureOr<Value> lowerAny(Operation *op);

  void writeInPlace(Operation *op, ValueRange destinations);

  LocBuilder b;
  SmallVector<Operation *> casts;
  SymbolTableCollection symbols;
  size_t numConstants = 0;
};

} // namespace

Value Bufferizer::lower(arith::ConstantOp op) {
  Operation *scope = SymbolTable::getNearestSymbolTable(op);
  std::string name;
  do
    name = "graft.constant." + std::to_string(numConstants++);
  while (symbols.getSymbolTable(scope).lookup(name));
  auto top = LocBuilder::atBlockBegin(b.getLoc(), &scope->getRegion(0).front());
  createGlobal(top, name, op.getType(), op.getValue(), /*isConstant=*/true);
  return getGlobal(name, op.getType());
}

Value Bufferizer::lower(tensor::ExtractSliceOp op) {
  return copyBuffer(b, viewSlice(b, bufferOf(op.getSource()), op, op.getType(),
                                 op.getDroppedDims()));
}

Value Bufferizer::lower(tensor::InsertSliceOp op) {
  Value whole = bufferOf(op.getDest());
  Value part = bufferOf(op.getSource());
  assign(b, part,
         viewSlice(b, whole, op, op.getSourceType(), op.getDroppedDims()));
  return whole;
}

Value Bufferizer::lower(bufferization::ToBufferOp op) {
  Value buffer = bufferOf(op.getTensor());
  auto type = cast<BaseMemRefType>(op.getType());
  if (auto ranked = dyn_cast<MemRefType>(buffer.getType());
      ranked && type.getMemorySpace())
    buffer = memref::MemorySpaceCastOp::create(
        b,
        MemRefType(
            MemRefType::Builder(ranked).setMemorySpace(type.getMemorySpace())),
        buffer);
  return castBuffer(b, type, buffer);
}

Value Bufferizer::lowerGlobalLoad(Operation *op, SymbolRefAttr global) {
  Type type = op->getResult(0).getType();
  Value buffer = getGlobal(global.getLeafReference(), type);
  if (!isa<TensorType>(type))
    return memref::LoadOp::create(b, buffer);
  return readsConstantMemory(op) ? buffer : copyBuffer(b, buffer);
}

FailureOr<Value> Bufferizer::lowerAny(Operation *op) {
  auto buffer = [&](unsigned operand) {
    return bufferOf(op->getOperand(operand));
  };
  auto reshape = [&](ValueRange extents) {
    return viewDense(b, buffer(0), cast<ShapedType>(op->getResultTypes()[0]),
                     extents);
  };
  return llvm::TypeSwitch<Operation *, FailureOr<Value>>(op)
      .Case<arith::ConstantOp, tensor::ExtractSliceOp, tensor::InsertSliceOp,
            bufferization::ToBufferOp>([&](auto known) { return lower(known); })
      .Case([&](tensor::EmptyOp empty) -> Value {
        return memref::AllocOp::create(
            b, cast<MemRefType>(getBufferType(empty.getType())),
            empty.getDynamicSizes());
      })
      .Case([&](tensor::DimOp dim) -> Value {
        return memref::DimOp::create(b, buffer(0), dim.getIndex());
      })
      .Case([&](tensor::RankOp) -> Value {
        return memref::RankOp::create(b, buffer(0));
      })
      .Case([&](tensor::ExtractOp extract) -> Value {
        return memref::LoadOp::create(b, buffer(0), extract.getIndices());
      })
      .Case([&](tensor::InsertOp insert) {
        Value dest = bufferOf(insert.getDest());
        memref::StoreOp::create(b, insert.getScalar(), dest,
                                insert.getIndices());
        return dest;
      })
      .Case([&](tensor::CastOp) { return buffer(0); })
      .Case([&](tensor::ExpandShapeOp expand) {
        return reshape(getIndices(b, expand.getMixedOutputShape()));
      })
      .Case([&](tensor::CollapseShapeOp collapse) {
        return reshape(multiplyGroups(b, getExtents(b, buffer(0)),
                                      collapse.getReassociationIndices()));
      })
      .Case([&](tensor::ReshapeOp general) -> Value {
        Value source = buffer(0);
        return memref::ReshapeOp::create(b, getBufferType(general.getType()),
                                         source, buffer(1));
      })
      .Case([&](bufferization::AllocTensorOp) {
        return copyBuffer(b, buffer(0));
      })
      .Case([&](bufferization::DeallocTensorOp) {
        memref::DeallocOp::create(b, buffer(0));
        return Value();
      })
      .Case([&](bufferization::ToTensorOp) {
        Value source = op->getOperand(0);
        return readsConstantMemory(op) ? source : copyBuffer(b, source);
      })
      .Case([&](bufferization::MaterializeInDestinationOp store) {
        memref::CopyOp::create(b, buffer(0), store.getDest());
        return Value();
      })
      .Case<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp>(
          [&](auto load) { return lowerGlobalLoad(op, load.getGlobal()); })
      .Case([&](ml_program::GlobalStoreOp store) {
        Type type = store.getValue().getType();
        Value global = getGlobal(store.getGlobal().getLeafReference(), type);
        if (isa<TensorType>(type))
          memref::CopyOp::create(b, buffer(0), global);
        else
          memref::StoreOp::create(b, store.getValue(), global);
        return Value();
      })
      .Default([](Operation *) { return failure(); });
}

/// For an op that takes buffers too, and then has no results.
void Bufferizer::writeInPlace(Operation *op, ValueRange destinations) {
  OperationState state(op->getLoc(), op->getName());
  state.addOperands(op->getOperands());
  state.addAttributes(op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  b.create(state);
  replace(op, Values(destinations));
}

LogicalResult Bufferizer::rewrite(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  if (isa<linalg::LinalgOp, vector::TransferWriteOp>(op)) {
    if (op->getNumResults() != 0)
      writeInPlace(op, cast<DestinationStyleOpInterface>(op).getDpsInits());
    return success();
  }
  if (auto scatter = dyn_cast<vector::ScatterOp>(op)) {
    writeInPlace(op, scatter.getBase());
    return success();
  }
  FailureOr<Value> result = lowerAny(op);
  if (failed(result)) {
    if (isControlFlow(op) || isView(op) ||
        isa<vector::TransferReadOp, vector::GatherOp>(op))
      return success();
    return emitError(op->getLoc(), "cannot lower '")
           << op->getName() << "' on tensors: the reference does not define it";
  }
  for (Value old : op->getResults())
    old.replaceAllUsesWith(
        isa<TensorType>(old.getType())
            ? bridge(castBuffer(b, getBufferType(old.getType()), *result),
                     old.getType())
            : *result);
  op->erase();
  return success();
}

void Bufferizer::finish(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [](TensorType type) -> Type { return getBufferType(type); });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/false,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  module.walk([&](FunctionOpInterface function) {
    function.setFunctionTypeAttr(
        TypeAttr::get(replacer.replace(function.getFunctionType())));
  });
  for (Operation *cast : casts)
    replace(cast, cast->getOperand(0));
}

namespace {

struct Bufferize : reference::impl::GraftReferenceBufferizeBase<Bufferize> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    decomposeAll(module);
    separateOwners(module);

    SmallVector<Operation *> ops;
    SmallVector<ml_program::GlobalOp> globals;
    module.walk([&](Operation *op) {
      if (auto global = dyn_cast<ml_program::GlobalOp>(op))
        globals.push_back(global);
      else if (hasTensors(op) ||
               isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp,
                   ml_program::GlobalStoreOp>(op))
        ops.push_back(op);
    });
    Bufferizer bufferizer(module);
    for (Operation *op : ops)
      if (failed(bufferizer.rewrite(op)))
        return signalPassFailure();
    for (ml_program::GlobalOp global : globals)
      if (failed(convertGlobal(global)))
        return signalPassFailure();
    bufferizer.finish(module);
  }
};

} // namespace
