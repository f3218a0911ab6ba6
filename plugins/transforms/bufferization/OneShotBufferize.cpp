#include "Bufferize.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Verifier.h"

#include "OneShotBufferize.ops.inc"

using namespace mlir;
using namespace graft;
using bufferization::OneShotBufferizationOptions;

static OneShotBufferizationOptions getOptions(ops::OneShotBufferizeOp op) {
  OneShotBufferizationOptions options;
  options.allowReturnAllocsFromLoops = op.getAllowReturnAllocsFromLoops();
  options.allowUnknownOps = op.getAllowUnknownOps();
  options.bufferizeFunctionBoundaries = op.getBufferizeFunctionBoundaries();
  options.checkParallelRegions = op.getCheckParallelRegions();
  options.dumpAliasSets = op.getDumpAliasSets();
  options.printConflicts = op.getPrintConflicts();
  options.testAnalysisOnly = op.getTestAnalysisOnly();
  if (auto layout = op.getFunctionBoundaryTypeConversion())
    options.setFunctionBoundaryTypeConversion(*layout);
  if (op.getMemcpyOp() == "linalg.copy")
    options.memCpyFn = [](OpBuilder &b, Location loc, Value from, Value to) {
      linalg::CopyOp::create(b, loc, from, to);
      return success();
    };
  return options;
}

LogicalResult ops::OneShotBufferizeOp::verify() {
  if (getMemcpyOp() != "memref.copy" && getMemcpyOp() != "linalg.copy")
    return emitOpError("expected 'memref.copy' or 'linalg.copy' as memcpy_op, "
                       "got '")
           << getMemcpyOp() << "'";
  if ((getPrintConflicts() || getDumpAliasSets()) && !getTestAnalysisOnly())
    return emitOpError("expected test_analysis_only with print_conflicts or "
                       "dump_alias_sets");
  return success();
}

/// The types that change when `op` is bufferized, among others.
static SmallVector<Type> getTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  if (auto function = dyn_cast<FunctionOpInterface>(op)) {
    llvm::append_range(types, function.getArgumentTypes());
    llvm::append_range(types, function.getResultTypes());
  }
  return types;
}

/// Without any, bufferization has nothing to fail on.
static bool hasTensors(Operation *op) {
  SmallVector<Type> types = getTypes(op);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(types, block.getArgumentTypes());
  // A global has its tensor type in an attribute.
  return llvm::any_of(types, llvm::IsaPred<bufferization::TensorLikeType>) ||
         bufferization::hasTensorSemantics(op);
}

static bool isValidMemorySpace(Attribute space) {
  if (!space)
    return true;
  MLIRContext *context = space.getContext();
  CapturedDiagnostics captured(context);
  auto silently = [&] { return emitError(UnknownLoc::get(context)); };
  return succeeded(
      MemRefType::verify(silently, {}, IndexType::get(context),
                         AffineMapAttr::get(AffineMap::get(context)), space));
}

static Outcome checkBufferizable(Operation *op,
                                 const OneShotBufferizationOptions &options,
                                 const Target &target) {
  auto refuse = [&](StringRef expected, auto got) {
    Outcome refusal = target.refuse("expected " + expected + ", got ") << got;
    refusal.attachNote(op->getLoc()) << "used here";
    return refusal;
  };
  if (auto constant = dyn_cast<func::ConstantOp>(op);
      constant && options.bufferizeFunctionBoundaries) {
    auto type = cast<FunctionType>(constant.getType());
    if (llvm::any_of(type.getInputs(), llvm::IsaPred<TensorType>) ||
        llvm::any_of(type.getResults(), llvm::IsaPred<TensorType>))
      return refuse("no constant of a function whose type changes", type);
  }
  if (auto alloc = dyn_cast<bufferization::AllocTensorOp>(op);
      alloc && !isValidMemorySpace(alloc.getMemorySpaceAttr()))
    return refuse("a memory space that a memref can have",
                  alloc.getMemorySpaceAttr());
  if (options.dynCastBufferizableOp(op))
    for (Type type : getTypes(op))
      if (auto tensor = dyn_cast<TensorType>(type);
          tensor && !MemRefType::isValidElementType(tensor.getElementType()))
        return refuse("elements that a memref can hold", type);
  return Outcome::success();
}

/// Refuses if `copy`, which is `function` bufferized, names a global that would
/// not be in the symbol table around `function`.
static Outcome checkGlobalsInReach(Operation *function, Operation *copy,
                                   const Target &target) {
  DenseSet<StringRef> known;
  function->walk([&](memref::GetGlobalOp get) { known.insert(get.getName()); });
  if (isa_and_present<ModuleOp>(function->getParentOp()))
    for (auto global : copy->getBlock()->getOps<memref::GlobalOp>())
      known.insert(global.getName());
  StringRef missing;
  copy->walk([&](memref::GetGlobalOp get) {
    if (!known.contains(get.getName()))
      missing = get.getName();
  });
  if (missing.empty())
    return Outcome::success();
  return target.refuse("expected a function that can be bufferized alone, got "
                       "one that needs the global '" +
                       missing + "' beside it");
}

/// Bufferizes and verifies a copy of `op`.
static Outcome rehearse(Operation *op,
                        const OneShotBufferizationOptions &options,
                        const Target &target) {
  // The module takes the globals that constants turn into.
  OwningOpRef<ModuleOp> scratch = ModuleOp::create(op->getLoc());
  Operation *copy = op->clone();
  scratch->push_back(copy);
  CapturedDiagnostics captured(op->getContext());
  IRRewriter rewriter(op->getContext());
  if (failed(bufferize(rewriter, copy, options)) || failed(verify(copy)))
    return target.refuse("expected a target that can be bufferized: " +
                         captured.getReason("bufferization failed"));
  return isa<ModuleOp>(op) ? Outcome::success()
                           : checkGlobalsInReach(op, copy, target);
}

Outcome ops::OneShotBufferizeOp::checkOne(Operation *op, Target &target) {
  if (getBufferizeFunctionBoundaries() && !isa<ModuleOp>(op))
    return target.refuse("expected a module, for "
                         "bufferize_function_boundaries, got '")
           << op->getName() << "'";
  if (!isa<ModuleOp, FunctionOpInterface>(op))
    return target.refuse("expected a module or a function, got '")
           << op->getName() << "'";

  OneShotBufferizationOptions options = getOptions(*this);
  SmallVector<Operation *> nested;
  op->walk([&](Operation *each) { nested.push_back(each); });
  for (Operation *each : nested)
    GRAFT_CHECK(checkBufferizable(each, options, target));
  return llvm::any_of(nested, hasTensors) ? rehearse(op, options, target)
                                          : Outcome::success();
}

Outcome ops::OneShotBufferizeOp::applyToOne(TransformRewriter &rewriter,
                                            Operation *op, ResultList &results,
                                            Target &target) {
  OneShotBufferizationOptions options = getOptions(*this);
  // Inferred layouts also change functions that return buffers.
  bool hasWork = options.testAnalysisOnly ||
                 (options.bufferizeFunctionBoundaries &&
                  options.inferFunctionResultLayout) ||
                 op->walk([](Operation *each) {
                     return hasTensors(each) ? WalkResult::interrupt()
                                             : WalkResult::advance();
                   }).wasInterrupted();
  if (hasWork && failed(bufferize(rewriter, op, options)))
    return target.fail("bufferization failed, though it succeeded on a copy");
  results.push_back(op);
  return Outcome::success();
}
