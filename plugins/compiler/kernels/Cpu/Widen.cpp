// From scalar code to vector code. A value stays a scalar while it is the same
// in all lanes, or is an index that grows by a known step from lane to lane.

#include "Cpu/Lanes.h"
#include "graft/Types.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

static bool isWidenable(Type type) {
  if (auto buffer = dyn_cast<MemRefType>(type)) {
    Type element = buffer.getElementType();
    return (buffer.getLayout().isIdentity() || buffer.isStrided()) &&
           !isa<MemRefType>(element) && isWidenable(element);
  }
  if (type.isSignlessInteger())
    return llvm::is_contained({1U, 4U, 8U, 16U, 32U, 64U},
                              type.getIntOrFloatBitWidth());
  return isa<IndexType, BFloat16Type, Float16Type, Float32Type, Float64Type>(
      type);
}

static bool isWidenable(Operation *op) {
  if (!llvm::all_of(op->getOperandTypes(),
                    [](Type type) { return isWidenable(type); }))
    return false;
  for (Type type : op->getResultTypes())
    if (isa<MemRefType>(type) || !isWidenable(type))
      return false;
  if (auto dim = dyn_cast<memref::DimOp>(op))
    return dim.getConstantIndex().has_value();
  return isa<linalg::LinalgOp, linalg::IndexOp, linalg::YieldOp, scf::IfOp,
             scf::YieldOp, arith::ConstantOp, affine::AffineApplyOp,
             memref::LoadOp>(op) ||
         (llvm::is_contained({"arith", "math"},
                             op->getName().getDialectNamespace()) &&
          op->hasTrait<OpTrait::Vectorizable>());
}

Outcome cpu::requireWidenable(linalg::LinalgOp op, const Target &target) {
  Operation *found = nullptr;
  op->walk([&](Operation *part) {
    if (!found &&
        (!isWidenable(part) || (part != op && isa<linalg::LinalgOp>(part))))
      found = part;
  });
  if (found)
    return target.refuse()
           << "expected arithmetic, loads and branches on integers and floats "
              "that a CPU has, in strided buffers; found '"
           << found->getName() << "'";
  return Outcome::success();
}

namespace {

/// A vector, or the scalar of the first lane and its step.
struct Wide {
  Value value;
  int64_t step = 0;

  bool isVector() const { return isa<VectorType>(value.getType()); }
  bool isUniform() const { return !isVector() && step == 0; }
};

/// Where the lanes of an access are: a step apart, or at `offsets`.
struct Place {
  Address address;
  int64_t step = 0;
  Value offsets = nullptr;
};

class Widener {
public:
  Widener(Emitter &e, const Lanes &lanes) : e(e), lanes(lanes) {
    if (lanes.count)
      mask = emitMask(e, lanes);
  }

  void set(Value scalar, Wide wide) { known[scalar] = wide; }
  void setVectors(ValueRange scalars, ValueRange vectors) {
    for (auto [scalar, vector] : llvm::zip(scalars, vectors))
      set(scalar, {vector});
  }

  /// Gives the vectors that the block yields.
  Values emit(Block &block) {
    for (Operation &op : block.without_terminator())
      llvm::TypeSwitch<Operation *>(&op)
          .Case<memref::LoadOp, memref::StoreOp, memref::PrefetchOp, scf::ForOp,
                scf::IfOp>([&](auto typed) { emitOp(typed); })
          .Default([&](Operation *other) { emitArithmetic(other); });
    return getVectors(block.getTerminator()->getOperands());
  }

private:
  Wide get(Value scalar) const { return known.lookup_or(scalar, Wide{scalar}); }
  VectorType getType(Type element) const {
    return VectorType::get(lanes.width, element);
  }
  Value splat(Value scalar) {
    return e.create<vector::BroadcastOp>(getType(scalar.getType()), scalar);
  }
  Value getMask() { return mask ? mask : emitMask(e, lanes); }

  Value getSteps(Type element, int64_t step) {
    SmallVector<Attribute> steps;
    for (int64_t lane : llvm::seq(lanes.width))
      steps.push_back(IntegerAttr::get(
          element, static_cast<int64_t>(static_cast<uint64_t>(step) * lane)));
    return e.create<arith::ConstantOp>(
        DenseElementsAttr::get(getType(element), steps));
  }

  Value getVector(Value scalar) {
    Wide wide = get(scalar);
    if (wide.isVector())
      return wide.value;
    Value same = splat(wide.value);
    return wide.step == 0 ? same
                          : e.create<arith::AddIOp>(
                                same, getSteps(scalar.getType(), wide.step));
  }
  Values getVectors(ValueRange scalars) {
    return llvm::map_to_vector(scalars,
                               [&](Value scalar) { return getVector(scalar); });
  }

