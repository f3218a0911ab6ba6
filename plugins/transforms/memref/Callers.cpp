#include "Callers.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace graft;

static bool isCalled(OpOperand &use) {
  auto call = dyn_cast<CallOpInterface>(use.getOwner());
  return call && dyn_cast<Value>(call.getCallableForCallee()) == use.get() &&
         use.getOperandNumber() == 0;
}

/// Whether `call` calls the constant address of a function with a body.
static bool callsBody(CallOpInterface call, SymbolTableCollection &tables) {
  auto address = dyn_cast<Value>(call.getCallableForCallee());
  auto constant = address ? address.getDefiningOp<func::ConstantOp>() : nullptr;
  auto callee = constant ? tables.lookupNearestSymbolFrom<func::FuncOp>(
                               constant, constant.getValueAttr())
                         : nullptr;
  return callee && !callee.isExternal();
}

void Callers::index(Operation *op) {
  if (auto call = dyn_cast<CallOpInterface>(op)) {
    auto callee = dyn_cast_if_present<FunctionOpInterface>(
        call.resolveCallableInTable(&tables));
    if (callee && !callee.isExternal())
      calls[callee].push_back(op);
    else if (!callsBody(call, tables))
      opaqueCalls.push_back(op);
    return;
  }
  // An op that names a function and gives a value may give its address.
  if (op->getNumResults() == 0 ||
      op->getName().getDialectNamespace() == "transform")
    return;
  op->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr name) {
    if (auto function =
            tables.lookupNearestSymbolFrom<FunctionOpInterface>(op, name))
      for (OpOperand &use : op->getUses()) {
        if (isCalled(use))
          calls[function].push_back(use.getOwner());
        else
          leaked.insert(function);
      }
    return WalkResult::skip();
  });
}

SmallVector<Operation *> Callers::of(Operation *function) {
  Operation *root = function;
  while (root->getParentOp())
    root = root->getParentOp();
  if (indexed.insert(root).second)
    root->walk([&](Operation *op) { index(op); });
  SmallVector<Operation *> found = calls.lookup(function);
  if (leaked.contains(function))
    llvm::append_range(found, opaqueCalls);
  return found;
}
