// A group of rows on a CPU: all passes over one row, and then the next row.

#include "Cpu/Groups.h"
#include "Cpu/Lanes.h"
#include "Cpu/VectorReduction.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

/// Of the operands and the indices of all members, from the group's axes.
static Accesses getAccesses(const RowGroup &group) {
  Accesses accesses;
  for (const RowGroup::Member &member : group.members) {
    LinalgOp op = member.op;
    for (OpOperand &operand : op->getOpOperands())
      if (isa<MemRefType>(operand.get().getType()))
        accesses.push_back(
            {operand.get(),
             op.getMatchingIndexingMap(&operand).compose(member.loops),
             &operand});
    op->walk([&](linalg::IndexOp index) {
      accesses.push_back({nullptr, member.loops.getSubMap(index.getDim())});
    });
  }
  return accesses;
}

/// Makes `quotient` a product, whose other factors LLVM computes once for the
/// row. A scale keeps the reciprocal of a tiny or a huge divisor in range.
static void multiplyByReciprocal(arith::DivFOp quotient) {
  ImplicitLocOpBuilder at(quotient.getLoc(), quotient);
  auto get = [&](double number) -> Value {
    return arith::ConstantOp::create(
        at, at.getFloatAttr(quotient.getType(), number));
  };
  Value size = math::AbsFOp::create(at, quotient.getRhs()), scale = get(1);
  for (auto [side, bound, factor] :
       {std::tuple(arith::CmpFPredicate::OLT, 0x1p-64, 0x1p64),
        {arith::CmpFPredicate::OGT, 0x1p64, 0x1p-64}}) {
    Value isBeyond = arith::CmpFOp::create(at, side, size, get(bound));
    scale = arith::SelectOp::create(at, isBeyond, get(factor), scale);
  }
  Value divisor = arith::MulFOp::create(at, quotient.getRhs(), scale);
  Value reciprocal = arith::DivFOp::create(at, get(1), divisor);
  Value product = arith::MulFOp::create(at, quotient.getLhs(), reciprocal);
  quotient.replaceAllUsesWith(
      arith::MulFOp::create(at, product, scale).getResult());
  quotient.erase();
}

/// Whether the results of `group` may depend on the sign of a zero in `buffer`.
/// They do not if only sums and casts carry it, each to an exponential.
static bool maySignOfZeroShow(const RowGroup &group, Value buffer) {
  SetVector<Value> carriers;
  carriers.insert(buffer);
  for (size_t next = 0; next < carriers.size(); ++next) {
    Value carrier = carriers[next];
    if (isa<MemRefType>(carrier.getType())) {
      if (llvm::is_contained(group.stored, carrier) ||
          llvm::any_of(group.passes, [&](const RowGroup::Pass &pass) {
            return llvm::is_contained(pass.stored, carrier);
          }))
        return true;
      for (const RowGroup::Member &member : group.members)
        for (LinalgOp op = member.op; OpOperand &operand : op->getOpOperands())
          if (operand.get() == carrier &&
              (op.isDpsInput(&operand) || !member.reduction))
            carriers.insert(op.getMatchingBlockArgument(&operand));
      continue;
    }
    for (OpOperand &use : carrier.getUses()) {
      Operation *user = use.getOwner();
      if (isa<linalg::YieldOp>(user))
        carriers.insert(cast<LinalgOp>(user->getParentOp())
                            .getDpsInits()[use.getOperandNumber()]);
      else if (isa<arith::AddFOp, arith::SubFOp, arith::MaximumFOp,
                   arith::ExtFOp, arith::TruncFOp>(user))
        carriers.insert(user->getResult(0));
      else if (!isa<math::ExpOp>(user))
        return true;
    }
  }
  return false;
}

namespace {

class Rows {
public:
  Rows(Emitter &e, const RowGroup &group, const Machine &machine)
      : e(e), group(group), sizes(group.emitSizes(e.builder)),
        accesses(getAccesses(group)), rows(e, group.rows, sizes, accesses),
        columns(e, group.columns, sizes, accesses),
        threads(machine.getThreadsFor(
            (rows.total * columns.total / 2).getConstant())) {
    for (const RowGroup::Member &member : group.members) {
      width = std::min(width, countLanes(member.op, machine));
      combiners.push_back(member.reduction ? prepareCombiners(member.op)
                                           : SmallVector<Operation *>());
      takesExponentials |=
          !LinalgOp(member.op).getBlock()->getOps<math::ExpOp>().empty();
    }
    // The sign of a largest zero costs x86 half of a step.
    for (auto [member, own] : llvm::zip(group.members, combiners))
      for (auto [init, combiner] :
           llvm::zip(LinalgOp(member.op).getDpsInits(), own))
        if (auto largest = dyn_cast<arith::MaximumFOp>(combiner);
            largest && !maySignOfZeroShow(group, init))
          largest.setFastmath(largest.getFastmath() |
                              arith::FastMathFlags::nsz);
  }

