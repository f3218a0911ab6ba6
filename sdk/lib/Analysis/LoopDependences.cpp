#include "graft/Analysis/LoopDependences.h"
#include "graft/Analysis/Elements.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/DynamicAPInt.h"

using namespace mlir;
using namespace graft;
using Int = llvm::DynamicAPInt;
using GetAccesses = function_ref<SmallVector<MemoryAccess>(Operation *)>;

namespace {

/// `length` elements from `start`, an expression in the counter (d0) and in
/// values from outside the loop (symbols). A null start could be anything.
struct Span {
  AffineExpr start;
  int64_t length;
};

struct Access {
  /// The position in the body of the op that makes or holds the access.
  size_t position;
  bool writes;
  /// Whether it only prints, and so is ordered with other output.
  bool isOutput = false;
  /// Null if it could be any memory.
  Value memref = nullptr;
  /// The part of `memref`, one span a dimension; empty if that is not known.
  SmallVector<Span> box = {};
};

/// Collects the accesses in the body of a loop.
class AccessReader {
public:
  AccessReader(scf::ForOp loop, function_ref<bool(Value)> isUniform)
      : loop(loop), isUniform(isUniform) {}

  SmallVector<Access> readAll(GetAccesses getAccesses) {
    SmallVector<Access> accesses;
    for (auto [position, top] : llvm::enumerate(*loop.getBody()))
      for (const MemoryAccess &access : getAccesses(&top))
        accesses.push_back(read(access, position));
    return accesses;
  }

private:
  Access read(const MemoryAccess &made, size_t position) {
    if (isOutput(made.op))
      return {position, /*writes=*/true, /*isOutput=*/true};
    Access access{position, made.writes, /*isOutput=*/false, made.memref};
    if (access.memref)
      locate(made.op, access);
    return access;
  }

  /// Sets the box of an access by `op`, within a memref from outside the loop.
  void locate(Operation *op, Access &access) {
    if (!loop.isDefinedOutsideOfLoop(access.memref)) {
      auto view = access.memref.getDefiningOp<memref::SubViewOp>();
      while (view && !loop.isDefinedOutsideOfLoop(view.getSource()))
        view = view.getSource().getDefiningOp<memref::SubViewOp>();
      if (!view || !view.hasUnitStride())
        return;
      access.memref = view.getSource();
      for (auto [offset, size] :
           llvm::zip(view.getMixedOffsets(), view.getStaticSizes()))
        access.box.push_back(
            {ShapedType::isDynamic(size) ? nullptr : express(offset), size});
      return;
    }

    auto setCorner = [&](ValueRange indices) {
      for (Value index : indices)
        access.box.push_back({express(index), 1});
    };
    auto setBox = [&](ValueRange indices, ArrayRef<int64_t> lastLengths) {
      setCorner(indices);
      for (auto [span, length] :
           llvm::zip(llvm::reverse(access.box), llvm::reverse(lastLengths)))
        span.length = length;
    };
    if (auto copy = dyn_cast<nvgpu::DeviceAsyncCopyOp>(op)) {
      setBox(access.writes ? copy.getDstIndices() : copy.getSrcIndices(),
             copy.getDstElements().getSExtValue());
    } else if (auto load = dyn_cast<vector::LoadOp>(op);
               load && !load.getVectorType().isScalable()) {
      setBox(load.getIndices(), load.getVectorType().getShape());
    } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
      setCorner(load.getIndices());
    } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
      setCorner(store.getIndices());
    } else if (auto transfer = dyn_cast<VectorTransferOpInterface>(op);
               transfer && !transfer.getVectorType().isScalable()) {
      setBox(transfer.getIndices(), transfer.getTransferChunkAccessed());
    }
  }

  AffineExpr express(OpFoldResult index) {
    if (std::optional<int64_t> constant = getConstantIntValue(index))
      return getAffineConstantExpr(*constant, loop.getContext());
    auto value = cast<Value>(index);
    if (!expressions.contains(value)) {
      AffineExpr expression = expressAnew(value);
      expressions[value] = expression;
    }
    return expressions[value];
  }

  AffineExpr expressAnew(Value value) {
    MLIRContext *context = loop.getContext();
    if (loop.isDefinedOutsideOfLoop(value))
      return !isUniform || isUniform(value)
                 ? getAffineSymbolExpr(numSymbols++, context)
                 : nullptr;
    Operation *op = value.getDefiningOp();
    bool isExactCast = loop.getUnsignedCmp()
                           ? isa_and_present<arith::IndexCastUIOp>(op)
                           : isa_and_present<arith::IndexCastOp>(op);
    if ((isExactCast ? op->getOperand(0) : value) == loop.getInductionVar())
      return getAffineDimExpr(0, context);
    if (!value.getType().isIndex() ||
        !isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                         affine::AffineApplyOp>(op))
      return nullptr;

    SmallVector<AffineExpr> operands;
    for (Value operand : op->getOperands())
      if (!operands.emplace_back(express(operand)))
        return nullptr;
    if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
      size_t numDims = apply.getMap().getNumDims();
      return apply.getMap().getResult(0).replaceDimsAndSymbols(
          ArrayRef(operands).take_front(numDims),
          ArrayRef(operands).drop_front(numDims));
    }
    if (isa<arith::MulIOp>(op))
      return operands[0] * operands[1];
    return isa<arith::AddIOp>(op) ? operands[0] + operands[1]
                                  : operands[0] - operands[1];
  }

  scf::ForOp loop;
  function_ref<bool(Value)> isUniform;
  DenseMap<Value, AffineExpr> expressions;
  unsigned numSymbols = 0;
};

