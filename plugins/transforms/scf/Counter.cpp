#include "Counter.h"

#include "graft/Analysis/Bounds.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace graft;

static constexpr int64_t maxCopiedOps = 100'000;

static std::optional<Counter::Int> readConstant(Value value, bool isUnsigned) {
  APInt bits;
  if (!matchPattern(value, m_ConstantInt(&bits)))
    return std::nullopt;
  if (!isUnsigned && bits.getBitWidth() <= 64)
    return Counter::Int(bits.getSExtValue());
  Counter::Int number(0);
  for (unsigned bit = bits.getBitWidth(); bit-- > 0;) {
    bool isSign = !isUnsigned && bit + 1 == bits.getBitWidth();
    number = number * 2 + int64_t(bits[bit]) * (isSign ? -1 : 1);
  }
  return number;
}

Result<Counter> Counter::read(scf::ForOp loop, const Target &target) {
  Type type = loop.getInductionVar().getType();
  bool isUnsigned = loop.getUnsignedCmp();
  Counter counter{type.isIndex() ? 64 : type.getIntOrFloatBitWidth(),
                  isUnsigned, readConstant(loop.getLowerBound(), isUnsigned),
                  readConstant(loop.getUpperBound(), isUnsigned),
                  readConstant(loop.getStep(), isUnsigned)};
  if (counter.width > 64)
    return target.refuse("expected a counter of at most 64 bits, got ") << type;
  if (counter.step && *counter.step <= 0)
    return target.refuse("expected a positive step, got ")
           << int64_t(*counter.step);
  return counter;
}

std::optional<int64_t> Counter::getTripCount() const {
  if (lower && upper && *upper <= *lower)
    return 0;
  if (!lower || !upper || !step)
    return std::nullopt;
  return int64_t(std::min(ceilDiv(*upper - *lower, *step),
                          Int(std::numeric_limits<int64_t>::max())));
}

bool Counter::fitsSigned(const Int &value) const {
  return llvm::minIntN(width) <= value && value <= llvm::maxIntN(width);
}

Outcome graft::requireForLoop(Operation *op, const Target &target) {
  if (isa<scf::ForOp, affine::AffineForOp>(op))
    return Outcome::success();
  return target.refuse("transform applied to the wrong op kind: expected "
                       "'scf.for' or 'affine.for', got '")
         << op->getName() << "'";
}

Value graft::buildConstant(OpBuilder &builder, Location loc, Type type,
                           uint64_t value) {
  APInt bits = APInt(64, value).trunc(
      type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
  return arith::ConstantOp::create(builder, loc, IntegerAttr::get(type, bits));
}

bool graft::hasOrderedBounds(scf::ForOp loop, const Counter &counter,
                             bool strictly) {
  if (counter.lower && counter.upper)
    return *counter.lower + int64_t(strictly) <= *counter.upper;
  if (counter.isUnsigned || !loop.getLowerBound().getType().isIndex())
    return false;
  // The analysis negates constants, in 64 bits.
  if (!counter.fitsSigned(-counter.lower.value_or(Counter::Int(0))) ||
      !counter.fitsSigned(-counter.upper.value_or(Counter::Int(0))))
    return false;
  return isProvable(loop.getLowerBound(), strictly ? Bounds::LT : Bounds::LE,
                    loop.getUpperBound());
}

Value graft::buildClampedUpperBound(OpBuilder &builder, scf::ForOp loop,
                                    const Counter &counter) {
  Value lower = loop.getLowerBound(), upper = loop.getUpperBound();
  if (hasOrderedBounds(loop, counter, /*strictly=*/false))
    return upper;
  if (counter.isUnsigned)
    return builder.createOrFold<arith::MaxUIOp>(loop.getLoc(), lower, upper);
  return builder.createOrFold<arith::MaxSIOp>(loop.getLoc(), lower, upper);
}

Operation *graft::widenCounter(RewriterBase &rewriter, scf::ForOp loop) {
  Location loc = loop.getLoc();
  Value counter = loop.getInductionVar();
  Type narrow = counter.getType(), wide = rewriter.getI64Type();
  rewriter.setInsertionPoint(loop);
  rewriter.modifyOpInPlace(loop, [&] {
    for (OpOperand &bound :
         loop->getOpOperands().take_front(loop.getNumControlOperands()))
      bound.set(
          loop.getUnsignedCmp()
              ? rewriter.createOrFold<arith::ExtUIOp>(loc, wide, bound.get())
              : rewriter.createOrFold<arith::ExtSIOp>(loc, wide, bound.get()));
    loop.setUnsignedCmp(false);
    counter.setType(wide);
  });
  rewriter.setInsertionPointToStart(loop.getBody());
  auto narrowed = arith::TruncIOp::create(rewriter, loc, narrow, counter);
  rewriter.replaceAllUsesExcept(counter, narrowed, narrowed);
  return narrowed;
}

scf::ForOp graft::splitOffTail(RewriterBase &rewriter, scf::ForOp loop,
                               Value point) {
  rewriter.setInsertionPointAfter(loop);
  auto tail = cast<scf::ForOp>(rewriter.clone(*loop));
  rewriter.replaceAllUsesWith(loop.getResults(), tail.getResults());
  rewriter.modifyOpInPlace(tail, [&] {
    tail.setLowerBound(point);
    tail.getInitArgsMutable().assign(loop.getResults());
  });
  rewriter.modifyOpInPlace(loop, [&] { loop.setUpperBound(point); });
  return tail;
}

Outcome graft::checkCopiesWithinLimit(Operation *loop, int64_t copies,
                                      const Target &target) {
  int64_t size = 0;
  loop->getRegion(0).walk([&](Operation *) { ++size; });
  if (copies <= 1 || copies <= maxCopiedOps / size)
    return Outcome::success();
  return target.refuse("expected a result of at most " + Twine(maxCopiedOps) +
                       " ops, got " + Twine(copies) + " copies of " +
                       Twine(size));
}
