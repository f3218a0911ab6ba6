#include "Nvgpu/Runs.h"
#include "Support/Accesses.h"
#include "graft/Analysis/Bounds.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#include "CreateAsyncGroups.ops.inc"

using namespace mlir;
using namespace graft;
using presburger::BoundType;

namespace {

/// A mask that is the row at `position` of a `vector.create_mask`.
struct Prefix {
  vector::CreateMaskOp mask;
  ArrayRef<int64_t> position;
};

struct Copy {
  Run from, to;
  /// The elements to read, if not all. The others become zeros.
  std::optional<Prefix> prefix;
};

} // namespace

static std::optional<Prefix> matchPrefix(Value mask) {
  ArrayRef<int64_t> position;
  if (auto row = mask.getDefiningOp<vector::ExtractOp>()) {
    position = row.getStaticPosition();
    mask = row.getSource();
  }
  auto creation = mask.getDefiningOp<vector::CreateMaskOp>();
  // A dynamic or a poison position is negative.
  if (!creation || llvm::any_of(position, [](int64_t at) { return at < 0; }))
    return std::nullopt;
  return Prefix{creation, position};
}

static std::optional<Copy> matchCopy(Operation *store) {
  std::optional<Run> to = Run::of(store);
  if (!to || store->getNumResults() != 0 || to->mask ||
      !isInWorkgroupMemory(to->memref) ||
      !llvm::is_contained({32, 64, 128}, to->getBits()))
    return std::nullopt;
  Operation *load = to->vector.getDefiningOp();
  std::optional<Run> from = load ? Run::of(load) : std::nullopt;
  if (!from || !isInGlobalMemory(from->memref) || !from->mayBeAligned() ||
      !to->mayBeAligned() ||
      findWriteBetween(load, store, {from->memref}, ArgumentAliasing::Distinct))
    return std::nullopt;
  if (!from->mask)
    return Copy{*from, *to, std::nullopt};
  std::optional<Prefix> prefix = matchPrefix(from->mask);
  if (!prefix || !matchPattern(cast<vector::TransferReadOp>(load).getPadding(),
                               m_PosZeroFloat()))
    return std::nullopt;
  return Copy{*from, *to, prefix};
}

/// The number of elements that `prefix` selects, of `length`.
static Value buildCount(ImplicitLocOpBuilder &b, Prefix prefix,
                        int64_t length) {
  auto constant = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(b, number);
  };
  // A mask clamps its size, and cp.async does not.
  Value size = prefix.mask.getOperands().back(), count = size;
  if (findConstantBound(BoundType::LB, size).value_or(-1) < 0)
    count = arith::MaxSIOp::create(b, count, constant(0));
  if (findConstantBound(BoundType::UB, size).value_or(length + 1) > length)
    count = arith::MinSIOp::create(b, count, constant(length));

  Value isRowSet;
  for (auto [at, rows] :
       llvm::zip(prefix.position, prefix.mask.getOperands())) {
    Value isSet =
        arith::CmpIOp::create(b, arith::CmpIPredicate::slt, constant(at), rows);
    isRowSet = isRowSet ? arith::AndIOp::create(b, isSet, isRowSet) : isSet;
  }
  if (!isRowSet)
    return count;
  return arith::SelectOp::create(b, isRowSet, count, constant(0));
}

/// Whether `op` cannot tell that earlier copies are still under way.
static bool ignoresCopies(Operation *op) {
  if (isa<vector::TransferReadOp, vector::LoadOp>(op))
    return isInGlobalMemory(op->getOperand(0));
  return op->getNumRegions() == 0 && isMemoryEffectFree(op);
}

/// The copies of a group land in any order, so they must not overlap.
static bool canJoin(ArrayRef<Copy> group, const Copy &copy) {
  Operation *op = group.back().to.op->getNextNode();
  while (op && op != copy.to.op && ignoresCopies(op))
    op = op->getNextNode();
  return op == copy.to.op && llvm::none_of(group, [&](const Copy &member) {
           return member.to.mayOverlap(copy.to);
         });
}

static void replaceGroup(RewriterBase &rewriter, ArrayRef<Copy> group,
                         bool bypassL1) {
  ImplicitLocOpBuilder b(group.front().to.op->getLoc(), rewriter);
  Type token = b.getType<nvgpu::DeviceAsyncTokenType>();
  SmallVector<Value> tokens;
  for (const auto &[from, to, prefix] : group) {
    b.setInsertionPoint(to.op);
    b.setLoc(to.op->getLoc());
    Value count = prefix ? buildCount(b, *prefix, to.getLength()) : nullptr;
    tokens.push_back(nvgpu::DeviceAsyncCopyOp::create(
        b, token, to.memref, to.indices, from.memref, from.indices,
        b.getIndexAttr(to.getLength()), count,
        bypassL1 && to.getBits() == 128 ? b.getUnitAttr() : nullptr));
  }
  nvgpu::DeviceAsyncWaitOp::create(
      b, nvgpu::DeviceAsyncCreateGroupOp::create(b, token, tokens),
      /*numGroups=*/nullptr);
  for (const Copy &copy : group)
    rewriter.eraseOp(copy.to.op);
}

Outcome ops::CreateAsyncGroupsOp::applyToOne(TransformRewriter &rewriter,
                                             Operation *scope,
                                             ResultList &results, Target &) {
  std::vector<SmallVector<Copy, 2>> groups;
  scope->walk([&](Operation *op) {
    std::optional<Copy> copy = op == scope ? std::nullopt : matchCopy(op);
    if (!copy)
      return;
    if (groups.empty() || !canJoin(groups.back(), *copy))
      groups.emplace_back();
    groups.back().push_back(*copy);
  });
  for (ArrayRef<Copy> group : groups)
    replaceGroup(rewriter, group, getBypassL1());
  results.push_back(scope);
  return Outcome::success();
}