  Place locate(Value buffer, ValueRange indices) {
    Place place;
    Values firsts;
    SmallVector<OpFoldResult> strides(e.getStrides(buffer));
    for (auto [index, stride] : llvm::zip(indices, strides)) {
      Wide wide = get(index);
      std::optional<int64_t> distance = getConstantIntValue(stride);
      if (wide.isUniform() || (!wide.isVector() && distance)) {
        firsts.push_back(wide.value);
        place.step += wide.step * distance.value_or(0);
        continue;
      }
      firsts.push_back(e.get(0));
      Value part =
          e.create<arith::MulIOp>(getVector(index), splat(e.getSize(stride)));
      place.offsets =
          place.offsets ? e.create<arith::AddIOp>(place.offsets, part) : part;
    }
    place.address = e.getAddress(buffer, firsts);
    if (lanes.width == 1)
      place.step = 1;
    return place;
  }

  Value getOffsets(const Place &place) {
    if (!place.offsets && llvm::isInt<32>(place.step * lanes.width))
      return getSteps(e.builder.getI32Type(), place.step);
    Value steps = getSteps(e.builder.getIndexType(), place.step);
    return place.offsets ? e.create<arith::AddIOp>(place.offsets, steps)
                         : steps;
  }

  Value loadRun(VectorType type, Address address, Value runMask) {
    if (!runMask)
      return e.load(type, address);
    return e.create<vector::MaskedLoadOp>(
        type, address.flat, address.position.value, runMask, e.getZero(type));
  }

  /// Loads all elements from the first lane's to the last's, and picks.
  Value loadSpaced(Type element, const Place &place) {
    int64_t length = lanes.width * place.step;
    Value runMask;
    if (lanes.count)
      runMask = emitMask(
          e, {lanes.first, length, (e.get(lanes.count) - 1) * place.step + 1});
    else
      length -= place.step - 1;
    Value run =
        loadRun(VectorType::get(length, element), place.address, runMask);
    return e.create<vector::ShuffleOp>(
        run, run,
        llvm::map_to_vector(llvm::seq(lanes.width),
                            [&](int64_t lane) { return lane * place.step; }));
  }

  void emitOp(memref::LoadOp op) {
    Place place = locate(op.getMemRef(), op.getIndices());
    auto [flat, position] = place.address;
    VectorType type = getType(op.getType());
    bool isPlain = !place.offsets && !isDivergent;
    Value value;
    if (!place.offsets && place.step == 1)
      value = loadRun(type, place.address, mask);
    else if (isPlain && place.step == 0)
      value = e.create<memref::LoadOp>(flat, position.value);
    else if (isPlain && place.step > 0 && place.step <= maxSpacing)
      value = loadSpaced(op.getType(), place);
    else
      value = e.create<vector::GatherOp>(type, flat, position.value,
                                         getOffsets(place), getMask(),
                                         e.getZero(type));
    set(op, {value});
  }

  void emitOp(memref::StoreOp op) {
    Place place = locate(op.getMemRef(), op.getIndices());
    auto [flat, position] = place.address;
    Value value = getVector(op.getValue());
    if (place.offsets || place.step != 1)
      e.create<vector::ScatterOp>(Type(), flat, position.value,
                                  getOffsets(place), getMask(), value);
    else if (mask)
      e.create<vector::MaskedStoreOp>(flat, position.value, mask, value);
    else
      e.store(value, place.address);
  }

  /// Takes the lanes to be contiguous.
  void emitOp(memref::PrefetchOp op) {
    Address first = locate(op.getMemref(), op.getIndices()).address;
    int64_t line = 64 / getElementBytes(op.getMemRefType().getElementType());
    for (int64_t lane = 0; lane < lanes.width; lane += line)
      e.create<memref::PrefetchOp>(first.flat, (first + lane).position.value,
                                   op.getIsWrite(), op.getLocalityHint(),
                                   /*isDataCache=*/true);
  }

  void emitOp(scf::ForOp op) {
    auto loop = e.create<scf::ForOp>(
        get(op.getLowerBound()).value, get(op.getUpperBound()).value,
        get(op.getStep()).value, getVectors(op.getInitArgs()),
        [&](OpBuilder &, Location, Value index, ValueRange carried) {
          set(op.getInductionVar(), {index});
          setVectors(op.getRegionIterArgs(), carried);
          e.create<scf::YieldOp>(emit(*op.getBody()));
        });
    loop->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    setVectors(op.getResults(), loop.getResults());
  }

  Values emitSide(Region &side) {
    return side.empty() ? Values() : emit(side.front());
  }

  Values emitSideWhere(Value condition, Region &side) {
    // Unlike `and`, this hides the poison of the lanes that are off.
    Value both = e.create<arith::SelectOp>(getMask(), condition,
                                           e.getZero(condition.getType()));
    llvm::SaveAndRestore keptMask(mask, both);
    llvm::SaveAndRestore keptDivergence(isDivergent, true);
    return emitSide(side);
  }

