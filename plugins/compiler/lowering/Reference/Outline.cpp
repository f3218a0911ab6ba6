#include "Reference/Builders.h"
#include "Reference/Reference.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/RegionUtils.h"

namespace graft::reference {
#define GEN_PASS_DEF_GRAFTREFERENCEOUTLINE
#include "Reference.h.inc"
} // namespace graft::reference

using namespace mlir;
using namespace graft;
using namespace graft::reference;

/// A function that runs a copy of `op`. Appends what it takes to `arguments`.
static OwningOpRef<func::FuncOp> wrap(Operation *op, StringRef name,
                                      Values &arguments) {
  SetVector<Value> used(llvm::from_range, op->getOperands());
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  SmallVector<Operation *> constants;
  for (Value value : captured)
    if (Operation *constant = value.getDefiningOp<arith::ConstantOp>())
      constants.push_back(constant);
    else
      used.insert(value);
  llvm::append_range(arguments, used);

  LocBuilder b(op->getLoc(), op->getContext());
  auto function = func::FuncOp::create(
      b, name, b.getFunctionType(ValueRange(arguments).getTypes(), {}));
  function.setPrivate();
  // The conversion to LLVM drops the op's own `no_inline`.
  function->setAttr("passthrough", b.getStrArrayAttr({"noinline"}));
  b.setInsertionPointToEnd(function.addEntryBlock());
  IRMapping copies;
  copies.map(arguments, function.getArguments());
  for (Operation *constant : constants)
    b.clone(*constant, copies);
  b.clone(*op, copies);
  func::ReturnOp::create(b);
  return function;
}

/// An assertion that fails names its location, so that must be the same too.
static bool areEqual(func::FuncOp a, func::FuncOp b) {
  bool canFail = a.walk([](cf::AssertOp) {
                    return WalkResult::interrupt();
                  }).wasInterrupted();
  return OperationEquivalence::isRegionEquivalentTo(
      &a.getBody(), &b.getBody(),
      canFail ? OperationEquivalence::None
              : OperationEquivalence::IgnoreLocations);
}

namespace {

struct Outline : reference::impl::GraftReferenceOutlineBase<Outline> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.walk<WalkOrder::PreOrder>([&](linalg::LinalgOp op) {
        if (!hasTensors(op))
          ops.push_back(op);
        return WalkResult::skip();
      });

    SymbolTable symbols(getOperation());
    DenseMap<Type, SmallVector<func::FuncOp>> byType;
    for (auto [number, op] : llvm::enumerate(ops)) {
      Values arguments;
      OwningOpRef<func::FuncOp> fresh =
          wrap(op, "graft.op." + std::to_string(number), arguments);
      SmallVector<func::FuncOp> &alike = byType[fresh->getFunctionType()];
      auto *callee = llvm::find_if(
          alike, [&](func::FuncOp other) { return areEqual(*fresh, other); });
      if (callee == alike.end()) {
        callee = &alike.emplace_back(fresh.release());
        symbols.insert(*callee);
      }
      LocBuilder b(op->getLoc(), op);
      func::CallOp::create(b, *callee, arguments);
      op->erase();
    }
  }
};

} // namespace
