#include "UseDef.ops.inc"

using namespace mlir;
using namespace graft;

/// The number called `name`, as a position among `count` of `what`.
static Result<int64_t> readPosition(const Target &target, StringRef name,
                                    int64_t count, StringRef what) {
  GRAFT_TRY(int64_t position,
            target.readNamedInt(name, IntRange::nonNegative()));
  if (position >= count)
    return target.refuse("expected an op with " + what + " #" +
                         Twine(position) + ", got one with " + Twine(count));
  return position;
}

Outcome ops::GetConsumersOfResultOp::applyToOne(TransformRewriter &,
                                                Operation *op,
                                                ResultList &results,
                                                Target &target) {
  GRAFT_TRY(int64_t position, readPosition(target, "result_number",
                                           op->getNumResults(), "result"));
  results.push_back(ResultList::Entry::of(op->getResult(position).getUsers()));
  return Outcome::success();
}

Outcome ops::GetProducerOfOperandOp::applyToOne(TransformRewriter &,
                                                Operation *op,
                                                ResultList &results,
                                                Target &target) {
  GRAFT_TRY(int64_t position, readPosition(target, "operand_number",
                                           op->getNumOperands(), "operand"));
  Operation *producer = op->getOperand(position).getDefiningOp();
  if (!producer)
    return target.refuse("expected a producer for operand #" + Twine(position) +
                         ", got a block argument");
  results.push_back(producer);
  return Outcome::success();
}
