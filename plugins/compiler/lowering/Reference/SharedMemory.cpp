#include "Reference/Builders.h"
#include "Reference/Reference.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace graft::reference {
#define GEN_PASS_DEF_GRAFTREFERENCESHAREDMEMORY
#include "Reference.h.inc"
} // namespace graft::reference

using namespace mlir;
using namespace graft;
using namespace graft::reference;

/// Enough for every access, whole tiles included.
constexpr int64_t alignment = 128;

/// A global that is not `isDefined` is external.
static memref::GlobalOp declare(SymbolTable &symbols, Location loc,
                                StringRef name, MemRefType type,
                                bool isDefined) {
  LocBuilder b(loc, loc.getContext());
  auto global = memref::GlobalOp::create(
      b, name, b.getStringAttr(isDefined ? "private" : "public"), type,
      isDefined ? b.getUnitAttr() : Attribute(), /*constant=*/false,
      b.getI64IntegerAttr(alignment));
  symbols.insert(global);
  return global;
}

static Value getBuffer(LocBuilder &b, memref::GlobalOp global) {
  return memref::GetGlobalOp::create(b, global.getType(), global.getSymName());
}

static void replaceAttributions(SymbolTable &symbols, gpu::GPUFuncOp function) {
  auto b = LocBuilder::atBlockBegin(function.getLoc(), &function.front());
  for (BlockArgument buffer : function.getWorkgroupAttributions())
    buffer.replaceAllUsesWith(getBuffer(
        b, declare(symbols, buffer.getLoc(), "graft_shared",
                   cast<MemRefType>(buffer.getType()), /*isDefined=*/true)));
  function.front().eraseArguments(function.getFirstWorkgroupAttributionIndex(),
                                  function.getNumWorkgroupAttributions());
  function->removeAttr(function.getNumWorkgroupAttributionsAttrName());
  function.removeWorkgroupAttribAttrsAttr();
}

namespace {

struct SharedMemory
    : reference::impl::GraftReferenceSharedMemoryBase<SharedMemory> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto function : getOperation().getOps<gpu::GPUFuncOp>())
      replaceAttributions(symbols, function);

    memref::GlobalOp dynamic;
    getOperation().walk([&](gpu::DynamicSharedMemoryOp op) {
      MemRefType type = op.getType();
      if (!dynamic)
        dynamic = declare(symbols, op.getLoc(), "graft_dynamic_shared",
                          MemRefType::Builder(type).setShape(0),
                          /*isDefined=*/false);
      LocBuilder b(op.getLoc(), op);
      Value bytes = memref::CastOp::create(b, type, getBuffer(b, dynamic));
      replace(op, bytes);
    });
  }
};

} // namespace
