#include "Cpu/Groups.h"
#include "Cpu/Lanes.h"
#include "Gpu/Groups.h"
#include "Outline.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "Groups.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

/// Replaces `ops` with a call of what `generate` emits for the copy of `last`.
static Result<Operation *>
replaceOnCpu(RewriterBase &rewriter, ArrayRef<Operation *> ops, LinalgOp last,
             StringRef strategy, const cpu::Machine &machine,
             ArrayRef<int64_t> options, const Target &target,
             function_ref<void(cpu::Emitter &, LinalgOp)> generate) {
  GRAFT_CHECK(cpu::requireInFunction(last, target));
  for (Operation *op : ops) {
    GRAFT_CHECK(cpu::requireWidenable(cast<LinalgOp>(op), target));
    if (llvm::is_contained(cast<LinalgOp>(op).getStaticLoopRanges(), 0))
      return target.refuse("expected no extent of 0");
  }
  size_t position = llvm::find(ops, last) - ops.begin();
  return cpu::replaceWithCall(
      rewriter, ops, strategy, machine, options,
      [&](cpu::Emitter &e, ArrayRef<Operation *> copies) {
        generate(e, cast<LinalgOp>(copies[position]));
      });
}

Outcome ops::VectorizeRowsOp::applyToOne(TransformRewriter &rewriter,
                                         LinalgOp op, ResultList &results,
                                         Target &target) {
  GRAFT_TRY(cpu::Machine machine, cpu::Machine::read(target));
  GRAFT_TRY(RowGroup group, RowGroup::endingAt(op, target));
  auto generate = [&](cpu::Emitter &e, LinalgOp copy) {
    cpu::emitRows(e, RowGroup::endingAt(copy, target).takeValue(), machine);
  };
  GRAFT_TRY(Operation * call, replaceOnCpu(rewriter, group.getOps(), op, "rows",
                                           machine, {}, target, generate));
  results.push_back(call);
  return Outcome::success();
}

Outcome ops::VectorizeAttentionOp::applyToOne(TransformRewriter &rewriter,
                                              LinalgOp op, ResultList &results,
                                              Target &target) {
  GRAFT_TRY(cpu::Machine machine, cpu::Machine::read(target));
  cpu::AttentionSizes sizes;
  GRAFT_TRY(sizes.blockQueries,
            target.readNamedInt("block_queries", {0, 8192}));
  GRAFT_TRY(sizes.blockKeys, target.readNamedInt("block_keys", {0, 8192}));
  GRAFT_TRY(Attention attention, Attention::around(op, target));
  auto generate = [&](cpu::Emitter &e, LinalgOp copy) {
    cpu::emitAttention(e, Attention::around(copy, target).takeValue(), machine,
                       sizes);
  };
  GRAFT_TRY(Operation * call,
            replaceOnCpu(rewriter, attention.getOps(), op, "attention", machine,
                         {sizes.blockQueries, sizes.blockKeys}, target,
                         generate));
  results.push_back(call);
  return Outcome::success();
}

Outcome ops::LaunchRowsOp::applyToOne(TransformRewriter &rewriter, LinalgOp op,
                                      ResultList &results, Target &target) {
  GRAFT_TRY(BlockLimits limits, BlockLimits::read(target, {1, 1024}));
  GRAFT_TRY(std::ignore, findHostKernel(op, target));
  GRAFT_TRY(RowGroup group, RowGroup::endingAt(op, target));
  OpBuilder builder(op);
  results.push_back(launchRows(builder, group, limits));
  eraseMembers(rewriter, group.getOps());
  return Outcome::success();
}

Outcome ops::LaunchAttentionOp::applyToOne(TransformRewriter &rewriter,
                                           LinalgOp op, ResultList &results,
                                           Target &target) {
  GRAFT_TRY(BlockLimits limits, BlockLimits::read(target, {32, 256}));
  GRAFT_TRY(GpuHardware hardware, GpuHardware::read(target));
  GRAFT_TRY(int64_t tensorCores, target.readNamedInt("tensor_cores", {0, 1}));
  if (tensorCores == 0)
    hardware.mmaTypes.clear();
  GRAFT_TRY(std::ignore, findHostKernel(op, target));
  GRAFT_TRY(Attention attention, Attention::around(op, target));
  GRAFT_TRY(gpu::LaunchOp launch,
            launchAttention(attention, limits, hardware.mmaTypes, target));
  results.push_back(launch);
  eraseMembers(rewriter, attention.getOps());
  return Outcome::success();
}