/// The distances, in iterations, from `min` to `max` that `period` divides.
struct Distances {
  Int min, max, period = Int(1);
};

} // namespace

bool graft::isOutput(Operation *op) {
  return isa<vector::PrintOp, gpu::PrintfOp>(op);
}

/// The value of `expression`, if it is the same for all counters and symbols.
static std::optional<Int> getConstant(AffineExpr expression) {
  unsigned numSymbols = 0;
  expression.walk([&](AffineExpr part) {
    if (auto symbol = dyn_cast<AffineSymbolExpr>(part))
      numSymbols = std::max(numSymbols, symbol.getPosition() + 1);
  });
  if (!expression.isPureAffine())
    return std::nullopt;
  if (auto constant = dyn_cast<AffineConstantExpr>(
          simplifyAffineExpr(expression, 1, numSymbols)))
    return Int(constant.getValue());
  return std::nullopt;
}

/// Keeps the distances by which `b` can follow `a` and share an element with
/// it.
static void narrow(Distances &distances, Span a, Span b,
                   std::optional<int64_t> step) {
  if (!a.start || !b.start)
    return;
  AffineExpr counter = getAffineDimExpr(0, a.start.getContext());
  auto getDrift = [&](AffineExpr start) {
    return getConstant(start.replace(counter, counter + step.value_or(1)) -
                       start);
  };
  // Buffers that take turns meet whenever the turn comes round.
  if (a.start == b.start && a.start.getKind() == AffineExprKind::Mod &&
      a.length == 1 && b.length == 1) {
    auto turn = cast<AffineBinaryOpExpr>(a.start);
    std::optional<Int> drift = getDrift(turn.getLHS()),
                       turns = getConstant(turn.getRHS());
    if (step && drift && turns && *turns > 0)
      distances.period =
          lcm(distances.period, *turns / gcd(abs(*drift), *turns));
    return;
  }
  std::optional<Int> gap = getConstant(b.start - a.start);
  std::optional<Int> drift = getDrift(b.start);
  if (!gap || !drift)
    return;

  // They meet where drift * distance lies between these.
  Int low = 1 - b.length - *gap, high = a.length - 1 - *gap;
  if (*drift == 0) {
    if (low > 0 || high < 0)
      distances.max = distances.min - 1;
    return;
  }
  if (*drift < 0)
    std::swap(low, high);
  Int nearest = ceilDiv(low, *drift), farthest = floorDiv(high, *drift);
  // A longer step covers the same ground in fewer iterations.
  if (!step && nearest <= farthest) {
    nearest = std::min(nearest, Int(1));
    farthest = std::max(farthest, Int(-1));
  }
  distances.min = std::max(distances.min, nearest);
  distances.max = std::min(distances.max, farthest);
}

/// The distances by which `b` may follow `a` and conflict with it.
static Distances getConflicts(scf::ForOp loop, const Access &a, const Access &b,
                              std::optional<int64_t> step, int64_t trips) {
  Distances all = {Int(1 - trips), Int(trips - 1)}, none = {Int(1), Int(0)};
  if (!a.memref || !b.memref)
    return (a.isOutput && b.memref) || (b.isOutput && a.memref) ? none : all;
  if (!mayAlias(a.memref, b.memref, ArgumentAliasing::Distinct))
    return none;
  // Each iteration has a buffer of its own.
  Value buffer = getUnderlyingBuffer(a.memref);
  if (buffer == getUnderlyingBuffer(b.memref) && isAllocation(buffer) &&
      !loop.isDefinedOutsideOfLoop(buffer))
    return {Int(0), Int(0)};
  if (a.memref == b.memref && isa<MemRefType>(a.memref.getType()) &&
      hasDistinctElements(a.memref))
    for (auto [spanA, spanB] : llvm::zip(a.box, b.box))
      narrow(all, spanA, spanB, step);
  return all;
}

SmallVector<Dependence>
graft::findMemoryDependences(scf::ForOp loop, std::optional<int64_t> step,
                             int64_t trips, GetAccesses getAccesses,
                             function_ref<bool(Value)> isUniform) {
  SmallVector<Dependence> found;
  SmallVector<Access> accesses =
      AccessReader(loop, isUniform).readAll(getAccesses);
  for (auto [index, b] : llvm::enumerate(accesses)) {
    for (const Access &a : ArrayRef(accesses).take_front(index + 1)) {
      if (!a.writes && !b.writes)
        continue;
      auto [min, max, period] = getConflicts(loop, a, b, step, trips);
      // An op follows itself only in a later iteration.
      Int nearest(a.position == b.position ? 1 : 0);
      if (Int ahead = ceilDiv(std::max(min, nearest), period) * period;
          ahead <= max)
        found.push_back({a.position, b.position, int64_t(ahead)});
      if (Int back = floorDiv(std::min(max, Int(-1)), period) * period;
          back >= min)
        found.push_back({b.position, a.position, -int64_t(back)});
    }
  }
  return found;
}
