// The pass, and the ops that become loops over elements.

#include "FrontEnds.h"
#include "TMTensor/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTLOWERTMTENSOR
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft::tm;
using arith::CmpIPredicate;

namespace {

/// Each callback builds with this object, and gives the next carried values.
struct LoopBuilder : ImplicitLocOpBuilder {
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  template <typename Op, typename... Arguments>
  Value make(Arguments &&...arguments) {
    return Op::create(*this, std::forward<Arguments>(arguments)...);
  }
  Value index(int64_t number) { return make<arith::ConstantIndexOp>(number); }
  Value extent(Value tensor, int64_t dim) {
    return createOrFold<tensor::DimOp>(tensor, dim);
  }
  Value read(Value tensor, ValueRange at) {
    return make<tensor::ExtractOp>(tensor, at);
  }
  Value write(Value element, Value tensor, ValueRange at) {
    return make<tensor::InsertOp>(element, tensor, at);
  }
  Value select(Value condition, Value yes, Value no) {
    return make<arith::SelectOp>(condition, yes, no);
  }
  Value isLess(Value x, Value y) {
    return make<arith::CmpIOp>(CmpIPredicate::slt, x, y);
  }

  /// What the region of `op` yields for `arguments`.
  Value apply(Operation *op, ValueRange arguments) {
    Block &body = op->getRegion(0).front();
    IRMapping copies;
    copies.map(body.getArguments(), arguments);
    for (Operation &step : body.without_terminator())
      clone(step, copies);
    return copies.lookupOrDefault(body.back().getOperand(0));
  }

  Values loop(Value end, ValueRange carried,
              function_ref<Values(Value, Values)> body) {
    Value zero = index(0), one = index(1);
    return scf::ForOp::create(
               *this, zero, end, one, carried,
               [&](OpBuilder &, Location, Value i, ValueRange current) {
                 scf::YieldOp::create(*this, body(i, current));
               })
        .getResults();
  }

  /// Updates each line along `dim` of the `tensors`, in parallel. `body` gets
  /// the line's other indices, and those lines as tensors of rank 1.
  Values forEachLine(ValueRange tensors, int64_t dim,
                     function_ref<Values(Values, Values)> body);
};

} // namespace

static Values insertAt(Values others, int64_t dim, Value index) {
  others.insert(others.begin() + dim, index);
  return others;
}

Values LoopBuilder::forEachLine(ValueRange tensors, int64_t dim,
                                function_ref<Values(Values, Values)> body) {
  SmallVector<OpFoldResult> bounds =
      tensor::getMixedSizes(*this, getLoc(), tensors[0]);
  SmallVector<OpFoldResult> ones(bounds.size(), getIndexAttr(1));
  bounds.erase(bounds.begin() + dim);
  if (bounds.empty())
    return body({}, tensors);
  SmallVector<SmallVector<OpFoldResult>> sizes(tensors.size(), ones);
  for (auto [size, tensor] : llvm::zip(sizes, tensors))
    size[dim] = tensor::getMixedSize(*this, getLoc(), tensor, dim);

  auto forall = scf::ForallOp::create(*this, bounds, tensors, std::nullopt);
  InsertionGuard guard(*this);
  setInsertionPointToStart(forall.getBody());
  SmallVector<OpFoldResult> offsets =
      getAsOpFoldResult(forall.getInductionVars());
  offsets.insert(offsets.begin() + dim, getIndexAttr(0));
  Values lines;
  for (auto [whole, size] : llvm::zip(forall.getRegionIterArgs(), sizes)) {
    RankedTensorType type = getTensorType(whole);
    lines.push_back(make<tensor::ExtractSliceOp>(
        type.clone({type.getDimSize(dim)}), whole, offsets, size, ones));
  }
  lines = body(forall.getInductionVars(), lines);
  setInsertionPointToStart(forall.getTerminator().getBody());
  for (auto [line, whole, size] :
       llvm::zip(lines, forall.getRegionIterArgs(), sizes))
    tensor::ParallelInsertSliceOp::create(*this, line, whole, offsets, size,
                                          ones);
  return forall.getResults();
}

