#include "Gpu/Launch.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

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
