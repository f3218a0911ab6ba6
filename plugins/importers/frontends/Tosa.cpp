// TOSA as TFLite's converter writes it: with quantized and unsigned types.

#include "FrontEnds.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTPREPARETOSA
#define GEN_PASS_DEF_GRAFTRESOLVESIGNCASTS
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using quant::QuantizedType;

static Type dropSign(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer ? IntegerType::get(type.getContext(), integer.getWidth())
                 : type;
}

/// Computes an element of a signless type from another.
using Body = function_ref<Value(ImplicitLocOpBuilder &, Value, Type)>;

/// Replaces an op from one ranked tensor to another of its shape.
static void replaceElementwise(Operation *op, Body body) {
  Value source = op->getOperand(0);
  Type result = op->getResult(0).getType();
  if (!isa<RankedTensorType>(source.getType()))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto retype = [&](Value value, Type type) -> Value {
    if (value.getType() == type)
      return value;
    return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
  };
  Type element = getElementTypeOrSelf(result);
  auto sizes = tensor::getMixedSizes(b, b.getLoc(), source);
  Value empty = tensor::EmptyOp::create(b, sizes, element);
  AffineMap all = b.getMultiDimIdentityMap(sizes.size());
  auto generic = linalg::GenericOp::create(
      b, empty.getType(), source, empty, ArrayRef{all, all},
      SmallVector<utils::IteratorType>(sizes.size(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &, Location, ValueRange elements) {
        Value x = retype(elements[0], dropSign(elements[0].getType()));
        linalg::YieldOp::create(b,
                                retype(body(b, x, dropSign(element)), element));
      });
  op->getResult(0).replaceAllUsesWith(
      b.createOrFold<tensor::CastOp>(result, generic.getResult(0)));
  op->erase();
}

static void lowerUnsignedClamp(Operation *op) {
  replaceElementwise(op, [&](ImplicitLocOpBuilder &b, Value x, Type type) {
    auto bound = [&](StringRef name) -> Value {
      APInt number = op->getAttrOfType<IntegerAttr>(name).getValue();
      return arith::ConstantOp::create(
          b, b.getIntegerAttr(
                 type, number.zextOrTrunc(type.getIntOrFloatBitWidth())));
    };
    x = arith::MaxUIOp::create(b, x, bound("min_val"));
    x = arith::MinUIOp::create(b, x, bound("max_val"));
    return x;
  });
}

/// Rounds to the nearest even, and saturates.
static Value roundToUnsigned(ImplicitLocOpBuilder &b, Value x, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  FloatType exact =
      width > 16 || x.getType().isF64() ? b.getF64Type() : b.getF32Type();
  auto number = [&](double value) -> Value {
    return arith::ConstantOp::create(b, b.getFloatAttr(exact, value));
  };
  if (x.getType() != exact)
    x = arith::ExtFOp::create(b, exact, x);
  double limit = std::ldexp(1, static_cast<int>(width));
  x = math::RoundEvenOp::create(b, x);
  x = arith::MaxNumFOp::create(b, x, number(0));
  x = arith::MinNumFOp::create(b, x,
                               number(std::floor(std::nextafter(limit, 0))));
  return arith::FPToUIOp::create(b, type, x);
}

static void lowerUnsignedCast(Operation *op) {
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  if (isa<FloatType>(from) && to.isUnsignedInteger())
    replaceElementwise(op, roundToUnsigned);
  else if (from.isUnsignedInteger() && to.isInteger() &&
           to.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth())
    replaceElementwise(op, [](ImplicitLocOpBuilder &b, Value x, Type type) {
      return arith::ExtUIOp::create(b, type, x).getResult();
    });
}

static bool isUnsignedQuantized(Type type) {
  auto quantized = dyn_cast<QuantizedType>(getElementTypeOrSelf(type));
  return quantized && !quantized.isSigned();
}

/// Whether the op moves numbers about, or knows what to make of unsigned ones.
static bool takesUnsigned(Operation *op) {
  return op->getName().getDialectNamespace() != "tosa" ||
         llvm::is_contained({"cast", "clamp", "concat", "cond_if", "gather",
                             "identity", "max_pool2d", "pad", "rescale",
                             "reshape", "reverse", "scatter", "select", "slice",
                             "tile", "transpose", "while_loop", "yield"},
                            op->getName().stripDialect());
}

static Type getStorageType(QuantizedType type) {
  if (type.isSigned())
    return type.getStorageType();
  return IntegerType::get(type.getContext(), type.getStorageTypeIntegralWidth(),
                          IntegerType::Unsigned);
}

/// The values of a quantized tosa.const may differ from its result in sign.
static void matchSign(Operation *constant) {
  Value result = constant->getResult(0);
  auto values = constant->getAttrOfType<ElementsAttr>("values");
  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (!type || values.getElementType() == type.getElementType())
    return;
  if (auto dense = dyn_cast<DenseElementsAttr>(values))
    constant->setAttr("values", dense.bitcast(type.getElementType()));
  else if (auto resource = dyn_cast<DenseResourceElementsAttr>(values))
    constant->setAttr("values", DenseResourceElementsAttr::get(
                                    type, resource.getRawHandle()));
}

/// Gives whether there were any.
static FailureOr<bool> stripQuantizedTypes(ModuleOp module) {
  bool isQuantized = false;
  auto note = [&](TypeRange types) {
    for (Type type : types)
      isQuantized |= isa<QuantizedType>(getElementTypeOrSelf(type));
  };
  WalkResult check = module.walk([&](Operation *op) -> WalkResult {
    note(op->getResultTypes());
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      note(function.getArgumentTypes());
    if (llvm::any_of(op->getOperandTypes(), isUnsignedQuantized) &&
        !takesUnsigned(op))
      return emitError(op->getLoc(), "TOSA does not define '")
             << op->getName()
             << "' on unsigned numbers; rescale them to a signed type first";
    return success();
  });
  if (check.wasInterrupted())
    return failure();
  if (!isQuantized)
    return false;

  AttrTypeReplacer replacer;
  replacer.addReplacement(getStorageType);
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  module.walk([](Operation *op) {
    StringRef name = op->getName().getStringRef();
    if (name == "tosa.const")
      matchSign(op);
    if (name != "quant.scast")
      return;
    OpBuilder b(op);
    SmallVector<Value, 1> same;
    b.createOrFold<UnrealizedConversionCastOp>(
        same, op->getLoc(), op->getResultTypes(), op->getOperands());
    op->replaceAllUsesWith(same);
    op->erase();
  });
  return true;
}

namespace {

struct PrepareTosa : graft::impl::GraftPrepareTosaBase<PrepareTosa> {
  void runOnOperation() override {
    FailureOr<bool> isQuantized = stripQuantizedTypes(getOperation());
    if (failed(isQuantized))
      return signalPassFailure();
    bool mayHaveChanged = *isQuantized;
    getOperation().walk([&](Operation *op) {
      StringRef name = op->getName().getStringRef();
      mayHaveChanged |= name.starts_with("tosa.");
      if (name == "tosa.cast")
        lowerUnsignedCast(op);
      else if (name == "tosa.clamp" &&
               getElementTypeOrSelf(op->getOperand(0)).isUnsignedInteger())
        lowerUnsignedClamp(op);
    });
    // This spares other payloads a run of the verifier.
    if (!mayHaveChanged)
      markAllAnalysesPreserved();
  }
};

struct ResolveSignCasts
    : graft::impl::GraftResolveSignCastsBase<ResolveSignCasts> {
  void runOnOperation() override {
    getOperation()->walk([](UnrealizedConversionCastOp op) {
      if (op->getNumOperands() != 1 || op->getNumResults() != 1)
        return;
      auto from = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
      auto to = dyn_cast<RankedTensorType>(op->getResult(0).getType());
      if (from && to && succeeded(verifyCompatibleShape(from, to)) &&
          dropSign(from.getElementType()) == dropSign(to.getElementType()))
        replaceElementwise(
            op, [](ImplicitLocOpBuilder &, Value x, Type) { return x; });
    });
  }
};

} // namespace