/// The accumulator ends as the last element that the region computed.
static Value getLastOfScan(LoopBuilder &b, ScanOp op, Value scanned) {
  Value start = op.getOutputs()[1];
  int64_t dim = op.getDimension(), rank = getTensorType(start).getRank();
  Value last = b.make<arith::SubIOp>(b.extent(scanned, dim), b.index(1));
  Value hasRun = b.isLess(b.index(0), last);
  auto body = [&](OpBuilder &, Location, ValueRange old) {
    Values others;
    for (int64_t loop : llvm::seq(rank))
      others.push_back(b.make<linalg::IndexOp>(loop));
    auto choice = scf::IfOp::create(
        b, hasRun,
        [&](OpBuilder &, Location) {
          scf::YieldOp::create(b, b.read(scanned, insertAt(others, dim, last)));
        },
        [&](OpBuilder &, Location) { scf::YieldOp::create(b, old); });
    linalg::YieldOp::create(b, choice.getResults());
  };
  return linalg::GenericOp::create(b, start.getType(), ValueRange(), start,
                                   b.getMultiDimIdentityMap(rank),
                                   SmallVector<utils::IteratorType>(
                                       rank, utils::IteratorType::parallel),
                                   body)
      .getResult(0);
}

static Values lower(LoopBuilder &b, ScanOp op) {
  Value input = op.getInputs()[0], start = op.getOutputs()[1];
  int64_t dim = op.getDimension();
  Value length = b.extent(input, dim);
  auto scan = [&](const Values &others, const Values &lines) -> Values {
    auto step = [&](Value i, const Values &carried) -> Values {
      Value line = carried[0], before = carried[1];
      Value element = b.read(input, insertAt(others, dim, i));
      if (!op.getInclusive())
        return {b.write(before, line, i), b.apply(op, {before, element})};
      // The region must not see the accumulator, which may be undefined.
      auto next = scf::IfOp::create(
          b, b.isLess(b.index(0), i),
          [&](OpBuilder &, Location) {
            scf::YieldOp::create(b, b.apply(op, {before, element}));
          },
          [&](OpBuilder &, Location) { scf::YieldOp::create(b, element); });
      return {b.write(next.getResult(0), line, i), next.getResult(0)};
    };
    return {b.loop(length, {lines[0], b.read(start, others)}, step)[0]};
  };
  Value scanned = b.forEachLine(op.getOutputs()[0], dim, scan)[0];
  return {scanned,
          op.getResult(1).use_empty() ? start : getLastOfScan(b, op, scanned)};
}

/// Applies the updates whose first indices are `from` to `whole`.
static Values scatter(LoopBuilder &b, ScatterOp op, Values from, Value whole) {
  Value updates = op.getInputs()[0];
  if (std::ssize(from) < getTensorType(updates).getRank())
    return b.loop(b.extent(updates, std::ssize(from)), whole,
                  [&](Value i, const Values &carried) {
                    return scatter(b, op, insertAt(from, std::ssize(from), i),
                                   carried[0]);
                  });
  Values to(getTensorType(whole).getRank() + 1 - from.size(), b.index(0));
  llvm::append_range(to, llvm::drop_begin(from));
  for (auto [column, dim] : llvm::enumerate(op.getDimensionMap())) {
    Value offset = b.read(op.getInputs()[1], {from[0], b.index(column)});
    to[dim] = b.make<arith::AddIOp>(
        to[dim], b.make<arith::IndexCastOp>(b.getIndexType(), offset));
  }
  return {b.write(b.apply(op, {b.read(updates, from), b.read(whole, to)}),
                  whole, to)};
}

static Values lower(LoopBuilder &b, ScatterOp op) {
  return scatter(b, op, {}, op.getOutputs()[0]);
}

/// Merges each two sorted runs of `width` elements of `lines` into `merged`.
static Values merge(LoopBuilder &b, SortOp op, ValueRange lines, Values merged,
                    Value length, Value width) {
  Value zero = b.index(0), one = b.index(1);
  auto add = [&](Value x, Value y) { return b.make<arith::AddIOp>(x, y); };
  auto least = [&](Value x, Value y) { return b.make<arith::MinSIOp>(x, y); };
  Value last = b.make<arith::SubIOp>(length, one), both = add(width, width);
  // The loop also carries how many it has taken from the left run.
  merged.push_back(zero);
  merged = b.loop(length, merged, [&](Value i, Values carried) {
    Value done = b.make<arith::RemUIOp>(i, both);
    Value taken = b.select(b.isLess(zero, done), carried.back(), zero);
    Value first = b.make<arith::SubIOp>(i, done);
    Value left = add(first, taken);
    Value right = b.make<arith::SubIOp>(add(i, width), taken);
    Values pairs, swapped;
    for (Value line : lines) {
      Value x = b.read(line, least(left, last));
      Value y = b.read(line, least(right, last));
      pairs.append({x, y});
      swapped.append({y, x});
    }
    // The region may say either of equal elements, which keep their order.
    Value yes = b.make<arith::ConstantIntOp>(1, 1);
    Value isInOrder = b.apply(op, pairs);
    isInOrder = b.make<arith::OrIOp>(
        isInOrder, b.make<arith::XOrIOp>(b.apply(op, swapped), yes));
    Value hasRight = b.isLess(right, least(add(first, both), length));
    Value isLeft = b.make<arith::AndIOp>(b.isLess(taken, width),
                                         b.select(hasRight, isInOrder, yes));
    for (size_t n : llvm::seq(lines.size()))
      carried[n] = b.write(b.select(isLeft, pairs[2 * n], pairs[2 * n + 1]),
                           carried[n], i);
    carried.back() = b.select(isLeft, add(taken, one), taken);
    return carried;
  });
  merged.pop_back();
  return merged;
}

