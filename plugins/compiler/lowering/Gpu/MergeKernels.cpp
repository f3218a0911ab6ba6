// The layers of a network are often alike, and each kind is compiled once.

#include "Passes.h"
#include "graft/Backend/Calls.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTMERGEKERNELS
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

static llvm::hash_code hashBody(gpu::GPUModuleOp kernels) {
  llvm::hash_code hash(0);
  kernels.getBody()->walk([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(
                  op, [](Value value) { return hash_value(value.getType()); },
                  OperationEquivalence::ignoreHashValue,
                  OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

static bool isSame(gpu::GPUModuleOp a, gpu::GPUModuleOp b) {
  return a.getTargets() == b.getTargets() &&
         a->getDiscardableAttrDictionary() ==
             b->getDiscardableAttrDictionary() &&
         OperationEquivalence::isRegionEquivalentTo(
             &a.getBodyRegion(), &b.getBodyRegion(),
             OperationEquivalence::IgnoreLocations);
}

/// Replaces each call of a function that holds a repeated kernel's launches.
/// Returns whether there was any.
static bool inlineLaunches(ModuleOp module) {
  bool hasInlined = false;
  SymbolTable symbols(module);
  module.walk([&](func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || !callee->hasAttr(graft::launchesAttrName) ||
        !callee.getBody().hasOneBlock() || call.getNumResults() != 0 ||
        callee->isAncestor(call))
      return;
    OpBuilder builder(call);
    IRMapping copies;
    copies.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator())
      builder.clone(op, copies)->setLoc(call.getLoc());
    call.erase();
    hasInlined = true;
  });
  return hasInlined;
}

namespace {

struct MergeKernels : graft::impl::GraftMergeKernelsBase<MergeKernels> {
  void runOnOperation() override {
    DenseMap<llvm::hash_code, SmallVector<gpu::GPUModuleOp, 1>> kept;
    DenseMap<StringAttr, StringAttr> renamed;
    for (auto kernels : llvm::make_early_inc_range(
             getOperation().getOps<gpu::GPUModuleOp>())) {
      auto &candidates = kept[hashBody(kernels)];
      auto *same = llvm::find_if(candidates, [&](gpu::GPUModuleOp other) {
        return isSame(kernels, other);
      });
      if (same == candidates.end()) {
        candidates.push_back(kernels);
        continue;
      }
      renamed[kernels.getSymNameAttr()] = same->getSymNameAttr();
      kernels.erase();
    }
    getOperation().walk([&](gpu::LaunchFuncOp launch) {
      if (StringAttr name = renamed.lookup(launch.getKernelModuleName()))
        launch.setKernelAttr(
            SymbolRefAttr::get(name, launch.getKernel().getNestedReferences()));
    });
    if (!inlineLaunches(getOperation()) && renamed.empty())
      markAllAnalysesPreserved();
  }
};

} // namespace
