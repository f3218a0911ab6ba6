#include "RequireMultiple.ops.inc"

using namespace mlir;
using namespace graft;

Outcome ops::RequireMultipleOp::apply(TransformRewriter &, TransformResults &,
                                      TransformState &state) {
  auto read = [&](Value param) -> std::optional<int64_t> {
    ArrayRef<Attribute> held = state.getParams(param);
    auto integer = held.size() == 1 ? dyn_cast<IntegerAttr>(held[0]) : nullptr;
    return integer ? integer.getValue().trySExtValue() : std::nullopt;
  };
  std::optional<int64_t> value = read(getValue()), divisor = read(getDivisor());
  if (!value || !divisor)
    return emitSilenceableFailure(getLoc(), getMessage())
           << ": expected one integer in each param";
  if (*value <= 0 || *divisor <= 0 || *value % *divisor != 0)
    return emitSilenceableFailure(getLoc(), getMessage())
           << ": expected a positive multiple of " << *divisor << ", got "
           << *value;
  return Outcome::success();
}
