#include "Run/Timing.h"

#include "Config/Load.h"
#include "Pipeline/Stages.h"
#include "Run/Lowering.h"
#include "graft/Analysis/Patterns.h"
#include "graft/Analysis/Speculation.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace graft;

/// Gives the arguments the shapes of `arrays`, behind casts to their old types.
static void specialize(func::FuncOp function, ArrayRef<Array> arrays) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (auto [argument, array] : llvm::zip(function.getArguments(), arrays)) {
    auto type = dyn_cast<ShapedType>(argument.getType());
    if (!type || type.hasStaticShape())
      continue;
    argument.setType(type.clone(array.getShape()));
    Location loc = argument.getLoc();
    Operation *cast = isa<TensorType>(type)
                          ? tensor::CastOp::create(builder, loc, type, argument)
                          : memref::CastOp::create(builder, loc, type, argument)
                                .getOperation();
    argument.replaceAllUsesExcept(cast->getResult(0), cast);
  }
  function.setType(builder.getFunctionType(function.front().getArgumentTypes(),
                                           function.getResultTypes()));
}

/// How often the body of `op` runs.
static std::optional<double> countIterations(linalg::LinalgOp op) {
  double count = 1;
  for (int64_t extent : op.getStaticLoopRanges()) {
    if (ShapedType::isDynamic(extent))
      return std::nullopt;
    count *= static_cast<double>(extent);
  }
  for (Operation *parent = op->getParentOp(); !isa<func::FuncOp>(parent);
       parent = parent->getParentOp()) {
    auto loop = dyn_cast<LoopLikeOpInterface>(parent);
    std::optional<uint64_t> trips =
        loop ? getExactTripCount(loop) : std::nullopt;
    if (!trips)
      return std::nullopt;
    count *= static_cast<double>(*trips);
  }
  return count;
}

/// Brings the ops of other dialects, such as TOSA, to Linalg.
static LogicalResult convertToLinalg(ModuleOp module, StringRef function) {
  FailureOr<Config> config = loadConfig("reference", {});
  if (failed(config))
    return failure();
  FailureOr<size_t> count = countStages(config->pipeline, "prepare");
  if (failed(count))
    return failure();
  config->pipeline.resize(*count);
  return lowerByConfig(module, function, *config);
}

std::optional<double> graft::countOperations(const Payload &payload) {
  OwningOpRef<ModuleOp> module = payload.module.get().clone();
  MLIRContext *context = module->getContext();
  context->loadDialect<memref::MemRefDialect, tensor::TensorDialect>();
  auto function = module->lookupSymbol<func::FuncOp>(payload.function);
  function.setPublic();
  specialize(function, payload.operands);
  PassManager manager(context);
  manager.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  auto simplify = [&] {
    if (failed(manager.run(*module)))
      return failure();
    canonicalize(*module);
    return success();
  };
  ScopedDiagnosticHandler quiet(context, [](Diagnostic &) {});
  if (failed(simplify()) ||
      failed(convertToLinalg(*module, payload.function)) || failed(simplify()))
    return std::nullopt;

  double total = 0;
  WalkResult walk =
      module->lookupSymbol(payload.function)->walk([&](linalg::LinalgOp op) {
        std::optional<double> iterations = countIterations(op);
        if (!iterations)
          return WalkResult::interrupt();
        total +=
            *iterations * static_cast<double>(countArithmetic(*op.getBlock()));
        return WalkResult::advance();
      });
  if (walk.wasInterrupted() || total == 0)
    return std::nullopt;
  return total;
}

static double getMedian(ArrayRef<double> sorted) {
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

/// At the best time, in billions a second.
static std::optional<double> getRate(const Timing &timing) {
  if (!timing.operations || timing.seconds.front() <= 0)
    return std::nullopt;
  return *timing.operations / timing.seconds.front() * 1e-9;
}

void Timing::print(raw_ostream &os) const {
  os << function << " on " << device
     << llvm::format(": minimum %.4g ms, median %.4g ms, of %zu runs",
                     seconds.front() * 1e3, getMedian(seconds) * 1e3,
                     seconds.size());
  if (std::optional<double> rate = getRate(*this))
    os << llvm::format("; %.4g GFLOP/s", *rate);
  os << "\n";
  if (profile)
    profile->print(os);
}

void Timing::printJson(raw_ostream &os) const {
  llvm::json::OStream out(os);
  out.object([&] {
    out.attribute("version", 1);
    out.attribute("function", llvm::json::fixUTF8(function));
    out.attribute("device", device);
    out.attribute("runs", seconds.size());
    out.attribute("min_seconds", seconds.front());
    out.attribute("median_seconds", getMedian(seconds));
    out.attribute("flops", operations);
    out.attribute("gflops", getRate(*this));
    if (profile)
      out.attribute("profile", profile->toJson());
  });
  os << "\n";
}
