// Leaves a GPU's host no access to a buffer.

#include "Gpu/Launch.h"
#include "Passes.h"
#include "graft/Analysis/Alias.h"
#include "graft/Backend/Calls.h"
#include "graft/Hardware.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTSINKINTOLAUNCHES
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

constexpr int64_t threadsPerCopy = 256;

/// `wanted`, or the hardware fact `name` if that is less.
static int64_t applyLimit(Operation *op, StringRef name, int64_t wanted) {
  auto fact = dyn_cast_if_present<IntegerAttr>(findHardwareFact(op, name));
  return fact ? std::max<int64_t>(fact.getValue().getLimitedValue(wanted), 1)
              : wanted;
}

/// Whether `op` does nothing but read or write some elements of a buffer.
static bool isElementAccess(Operation *op) {
  auto accessor = dyn_cast<MemoryEffectOpInterface>(op);
  if (!accessor || isa<memref::CopyOp>(op) ||
      !llvm::is_contained({"affine", "memref", "vector"},
                          op->getName().getDialectNamespace()))
    return false;
  SmallVector<MemoryEffects::EffectInstance> effects;
  accessor.getEffects(effects);
  return !effects.empty() && llvm::all_of(effects, [](const auto &effect) {
    return effect.getValue() &&
           isa<MemoryEffects::Read, MemoryEffects::Write>(effect.getEffect());
  });
}

/// Likewise, or under a condition, as the rows of a lowered transfer are.
static bool isGuardedAccess(Operation *op) {
  if (!isa<scf::IfOp>(op))
    return isElementAccess(op);
  return !isMemoryEffectFree(op) &&
         llvm::none_of(op->getResultTypes(),
                       llvm::IsaPred<BaseMemRefType, TensorType>) &&
         llvm::all_of(op->getRegions(), [](Region &region) {
           return llvm::all_of(region.getOps(), [](Operation &inner) {
             return isMemoryEffectFree(&inner) || isGuardedAccess(&inner);
           });
         });
}

/// Launches threads for the positions below `count`, within the hardware's
/// limits, and leaves `builder` where it runs once for each. Gives the
/// position.
static Value launchPositions(ImplicitLocOpBuilder &builder, Value count,
                             Operation *op) {
  int64_t maxBlocks = applyLimit(op, "max_blocks", INT32_MAX);
  int64_t blockSize = applyLimit(op, "max_threads", threadsPerCopy);
  Value threads = arith::ConstantIndexOp::create(builder, blockSize);
  Value blocks = builder.createOrFold<arith::CeilDivSIOp>(count, threads);
  // No memory holds the elements of 2^31 blocks.
  bool repeats = getConstantIntValue(blocks).value_or(INT32_MAX) > maxBlocks;
  if (repeats)
    blocks = builder.createOrFold<arith::MinSIOp>(
        blocks, arith::ConstantIndexOp::create(builder, maxBlocks));
  gpu::LaunchOp launch = createLaunch(builder, blocks, blockSize);
  Value position = arith::AddIOp::create(
      builder, arith::MulIOp::create(builder, launch.getBlockIds().x, threads),
      launch.getThreadIds().x);
  if (repeats) {
    auto loop = scf::ForOp::create(
        builder, position, count,
        arith::MulIOp::create(builder, launch.getGridSize().x, threads));
    builder.setInsertionPointToStart(loop.getBody());
    return loop.getInductionVar();
  }
  auto guard = scf::IfOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, position,
                            count),
      /*withElseRegion=*/false);
  builder.setInsertionPointToStart(guard.thenBlock());
  return position;
}

