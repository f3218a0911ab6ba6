#include "Interpreter/ProxyOp.h"

#include "graft/Effects.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.h"

using namespace mlir;
using namespace graft;

namespace {

/// The op's location points to its Proxy, which no parsed op's can.
template <typename OpT, template <typename> class... Traits>
class ProxyOpBase : public Op<OpT, transform::TransformOpInterface::Trait,
                              MemoryEffectOpInterface::Trait, Traits...> {
public:
  using Op<OpT, transform::TransformOpInterface::Trait,
           MemoryEffectOpInterface::Trait, Traits...>::Op;
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  LogicalResult verify() {
    return this->emitOpError("is internal to graft-interpreter");
  }

  void getEffects(EffectList &effects) {
    Proxy *proxy = getProxy();
    if (proxy && proxy->standsFor)
      cast<MemoryEffectOpInterface>(proxy->standsFor).getEffects(effects);
  }

  Outcome apply(transform::TransformRewriter &, transform::TransformResults &,
                transform::TransformState &state) {
    return getProxy()->run(state);
  }

private:
  Proxy *getProxy() {
    return OpaqueLoc::getUnderlyingLocationOrNull<Proxy *>(this->getLoc());
  }
};

struct ProxyOp : ProxyOpBase<ProxyOp> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ProxyOp)
  using ProxyOpBase::ProxyOpBase;
  static StringRef getOperationName() { return "transform.graft_proxy"; }
};

struct MatchProxyOp
    : ProxyOpBase<MatchProxyOp, transform::MatchOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MatchProxyOp)
  using ProxyOpBase::ProxyOpBase;
  static StringRef getOperationName() { return "transform.graft_match_proxy"; }
};

} // namespace

void graft::createProxyOp(OpBuilder &builder, Operation *step, Proxy &proxy) {
  bool isMatch = !proxy.standsFor || isa<transform::MatchOpInterface>(step);
  builder.create(OperationState(OpaqueLoc::get(&proxy, step->getLoc()),
                                isMatch ? MatchProxyOp::getOperationName()
                                        : ProxyOp::getOperationName()));
}

void graft::registerProxyOps(DialectRegistry &registry) {
  registry.addExtension(
      +[](MLIRContext *context, transform::TransformDialect *dialect) {
        if (context->isOperationRegistered(ProxyOp::getOperationName()))
          return;
        RegisteredOperationName::insert<ProxyOp>(*dialect);
        RegisteredOperationName::insert<MatchProxyOp>(*dialect);
      });
}
