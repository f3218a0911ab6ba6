#include "Cpu/Dot.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

static unsigned getBit(DotKind kind) {
  return 1U << static_cast<unsigned>(kind);
}

unsigned cpu::readDotKinds(Operation *op, const Machine &machine) {
  auto names =
      dyn_cast_if_present<ArrayAttr>(findCpuFact(op, "dot_instructions"));
  unsigned kinds = 0;
  for (auto [kind, name, maxBytes] :
       {std::tuple(DotKind::Vpdpbusd, "vpdpbusd", 64),
        {DotKind::Sdot, "sdot", 16},
        {DotKind::Pmaddwd, "pmaddwd", 64},
        {DotKind::Vdpbf16ps, "vdpbf16ps", 64}})
    if (names && machine.vectorBytes <= maxBytes &&
        llvm::is_contained(names, StringAttr::get(names.getContext(), name)))
      kinds |= getBit(kind);
  return kinds;
}

static unsigned getBits(Value value) {
  return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
}

static Value emitInteger(OpBuilder &builder, Location loc, Type type,
                         int64_t number) {
  TypedAttr value = builder.getIntegerAttr(getElementTypeOrSelf(type), number);
  if (auto vector = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vector, value);
  return arith::ConstantOp::create(builder, loc, value);
}

int64_t NarrowFactor::getOffset() const {
  unsigned bits = type.getIntOrFloatBitWidth();
  if (isSourceSigned == isSigned || (isSigned && getBits(source) < bits))
    return 0;
  return (isSigned ? -1 : 1) * (int64_t{1} << (bits - 1));
}

Value NarrowFactor::emitNarrow(OpBuilder &builder, Location loc,
                               Value value) const {
  if (value.getType() != type)
    value = isSourceSigned
                ? Value(arith::ExtSIOp::create(builder, loc, type, value))
                : arith::ExtUIOp::create(builder, loc, type, value);
  if (getOffset() == 0)
    return value;
  return arith::XOrIOp::create(
      builder, loc, value,
      emitInteger(builder, loc, type, -std::abs(getOffset())));
}

Value NarrowFactor::emitZero(OpBuilder &builder, Location loc,
                             Value value) const {
  Value offset = emitInteger(builder, loc, builder.getI32Type(), getOffset());
  if (!value)
    return offset;
  return isZeroPointAdded
             ? builder.createOrFold<arith::SubIOp>(loc, offset, value)
             : builder.createOrFold<arith::AddIOp>(loc, value, offset);
}

/// `factor` as an extended integer, less a number that `depth` leaves alone.
static std::optional<NarrowFactor> matchInteger(LinalgOp op, Value factor,
                                                ArrayRef<unsigned> depth) {
  NarrowFactor narrow;
  Operation *step = factor.getDefiningOp();
  if (isa_and_present<arith::SubIOp, arith::AddIOp>(step)) {
    narrow.zeroPoint = step->getOperand(1);
    narrow.isZeroPointAdded = isa<arith::AddIOp>(step);
    llvm::SmallBitVector loops = getLoopsOf(op, narrow.zeroPoint);
    if (llvm::any_of(depth, [&](unsigned loop) { return loops[loop]; }))
      return std::nullopt;
    step = step->getOperand(0).getDefiningOp();
  }
  if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(step))
    return std::nullopt;
  narrow.source = step->getOperand(0);
  narrow.isSourceSigned = isa<arith::ExtSIOp>(step);
  return narrow;
}

static std::optional<NarrowFactor> matchBfloat(Value factor) {
  if (auto extension = factor.getDefiningOp<arith::ExtFOp>();
      extension && factor.getType().isF32())
    factor = extension.getIn();
  if (!factor.getType().isBF16())
    return std::nullopt;
  NarrowFactor narrow;
  narrow.source = factor;
  narrow.type = factor.getType();
  return narrow;
}

std::optional<Dot> Dot::find(LinalgOp op, const Contraction &contraction,
                             unsigned kinds) {
  auto has = [&](DotKind kind) { return (kinds & getBit(kind)) != 0; };
  if (!contraction.left.getType().isInteger(32)) {
    std::optional<NarrowFactor> left = matchBfloat(contraction.left),
                                right = matchBfloat(contraction.right);
    if (left && right && has(DotKind::Vdpbf16ps))
      return Dot{DotKind::Vdpbf16ps, *left, *right};
    return std::nullopt;
  }
  std::optional<NarrowFactor> left = matchInteger(op, contraction.left,
                                                  contraction.depth),
                              right = matchInteger(op, contraction.right,
                                                   contraction.depth);
  if (!left || !right)
    return std::nullopt;
  for (auto [kind, bits] : {std::pair(DotKind::Vpdpbusd, 8U),
                            {DotKind::Sdot, 8U},
                            {DotKind::Pmaddwd, 16U}}) {
    if (!has(kind) || getBits(left->source) > bits ||
        getBits(right->source) > bits)
      continue;
    left->type = right->type = IntegerType::get(op.getContext(), bits);
    // It takes one factor of each signedness. Moving the right one costs sums
    // of the rows, which are fewer than the columns as a rule.
    if (kind == DotKind::Vpdpbusd) {
      left->isSigned = left->isSourceSigned;
      right->isSigned = !left->isSigned;
    }
    return Dot{kind, *left, *right};
  }
  return std::nullopt;
}

/// As a call and not an op of the LLVM dialect, which would keep MLIR's
/// deallocation from the whole module.
static Value callIntrinsic(Emitter &e, const Twine &intrinsic, Type result,
                           ValueRange operands) {
  return callExternal(e, ("llvm." + intrinsic).str(), result, operands);
}

Value Dot::emit(Emitter &e, Value sums, Value a, Value b) const {
  auto type = cast<VectorType>(sums.getType());
  int64_t bits = 32 * type.getNumElements();
  switch (kind) {
  case DotKind::Vpdpbusd:
    if (left.isSigned)
      std::swap(a, b);
    return callIntrinsic(e, "x86.avx512.vpdpbusd." + Twine(bits), type,
                         {sums, a, b});
  case DotKind::Sdot:
    return callIntrinsic(e, "aarch64.neon.sdot.v4i32.v16i8", type,
                         {sums, b, a});
  case DotKind::Vdpbf16ps:
    return callIntrinsic(e, "x86.avx512bf16.dpbf16ps." + Twine(bits), type,
                         {sums, b, a});
  case DotKind::Pmaddwd:
    break;
  }
  StringRef name = "x86.sse2.pmadd.wd";
  if (bits != 128)
    name = bits == 256 ? "x86.avx2.pmadd.wd" : "x86.avx512.pmaddw.d.512";
  return e.create<arith::AddIOp>(sums, callIntrinsic(e, name, type, {a, b}));
}

Value cpu::emitWord(OpBuilder &builder, Location loc, ValueRange parts) {
  auto getType = [&](unsigned bits) -> Type {
    Type element = builder.getIntegerType(bits);
    auto vector = dyn_cast<VectorType>(parts.front().getType());
    return vector ? vector.clone(element) : element;
  };
  unsigned bits = getBits(parts.front());
  Value word;
  for (auto [number, part] : llvm::enumerate(parts)) {
    Value wide = arith::ExtUIOp::create(
        builder, loc, getType(32),
        builder.createOrFold<arith::BitcastOp>(loc, getType(bits), part));
    wide = builder.createOrFold<arith::ShLIOp>(
        loc, wide,
        emitInteger(builder, loc, getType(32),
                    static_cast<int64_t>(number * bits)));
    word = word ? arith::OrIOp::create(builder, loc, word, wide) : wide;
  }
  return word;
}
