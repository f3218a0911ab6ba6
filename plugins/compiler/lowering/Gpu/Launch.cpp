#include "Gpu/Launch.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

gpu::LaunchOp graft::createLaunch(ImplicitLocOpBuilder &builder, Value blocks,
                                  int64_t threads) {
  Value one = arith::ConstantIndexOp::create(builder, 1);
  Value block = arith::ConstantIndexOp::create(builder, threads);
  auto launch = gpu::LaunchOp::create(builder, blocks ? blocks : one, one, one,
                                      block, one, one);
  builder.setInsertionPointToEnd(&launch.getBody().front());
  builder.setInsertionPoint(gpu::TerminatorOp::create(builder));
  return launch;
}

gpu::LaunchOp graft::launchInOneThread(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  gpu::LaunchOp launch = createLaunch(builder, nullptr, 1);
  op->moveBefore(builder.getBlock(), builder.getInsertionPoint());
  for (Value result : op->getResults()) {
    if (result.use_empty())
      continue;
    ImplicitLocOpBuilder host(op->getLoc(), launch);
    Value cell =
        memref::AllocOp::create(host, MemRefType::get({}, result.getType()));
    host.setInsertionPointAfter(launch);
    result.replaceAllUsesWith(memref::LoadOp::create(host, cell));
    memref::StoreOp::create(builder, result, cell);
  }
  return launch;
}