static Values lower(LoopBuilder &b, SortOp op) {
  Values tensors = op.getOutputs();
  size_t count = tensors.size();
  for (Value output : op.getOutputs())
    tensors.push_back(b.make<tensor::EmptyOp>(
        getTensorType(output),
        tensor::createDynamicDimValues(b, b.getLoc(), output)));
  Value length = b.extent(tensors[0], op.getDimension());
  // A pass for each bit of the last index.
  Value last = b.make<arith::SubIOp>(b.make<arith::MaxSIOp>(length, b.index(1)),
                                     b.index(1));
  Value zeros = b.make<math::CountLeadingZerosOp>(
      b.make<arith::IndexCastOp>(b.getI64Type(), last));
  Value numPasses = b.make<arith::SubIOp>(
      b.index(64), b.make<arith::IndexCastOp>(b.getIndexType(), zeros));

  auto pass = [&](Value number, const Values &carried) {
    Values lines(ArrayRef(carried).take_front(count));
    Values merged =
        merge(b, op, lines, Values(ArrayRef(carried).take_back(count)), length,
              b.make<arith::ShLIOp>(b.index(1), number));
    lines = b.loop(length, lines, [&](Value i, Values copies) {
      for (auto [copy, source] : llvm::zip(copies, merged))
        copy = b.write(b.read(source, i), copy, i);
      return copies;
    });
    lines.append(merged);
    return lines;
  };
  tensors = b.forEachLine(tensors, op.getDimension(),
                          [&](const Values &, const Values &lines) {
                            return b.loop(numPasses, lines, pass);
                          });
  tensors.truncate(count);
  return tensors;
}

/// Each element passes along the best so far, and trades places with any that
/// it beats. Of two that are equal, the lower index goes first.
static Values lower(LoopBuilder &b, TopkOp op) {
  ValueRange inputs = op.getInputs();
  int64_t dim = op.getDimension();
  Value length = b.extent(inputs[0], dim);
  Value numBest = b.extent(op.getOutputs()[0], dim);
  auto trade = [&](Value slot, const Values &carried) -> Values {
    Value x = carried[2], i = carried[3];
    Value y = b.read(carried[0], slot), j = b.read(carried[1], slot);
    Value wins = b.apply(op, {x, y});
    Value isTie =
        b.make<arith::CmpIOp>(CmpIPredicate::eq, wins, b.apply(op, {y, x}));
    Value isFirst = b.make<arith::OrIOp>(
        wins, b.make<arith::AndIOp>(isTie, b.isLess(i, j)));
    return {b.write(b.select(wins, x, y), carried[0], slot),
            b.write(b.select(isFirst, i, j), carried[1], slot),
            b.select(wins, y, x), b.select(isFirst, j, i)};
  };
  auto choose = [&](const Values &others, const Values &lines) {
    return b.loop(length, lines, [&](Value i, Values best) {
      Values at = insertAt(others, dim, i);
      best.push_back(b.read(inputs[0], at));
      best.push_back(
          inputs.size() == 2
              ? b.read(inputs[1], at)
              : b.make<arith::IndexCastOp>(getElementTypeOrSelf(best[1]), i));
      best = b.loop(numBest, best, trade);
      best.truncate(2);
      return best;
    });
  };
  return b.forEachLine(op.getOutputs(), dim, choose);
}

namespace {

struct LowerTMTensor : graft::impl::GraftLowerTMTensorBase<LowerTMTensor> {
  void runOnOperation() override {
    if (!getContext().getLoadedDialect(TMTensorDialect::getDialectNamespace()))
      return markAllAnalysesPreserved();
    getOperation()->walk([](Operation *any) {
      llvm::TypeSwitch<Operation *>(any)
          .Case<AttentionOp, ScanOp, ScatterOp, SortOp, TopkOp>([](auto op) {
            LoopBuilder b(op.getLoc(), op);
            op->replaceAllUsesWith(lower(b, op));
            op.erase();
          });
    });
  }
};

} // namespace
