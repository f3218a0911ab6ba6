#include "Tensors/Builder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;

namespace graft::onnx {

static Scalar refuse(Builder &builder, const Twine &message) {
  fail(builder, message);
  return {};
}

/// An op of one result. Outside of a body it is folded at once.
static Scalar create(Builder &builder, const Twine &name, ValueRange operands,
                     DataType type, ArrayRef<NamedAttribute> attributes = {}) {
  ImplicitLocOpBuilder at = builder.getScalarBuilder();
  Operation *op =
      at.OpBuilder::create(at.getLoc(), at.getStringAttr(name), operands,
                           toMlirType(type, at.getContext()), attributes);
  if (!builder.body)
    builder.folder.visit(op);
  return {builder, op->getResult(0), type};
}

Scalar constant(Builder &builder, DataType type, Scalar literal) {
  if (literal.value && literal.type != type)
    fail(builder, "expected operands of one type, got " + getName(type) +
                      " and " + getName(literal.type));
  if (!isNumeric(type))
    fail(builder, "tensors of type " + getName(type) + " are not supported");
  if (builder.hasFailed)
    return {};
  if (literal.value)
    return literal;
  if (isFloat(type) && !literal.integer.isStatic())
    return constant(builder, DataType::Index, literal).to(type);

  Element element = literal.integer;
  if (isFloat(type))
    element =
        fromReal(literal.isReal ? literal.real
                                : static_cast<double>(element.getStatic()));
  else if (literal.isReal && std::abs(literal.real) < 0x1p63)
    element = static_cast<int64_t>(literal.real);
  else if (literal.isReal)
    return refuse(builder, "a number does not fit " + getName(type));
  Type held = toMlirType(type, builder.getContext());
  Value value = builder.materialize(narrow(element, held), held);
  if (!builder.body && !element.isStatic())
    builder.folder.visit(value.getDefiningOp());
  return {builder, value, type};
}

Scalar getLowest(DataType type) {
  if (isFloat(type))
    return -HUGE_VAL;
  return isSigned(type) ? llvm::minIntN(describe(type).bits) : 0;
}

Scalar getHighest(DataType type) {
  if (isFloat(type))
    return HUGE_VAL;
  if (isSigned(type))
    return llvm::maxIntN(describe(type).bits);
  return llvm::maskTrailingOnes<uint64_t>(describe(type).bits);
}

/// Makes both values of one type; null after an error.
static Builder *unify(Scalar &a, Scalar &b) {
  Scalar typed = a.getValue() ? a : b;
  Builder *builder = typed.getBuilder();
  if (!builder)
    return nullptr;
  a = constant(*builder, typed.getType(), a);
  b = constant(*builder, typed.getType(), b);
  return builder->hasFailed ? nullptr : builder;
}

/// The op that is named for the operands' kind; an empty name refuses it.
static Scalar apply(Scalar a, Scalar b, StringRef forFloats,
                    StringRef forSigned, StringRef forUnsigned) {
  Builder *builder = unify(a, b);
  if (!builder)
    return {};
  DataType type = a.getType();
  StringRef name = isFloat(type)    ? forFloats
                   : isSigned(type) ? forSigned
                                    : forUnsigned;
  if (name.empty())
    return refuse(*builder, "it does not take " + getName(type));
  return create(*builder, name, {a.getValue(), b.getValue()}, type);
}

Scalar operator+(Scalar a, Scalar b) {
  return apply(a, b, "arith.addf", "arith.addi", "arith.addi");
}
Scalar operator-(Scalar a, Scalar b) {
  return apply(a, b, "arith.subf", "arith.subi", "arith.subi");
}
Scalar operator*(Scalar a, Scalar b) {
  return apply(a, b, "arith.mulf", "arith.muli", "arith.muli");
}
Scalar operator/(Scalar a, Scalar b) {
  return apply(a, b, "arith.divf", "arith.divsi", "arith.divui");
}
Scalar operator%(Scalar a, Scalar b) {
  return apply(a, b, "arith.remf", "arith.remsi", "arith.remui");
}
Scalar operator&(Scalar a, Scalar b) {
  return apply(a, b, "", "arith.andi", "arith.andi");
}
Scalar operator|(Scalar a, Scalar b) {
  return apply(a, b, "", "arith.ori", "arith.ori");
}
Scalar operator^(Scalar a, Scalar b) {
  return apply(a, b, "", "arith.xori", "arith.xori");
}
Scalar operator<<(Scalar a, Scalar b) {
  return apply(a, b, "", "arith.shli", "arith.shli");
}
Scalar operator>>(Scalar a, Scalar b) {
  return apply(a, b, "", "arith.shrsi", "arith.shrui");
}
Scalar min(Scalar a, Scalar b) {
  return apply(a, b, "arith.minimumf", "arith.minsi", "arith.minui");
}
Scalar max(Scalar a, Scalar b) {
  return apply(a, b, "arith.maximumf", "arith.maxsi", "arith.maxui");
}
Scalar pow(Scalar a, Scalar b) { return apply(a, b, "math.powf", "", ""); }

Scalar operator~(Scalar a) { return a ^ -1; }

Scalar operator-(Scalar a) {
  if (!isFloat(a.getType()))
    return 0 - a;
  return create(*a.getBuilder(), "arith.negf", a.getValue(), a.getType());
}

Scalar abs(Scalar a) {
  if (isFloat(a.getType()))
    return call("absf", a);
  return isSigned(a.getType()) ? max(a, -a) : a;
}

Scalar call(StringRef function, Scalar a) {
  if (!a.getValue())
    return {};
  if (!isFloat(a.getType()))
    return refuse(*a.getBuilder(), "it does not take " + getName(a.getType()));
  return create(*a.getBuilder(), "math." + function, a.getValue(), a.getType());
}

using arith::CmpFPredicate;
using arith::CmpIPredicate;

static Scalar compare(Scalar a, Scalar b, CmpFPredicate forFloats,
                      CmpIPredicate forSigned, CmpIPredicate forUnsigned) {
  Builder *builder = unify(a, b);
  if (!builder)
    return {};
  DataType type = a.getType();
  auto predicate =
      isFloat(type)
          ? static_cast<int64_t>(forFloats)
          : static_cast<int64_t>(isSigned(type) ? forSigned : forUnsigned);
  return create(
      *builder, isFloat(type) ? "arith.cmpf" : "arith.cmpi",
      {a.getValue(), b.getValue()}, DataType::Bool,
      NamedAttribute("predicate", builder->ops.getI64IntegerAttr(predicate)));
}

Scalar operator==(Scalar a, Scalar b) {
  return compare(a, b, CmpFPredicate::OEQ, CmpIPredicate::eq,
                 CmpIPredicate::eq);
}
Scalar operator!=(Scalar a, Scalar b) {
  return compare(a, b, CmpFPredicate::UNE, CmpIPredicate::ne,
                 CmpIPredicate::ne);
}
Scalar operator<(Scalar a, Scalar b) {
  return compare(a, b, CmpFPredicate::OLT, CmpIPredicate::slt,
                 CmpIPredicate::ult);
}
Scalar operator<=(Scalar a, Scalar b) {
  return compare(a, b, CmpFPredicate::OLE, CmpIPredicate::sle,
                 CmpIPredicate::ule);
}
Scalar operator>(Scalar a, Scalar b) { return b < a; }
Scalar operator>=(Scalar a, Scalar b) { return b <= a; }

Scalar select(Scalar condition, Scalar a, Scalar b) {
  Builder *builder = unify(a, b);
  if (!builder || !constant(*builder, DataType::Bool, condition).getValue() ||
      !condition.getValue())
    return {};
  return create(*builder, "arith.select",
                {condition.getValue(), a.getValue(), b.getValue()},
                a.getType());
}

/// Between two types that hold themselves.
static Scalar convert(Scalar x, DataType to) {
  Builder &builder = *x.getBuilder();
  DataType from = describe(x.getType()).storage;
  auto cast = [&](StringRef name) {
    return create(builder, "arith." + name, x.getValue(), to);
  };
  unsigned fromBits = describe(from).bits, toBits = describe(to).bits;
  if (from == to)
    return {builder, x.getValue(), to};
  if (to == DataType::Bool)
    return x != 0;
  if (from == DataType::Index || to == DataType::Index) {
    if (!isInteger(from) || !isInteger(to))
      return x.to(DataType::Int64).to(to);
    return cast(isUnsigned(from) ? "index_castui" : "index_cast");
  }
  if (isFloat(from) && isFloat(to))
    return fromBits == toBits ? x.to(DataType::Float).to(to)
                              : cast(fromBits < toBits ? "extf" : "truncf");
  // So a float that does not fit a narrow integer wraps, as it does in C.
  if (isFloat(from) && toBits < 32)
    return x.to(DataType::Int32).to(to);
  if (isFloat(from))
    return cast(isSigned(to) ? "fptosi" : "fptoui");
  if (isFloat(to))
    return cast(isSigned(from) ? "sitofp" : "uitofp");
  if (fromBits == toBits)
    return {builder, x.getValue(), to};
  return cast(fromBits > toBits ? "trunci"
              : isSigned(from)  ? "extsi"
                                : "extui");
}

/// The float that `x` rounds to in `type`, which is narrower than a half.
static Scalar roundTo(Scalar x, DataType type, bool saturate) {
  const llvm::fltSemantics &semantics = describe(type).getSemantics();
  double largest = APFloat::getLargest(semantics).convertToDouble();
  double normal = APFloat::getSmallestNormalized(semantics).convertToDouble();
  int mantissa = static_cast<int>(APFloat::semanticsPrecision(semantics)) - 1;
  Scalar power =
      (x.bitcast(DataType::Int32) & 0x7f800000).bitcast(DataType::Float);
  Scalar unit = clamp(power, normal, 0x1p127) * std::ldexp(1.0, -mantissa);
  Scalar rounded = roundEven(x / unit) * unit;
  if (type == DataType::Float8E4M3FNUZ || type == DataType::Float8E5M2FNUZ)
    rounded = rounded + 0.0; // They have no negative zero.
  if (saturate || !APFloat::semanticsHasNaN(semantics))
    return clamp(rounded, -largest, largest);
  return select(abs(rounded) <= largest, rounded,
                x * (APFloat::semanticsHasInf(semantics) ? HUGE_VAL : NAN));
}

Scalar Scalar::to(DataType target, bool saturate) const {
  if (!value || builder->hasFailed)
    return {};
  if (type == target)
    return *this;
  if (!isNumeric(target) || target == DataType::Float8E8M0)
    return refuse(*builder,
                  "casts to " + getName(target) + " are not supported");
  const DataTypeInfo &info = describe(target);
  if (info.storage == target)
    return convert(*this, target);
  Scalar held;
  if (isFloat(target)) {
    held = roundTo(to(DataType::Float), target, saturate).to(info.storage);
  } else {
    Scalar whole = isFloat(type) ? to(DataType::Int32) : *this;
    held = (whole.to(info.storage) << (8 - info.bits)) >> (8 - info.bits);
  }
  return held.value ? Scalar(*builder, held.value, target) : Scalar();
}

Scalar Scalar::bitcast(DataType target) const {
  if (!value)
    return {};
  if (describe(type).bits != describe(target).bits ||
      describe(type).storage != type || describe(target).storage != target)
    return refuse(*builder, "cannot take the bits of " + getName(type) +
                                " as " + getName(target));
  return create(*builder, "arith.bitcast", value, target);
}

} // namespace graft::onnx