static void launchCopy(memref::CopyOp copy) {
  ImplicitLocOpBuilder builder(copy.getLoc(), copy);
  SmallVector<Value> extents;
  Value count = arith::ConstantIndexOp::create(builder, 1);
  for (int64_t dim : llvm::seq(copy.getTarget().getType().getRank())) {
    extents.push_back(
        builder.createOrFold<memref::DimOp>(copy.getTarget(), dim));
    count = builder.createOrFold<arith::MulIOp>(count, extents.back());
  }
  if (isZeroInteger(count))
    return copy.erase();
  SmallVector<Value> indices(extents.size(),
                             launchPositions(builder, count, copy));
  for (size_t dim = extents.size(); dim-- > 1;) {
    indices[dim - 1] =
        arith::DivUIOp::create(builder, indices[dim], extents[dim]);
    indices[dim] = arith::RemUIOp::create(builder, indices[dim], extents[dim]);
  }
  memref::StoreOp::create(
      builder, memref::LoadOp::create(builder, copy.getSource(), indices),
      copy.getTarget(), indices);
  copy.erase();
}

/// Visits the buffers that `op` may write.
static void visitWritten(Operation *op, const SymbolTable &symbols,
                         function_ref<void(Value)> visit) {
  auto call = dyn_cast<func::CallOp>(op);
  if (Operation *callee = call ? symbols.lookup(call.getCallee()) : nullptr;
      callee && callee->hasAttr(launchesAttrName))
    return visitWritten(callee, symbols, [&](Value buffer) {
      for (auto [argument, operand] :
           llvm::zip(callee->getRegion(0).getArguments(), call.getOperands()))
        if (isa<BaseMemRefType>(argument.getType()) &&
            mayAlias(argument, buffer, ArgumentAliasing::NoAlias))
          visit(operand);
    });
  op->walk([&](Operation *user) {
    for (Value operand : user->getOperands())
      if (isa<BaseMemRefType>(operand.getType()) &&
          (!isa<MemoryEffectOpInterface>(user) ||
           hasEffect<MemoryEffects::Write>(user)) &&
          !(hasEffect<MemoryEffects::Read>(user, operand) &&
            !hasEffect<MemoryEffects::Write>(user, operand)))
        visit(operand);
  });
}

/// Makes every load of the host safe to repeat in any later launch. One whose
/// buffer may still be written reads a copy of its element instead.
static void freezeLoads(Block &body, const SymbolTable &symbols) {
  if (body.getOps<memref::LoadOp>().empty())
    return;
  AliasSet written(ArgumentAliasing::NoAlias);
  SmallVector<memref::LoadOp> unsafe;
  for (Operation &op : llvm::reverse(body)) {
    if (auto load = dyn_cast<memref::LoadOp>(op);
        load && written.mayAlias(load.getMemRef()))
      unsafe.push_back(load);
    visitWritten(&op, symbols, [&](Value buffer) { written.insert(buffer); });
  }
  for (memref::LoadOp load : unsafe) {
    ImplicitLocOpBuilder builder(load.getLoc(), load->getNextNode());
    Value copy =
        memref::AllocOp::create(builder, MemRefType::get({}, load.getType()));
    auto store = memref::StoreOp::create(builder, load, copy);
    load.getResult().replaceAllUsesExcept(memref::LoadOp::create(builder, copy),
                                          store);
    launchInOneThread(store);
    load->moveBefore(store);
  }
}

static bool isSinkable(Operation *op) {
  return !isa<memref::GetGlobalOp>(op) &&
         (isa<memref::LoadOp>(op) || isMemoryEffectFree(op)) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
}

/// Repeats in `launch` all that it needs of the host's work. `order` numbers
/// the ops of the function's body.
static void sinkInto(gpu::LaunchOp launch,
                     const DenseMap<Operation *, size_t> &order) {
  SetVector<Value> needed;
  getUsedValuesDefinedAbove(launch.getBody(), needed);
  SetVector<Operation *> found;
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i].getDefiningOp();
    if (!order.contains(op) || !isSinkable(op) || !found.insert(op))
      continue;
    needed.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
  }
  SmallVector<Operation *> ops = found.takeVector();
  llvm::sort(ops, [&](Operation *a, Operation *b) {
    return order.at(a) < order.at(b);
  });

  auto builder = OpBuilder::atBlockBegin(&launch.getBody().front());
  IRMapping copies;
  for (Operation *op : ops)
    builder.clone(*op, copies);
  launch.getBody().walk([&](Operation *user) {
    for (OpOperand &operand : user->getOpOperands())
      operand.set(copies.lookupOrDefault(operand.get()));
  });
}

