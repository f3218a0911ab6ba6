// The trait of an op that treats each payload op of its first operand alone.

#ifndef GRAFT_APPLYTOEACH_H
#define GRAFT_APPLYTOEACH_H

#include "graft/ResultList.h"
#include "graft/Target.h"

namespace graft {
namespace detail {

mlir::LogicalResult verifyApplyToEach(mlir::Operation *transformOp);

/// The refusal of a target that is not of the C++ type called `typeName`.
Outcome refuseOpKind(const Target &target, llvm::StringRef typeName);

Outcome applyToEach(mlir::Operation *transformOp,
                    mlir::transform::TransformRewriter &rewriter,
                    mlir::transform::TransformResults &results,
                    mlir::transform::TransformState &state,
                    llvm::function_ref<Outcome(ResultList &, Target &)> apply);

} // namespace detail

/// Implements `apply` for an op that has
///
///   Outcome applyToOne(TransformRewriter &, Payload, ResultList &, Target &);
///   Outcome checkOne(Payload, Target &);  // optional and read-only
///
/// where Payload is an op class, an op interface or `Operation *`.
template <typename OpT>
class ApplyToEach : public mlir::OpTrait::TraitBase<OpT, ApplyToEach> {
public:
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return detail::verifyApplyToEach(op);
  }

  Outcome apply(mlir::transform::TransformRewriter &rewriter,
                mlir::transform::TransformResults &results,
                mlir::transform::TransformState &state) {
    using Payload = typename llvm::function_traits<
        decltype(&OpT::applyToOne)>::template arg_t<1>;
    OpT op(this->getOperation());
    auto applyToOne = [&](ResultList &list, Target &target) -> Outcome {
      Payload payload = narrow<Payload>(target.getOp());
      if (!payload)
        return detail::refuseOpKind(target, describe<Payload>());
      if constexpr (requires { op.checkOne(payload, target); })
        GRAFT_CHECK(op.checkOne(payload, target));
      return op.applyToOne(rewriter, payload, list, target);
    };
    return detail::applyToEach(op, rewriter, results, state, applyToOne);
  }

private:
  template <typename Payload>
  static Payload narrow(mlir::Operation *op) {
    if constexpr (std::is_pointer_v<Payload>)
      return op;
    else
      return llvm::dyn_cast<Payload>(op);
  }

  template <typename Payload>
  static llvm::StringRef describe() {
    if constexpr (requires { Payload::getOperationName(); })
      return Payload::getOperationName();
    else
      return llvm::getTypeName<Payload>();
  }
};

} // namespace graft

#endif // GRAFT_APPLYTOEACH_H