  void emitOp(scf::IfOp op) {
    if (Wide condition = get(op.getCondition()); condition.isUniform())
      return setVectors(op.getResults(),
                        e.choose(
                            condition.value,
                            [&] { return emitSide(op.getThenRegion()); },
                            [&] { return emitSide(op.getElseRegion()); }));
    Value holds = getVector(op.getCondition());
    Value fails = e.create<arith::CmpIOp>(arith::CmpIPredicate::eq, holds,
                                          e.getZero(holds.getType()));
    Values then = emitSideWhere(holds, op.getThenRegion());
    Values otherwise = emitSideWhere(fails, op.getElseRegion());
    for (auto [result, a, b] : llvm::zip(op.getResults(), then, otherwise))
      set(result, {e.create<arith::SelectOp>(holds, a, b)});
  }

  /// The step of the result of `op`, if it stays a scalar.
  std::optional<int64_t> getStep(Operation *op) const {
    SmallVector<Wide> operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return get(operand); });
    if (llvm::all_of(operands, std::mem_fn(&Wide::isUniform)))
      return 0;
    if (llvm::any_of(operands, std::mem_fn(&Wide::isVector)))
      return std::nullopt;
    if (isa<arith::AddIOp>(op))
      return operands[0].step + operands[1].step;
    if (isa<arith::SubIOp>(op))
      return operands[0].step - operands[1].step;
    if (!isa<arith::MulIOp>(op))
      return std::nullopt;
    for (int side : {0, 1})
      if (std::optional<int64_t> factor =
              getConstantIntValue(operands[side].value);
          factor && operands[side].isUniform() && llvm::isInt<24>(*factor) &&
          llvm::isInt<24>(operands[1 - side].step))
        return *factor * operands[1 - side].step;
    return std::nullopt;
  }

  void emitArithmetic(Operation *op) {
    bool mayTrap =
        isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op) &&
        getConstantIntValue(op->getOperand(1)).value_or(0) <= 0;
    if (std::optional<int64_t> step = getStep(op);
        step && !(mayTrap && isDivergent)) {
      IRMapping operands;
      for (Value operand : op->getOperands())
        operands.map(operand, get(operand).value);
      Operation *copy = e.builder.clone(*op, operands);
      // The first lane may be off, and its index wrap around.
      if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(copy))
        copy->setAttr("overflowFlags",
                      arith::IntegerOverflowFlagsAttr::get(
                          op->getContext(), arith::IntegerOverflowFlags::none));
      for (auto [from, to] : llvm::zip(op->getResults(), copy->getResults()))
        set(from, {to, *step});
      return;
    }
    Values operands = getVectors(op->getOperands());
    if (mayTrap && mask)
      operands[1] = e.create<arith::SelectOp>(
          mask, operands[1],
          e.create<arith::ConstantOp>(
              e.builder.getOneAttr(operands[1].getType())));
    if (Value close = approximate(e, op, operands[0]))
      return set(op->getResult(0), {close});
    SmallVector<Type> types = llvm::map_to_vector(
        op->getResultTypes(), [&](Type type) -> Type { return getType(type); });
    setVectors(op->getResults(),
               e.builder
                   .create(op->getLoc(), op->getName().getIdentifier(),
                           operands, types, op->getAttrs())
                   ->getResults());
  }

  Emitter &e;
  const Lanes &lanes;
  DenseMap<Value, Wide> known;
  /// The lanes that are on, or null for all.
  Value mask;
  /// Whether even the first lane may be off.
  bool isDivergent = false;
};

} // namespace

Values cpu::widen(Emitter &e, const Lanes &lanes, ValueRange vectors,
                  function_ref<Values(Index, ValueRange)> code) {
  Block scalar;
  Value index = scalar.addArgument(e.builder.getIndexType(), e.loc);
  for (Value vector : vectors)
    scalar.addArgument(getElementTypeOrSelf(vector), e.loc);
  ValueRange inputs = scalar.getArguments().drop_front();
  {
    OpBuilder::InsertionGuard guard(e.builder);
    e.builder.setInsertionPointToStart(&scalar);
    e.create<scf::YieldOp>(code(e.get(index), inputs));
    scalar.walk([&](affine::AffineApplyOp apply) {
      e.builder.setInsertionPoint(apply);
      apply.replaceAllUsesWith(affine::expandAffineMap(e.builder, e.loc,
                                                       apply.getAffineMap(),
                                                       apply.getOperands())
                                   ->front());
      apply.erase();
    });
  }
  Widener widener(e, lanes);
  widener.set(index, {lanes.first, 1});
  widener.setVectors(inputs, vectors);
  return widener.emit(scalar);
}