/// A caller's buffer is dense, whatever other layouts its type admits.
static void makeArgumentsDense(func::FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (BlockArgument argument : function.getArguments()) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || type.getLayout().isIdentity())
      continue;
    Type dense = MemRefType(MemRefType::Builder(type).setLayout({}));
    if (!memref::CastOp::areCastCompatible(dense, Type(type)))
      continue;
    argument.setType(dense);
    auto view =
        memref::CastOp::create(builder, argument.getLoc(), type, argument);
    argument.replaceAllUsesExcept(view, view);
  }
  function.setFunctionType(builder.getFunctionType(
      function.front().getArgumentTypes(), function.getResultTypes()));
}

static void sinkIntoLaunches(func::FuncOp function,
                             const SymbolTable &symbols) {
  Block &body = function.front();
  // A private function may be one that a kernel calls.
  if (function.isPublic())
    for (Operation &op : llvm::make_early_inc_range(body))
      if (!isa<memref::LoadOp, memref::StoreOp>(op) && isGuardedAccess(&op))
        launchInOneThread(&op);
  freezeLoads(body, symbols);
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (isa<memref::StoreOp>(op))
      launchInOneThread(&op);
    else if (auto copy = dyn_cast<memref::CopyOp>(op);
             copy &&
             llvm::all_of(op.getOperandTypes(), llvm::IsaPred<MemRefType>))
      launchCopy(copy);
  }

  DenseMap<Operation *, size_t> order;
  int suffix = -1;
  for (Operation &op : body) {
    order.try_emplace(&op, order.size());
    auto launch = dyn_cast<gpu::LaunchOp>(op);
    if (!launch)
      continue;
    sinkInto(launch, order);
    // The name that outlining would reach, by trying every earlier one.
    while (!launch.getModule() && !launch.getFunction()) {
      std::string name = (function.getName() + "_kernel").str();
      if (suffix++ >= 0)
        name += "_" + std::to_string(suffix - 1);
      if (!symbols.lookup(name))
        launch.setModule(name);
    }
    // The function's own name has a number, which would enter a cache's key.
    if (function->hasAttr(launchesAttrName) && !launch.getFunction())
      launch.setFunction("kernel");
  }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (!isa<gpu::LaunchOp>(op) && isOpTriviallyDead(&op))
      op.erase();
}

/// Outlining gives each kernel a copy of a global that it names. So one that is
/// written, and is used in several places, must be an argument instead.
static void shareMutableGlobals(ModuleOp module, SymbolTable &symbols) {
  llvm::MapVector<Attribute, SmallVector<memref::GetGlobalOp>> uses;
  for (auto function : module.getOps<func::FuncOp>())
    function.walk([&](memref::GetGlobalOp use) {
      if (!use.getType().getMemorySpace() &&
          !symbols.lookup<memref::GlobalOp>(use.getName()).getConstant())
        uses[use.getNameAttr()].push_back(use);
    });
  auto getLaunch = [](Operation *op) {
    return op->getParentOfType<gpu::LaunchOp>();
  };
  for (ArrayRef<memref::GetGlobalOp> ofOne : llvm::make_second_range(uses))
    if (!llvm::all_equal(llvm::map_range(ofOne, getLaunch)))
      for (memref::GetGlobalOp use : ofOne)
        if (gpu::LaunchOp launch = getLaunch(use))
          use->moveBefore(launch);
}

namespace {

struct SinkIntoLaunches
    : graft::impl::GraftSinkIntoLaunchesBase<SinkIntoLaunches> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    DenseSet<Attribute> used;
    getOperation().walk([&](func::CallOp call) {
      used.insert(call.getCalleeAttr().getAttr());
    });
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function.getBody().hasOneBlock())
        continue;
      if (function.isPublic() && !used.contains(function.getSymNameAttr()))
        makeArgumentsDense(function);
      sinkIntoLaunches(function, symbols);
    }
    shareMutableGlobals(getOperation(), symbols);
  }
};

} // namespace