  void emit() {
    if (group.getLead().reduction->isByColumns && rows.last)
      return emitAcrossRows();
    Index team = emitThreadCount(e, group.rows.empty() ? 1 : threads);
    Index stride = ceilDiv(columns.total, lineBytes) * lineBytes;
    for (const RowGroup::Pass &pass : group.passes)
      for (Value buffer : pass.reused)
        scratch[buffer] =
            e.allocate(getElementTypeOrSelf(buffer), team * stride);
    e.forEach(team, /*isParallel=*/true, [&](Index thread) {
      e.loop(rows.total * thread / team, rows.total * (thread + 1) / team, 1,
             [&](Index row) { emitRow(row, thread * stride); });
    });
  }

private:
  /// Each lane has a row of its own, and computes again what it needs again.
  void emitAcrossRows() {
    IndexBuilder index(e.builder, e.loc);
    Index vectors = ceilDiv(rows.length, width);
    auto emitScalarRow = [&](Values point) {
      RowValues row(e.builder, group, point);
      row.runAll([&](const RowGroup::Pass &pass) {
        const RowGroup::Member *member =
            pass.reduction ? &group.members[*pass.reduction] : nullptr;
        return e.loop(
            0, columns.total, 1,
            member ? member->reduction->emitNeutral(e.builder) : Values(),
            [&](Index column, ValueRange sofar) {
              index.split(column, group.columns, sizes, point);
              RowValues values = row.at(point);
              values.emitStores(pass.stored);
              return member ? values.emitStep(*member, sofar) : Values();
            });
      });
      row.emitStores(group.stored);
    };
    e.forEach(rows.runs * vectors, threads != 1, [&](Index unit) {
      withVector(e, unit % vectors * width, rows.length, width, width,
                 [&](const Lanes &lanes) {
                   widen(e, lanes, {}, [&](Index at, ValueRange) {
                     emitScalarRow(
                         rows.place(Values(sizes.size()), unit / vectors, at));
                     return Values();
                   });
                 });
    });
  }

  /// Memory would idle during the passes that work in the cache. So the second
  /// asks for the next row's inputs, and for the lines that the last will
  /// write.
  void prefetch(const Values &point, bool isWrite) {
    DenseSet<Value> seen;
    for (const Access &access : accesses)
      if (access.buffer && columns.isContiguous(access) &&
          access.map.isFunctionOfDim(group.rows.back()) &&
          (isWrite
               ? llvm::is_contained(group.passes.back().stored, access.buffer)
               : !group.written.contains(access.buffer)) &&
          seen.insert(access.buffer).second)
        e.create<memref::PrefetchOp>(
            access.buffer, emitIndices(e.builder, e.loc, access.map, point),
            isWrite, /*localityHint=*/3, /*isDataCache=*/true);
  }

  /// `own` is where the thread's row starts in each scratch buffer.
  void emitRow(Index number, Index own) {
    Values point(sizes.size());
    IndexBuilder(e.builder, e.loc).split(number, group.rows, sizes, point);
    Values next(point);
    IndexBuilder(e.builder, e.loc)
        .split(min(number + 1, rows.total - 1), group.rows, sizes, next);
    RowValues row(e.builder, group, point);
    row.runAll([&](const RowGroup::Pass &pass) {
      auto step = [&](Index run, Index at, ValueRange sofar) {
        RowValues values = row.at(columns.place(point, run, at));
        Value place = own + run * columns.length + at;
        for (const RowGroup::Pass &earlier :
             ArrayRef(group.passes.begin(), &pass)) {
          for (Value buffer : earlier.reused)
            values.set(buffer,
                       e.create<memref::LoadOp>(scratch[buffer], place));
          for (Value buffer : earlier.stored)
            values.set(buffer,
                       e.create<memref::LoadOp>(
                           buffer, emitIndices(e.builder, e.loc,
                                               group.written.lookup(buffer),
                                               values.point)));
        }
        for (Value buffer : pass.reused)
          e.create<memref::StoreOp>(values.get(buffer), scratch[buffer], place);
        values.emitStores(pass.stored);
        if (&pass == group.passes.begin() + 1 && !group.rows.empty()) {
          prefetch(columns.place(next, run, at), /*isWrite=*/false);
          if (&pass != &group.passes.back())
            prefetch(values.point, /*isWrite=*/true);
        }
        return pass.reduction
                   ? values.emitStep(group.members[*pass.reduction], sofar)
                   : Values();
      };
      if (!pass.reduction)
        return emitLastPass(step), Values();
      return llvm::map_to_vector(
          reduceAlong(e, columns, width, combiners[*pass.reduction], step),
          [&](Value total) -> Value {
            return e.create<vector::ExtractOp>(total, 0);
          });
    });
    row.emitStores(group.stored);
  }

  void emitLastPass(function_ref<Values(Index, Index, ValueRange)> step) {
    auto emitStep = [&](Index run, Index at) {
      step(run, at, {});
      Block *block = e.builder.getInsertionBlock();
      for (auto quotient :
           llvm::make_early_inc_range(block->getOps<arith::DivFOp>()))
        if (takesExponentials && quotient.getType().isF32() &&
            quotient.getRhs().getParentBlock() != block)
          multiplyByReciprocal(quotient);
      return Values();
    };
    e.loop(0, columns.runs, 1, [&](Index run) {
      forVectors(e, e.get(0), columns.length, width, [&](const Lanes &lanes) {
        widen(e, lanes, {},
              [&](Index at, ValueRange) { return emitStep(run, at); });
      });
    });
  }

  Emitter &e;
  const RowGroup &group;
  SmallVector<OpFoldResult> sizes;
  Accesses accesses;
  Axis rows, columns;
  int64_t threads, width = INT64_MAX;
  /// Those are rounded anyway, so a quotient may be rounded twice.
  bool takesExponentials = false;
  /// For each member.
  SmallVector<SmallVector<Operation *>> combiners;
  DenseMap<Value, Value> scratch;
};

} // namespace

void cpu::emitRows(Emitter &e, const RowGroup &group, const Machine &machine) {
  Rows(e, group, machine).emit();
}
