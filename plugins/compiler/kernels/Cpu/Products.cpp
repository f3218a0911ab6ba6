// The ops of Products.td.

#include "Cpu/Access.h"
#include "Cpu/Dot.h"
#include "Cpu/Strategies.h"
#include "Cpu/Sums.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "Products.ops.inc"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

/// Leaves an epilogue that would gather or scatter along the init's last
/// dimension to a kernel of its own, which transposes squares instead.
static void dropTransposingEpilogue(Kernel &kernel) {
  constexpr int64_t leastLanes = 8;
  if (!kernel.epilogue || kernel.parallelLoops.empty())
    return;
  unsigned loop = kernel.parallelLoops.back();
  int64_t extent = getStaticExtent(kernel.root, loop);
  Accesses outputs = getOutputAccesses(kernel);
  if ((ShapedType::isStatic(extent) && extent < leastLanes) ||
      !isContiguous(outputs.front(), loop))
    return;
  llvm::erase_if(outputs, [&](const Access &access) {
    return !access.operand || access.operand->getOwner() != kernel.epilogue.op;
  });
  if (isContiguous(outputs, loop))
    return;
  kernel.epilogue = {};
  kernel.isInitLive.assign(kernel.isInitLive.size(), true);
}

/// Keeps the sums between blocks of the depth where the epilogue will put its
/// result, so that they need no temporary.
static void sumInResult(RewriterBase &rewriter, const Kernel &kernel) {
  LinalgOp root = kernel.root, epilogue = kernel.epilogue.op;
  Value sums = root.getDpsInits()[0];
  if (!epilogue || !kernel.prologues.front() || kernel.isInitLive.front() ||
      !sums.getDefiningOp<memref::AllocOp>() || epilogue.getNumDpsInits() != 1)
    return;
  OpOperand *init = epilogue.getDpsInitOperand(0);
  Value result = init->get();
  auto from = cast<MemRefType>(sums.getType()),
       to = cast<MemRefType>(result.getType());
  if (result == sums || from.getShape() != to.getShape() ||
      from.getElementType() != to.getElementType() || isElementUsed(init) ||
      llvm::any_of(*getReadsOfInputs(epilogue), [&](Value read) {
        return mayAliasInSameIteration(read, result, Kernel::arguments);
      }))
    return;
  for (OpOperand *input : epilogue.getDpsInputOperands())
    if (input->get() == sums && epilogue.getMatchingIndexingMap(input) !=
                                    epilogue.getMatchingIndexingMap(init))
      return;
  if (!llvm::all_of(sums.getUsers(), [&](Operation *user) {
        return llvm::is_contained<Operation *>(
            {root, epilogue, kernel.prologues.front().op}, user);
      }))
    return;
  // The result may be defined between the ops, which are about to become one.
  rewriter.replaceOp(sums.getDefiningOp(), result);
}

Result<Operation *> cpu::multiplyPanels(RewriterBase &rewriter, LinalgOp op,
                                        const Machine &machine,
                                        ProductOptions options,
                                        const Target &target) {
  GRAFT_TRY(options.blockColumns,
            target.readNamedInt("block_columns", {0, 8192}));
  GRAFT_TRY(options.blockDepth, target.readNamedInt("block_depth", {0, 8192}));
  GRAFT_TRY(Kernel kernel, findVectorKernel(op, target));
  GRAFT_TRY(std::ignore, kernel.matchContraction(target));
  dropTransposingEpilogue(kernel);
  sumInResult(rewriter, kernel);
  SmallVector<int64_t> key = {options.tileRows,     options.tileVectors,
                              options.blockColumns, options.blockDepth,
                              options.unroll,       options.dotKinds,
                              options.tileColumns};
  llvm::append_range(key, options.microKernel);
  return replaceWithCall(
      rewriter, kernel, "panels", machine, key,
      [&](Emitter &e, const Kernel &copy) {
        emitPanelProducts(e, copy, copy.matchContraction(target).takeValue(),
                          machine, options);
      });
}

Outcome ops::MultiplyWithOp::applyToOne(TransformRewriter &rewriter,
                                        LinalgOp op, ResultList &results,
                                        Target &target) {
  GRAFT_TRY(Machine machine, Machine::read(target));
  ProductOptions options;
  options.microKernel = getMicroKernel();
  GRAFT_TRY(options.tileRows, target.readNamedInt("tile_rows", {1, 64}));
  GRAFT_TRY(options.tileColumns,
            target.readNamedInt("tile_columns", {1, maxTileColumns}));
  if (options.microKernel.empty() || llvm::isDigit(options.microKernel[0]) ||
      !llvm::all_of(options.microKernel,
                    [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return target.refuse("expected the name of a C function, got '")
           << options.microKernel << "'";
  GRAFT_TRY(Kernel kernel, findVectorKernel(op, target));
  GRAFT_TRY(Contraction contraction, kernel.matchContraction(target));
  if (Type type = getSumType(contraction.left.getType());
      type != getElementType())
    return target.refuse("expected a product that is summed as ")
           << getElementType() << ", which '" << options.microKernel
           << "' takes; got " << type;
  FunctionType type = getMicroKernelType(getContext());
  Operation *symbol =
      op->getParentOfType<ModuleOp>().lookupSymbol(options.microKernel);
  if (auto function = dyn_cast_if_present<func::FuncOp>(symbol);
      symbol && (!function || function.getFunctionType() != type))
    return target.refuse("expected the module's '")
           << options.microKernel << "' to be a func.func of type " << type;
  GRAFT_TRY(Operation * call,
            multiplyPanels(rewriter, op, machine, options, target));
  results.push_back(call);
  return Outcome::success();
}

Outcome ops::MatchSumTypeOp::applyToOne(TransformRewriter &, LinalgOp op,
                                        ResultList &, Target &target) {
  GRAFT_TRY(Contraction contraction,
            matchContraction(op, Kernel::arguments, target));
  if (Type type = getSumType(contraction.left.getType());
      type != getElementType())
    return target.refuse("expected a product that is summed as ")
           << getElementType() << ", got " << type;
  return Outcome::success();
}

/// The contraction with its few rows on the left.
static Result<Contraction> matchDots(const Kernel &kernel, int64_t maxRows,
                                     const Target &target) {
  constexpr int64_t leastDepth = 16;
  LinalgOp op = kernel.root;
  GRAFT_TRY(Contraction form, kernel.matchContraction(target));
  // A dynamic extent is the largest.
  auto count = [&](ArrayRef<unsigned> loops) {
    return static_cast<uint64_t>(getStaticExtent(op, loops));
  };
  if (count(form.columns) < count(form.rows)) {
    std::swap(form.left, form.right);
    std::swap(form.rows, form.columns);
  }
  if (count(form.rows) > static_cast<uint64_t>(maxRows) ||
      count(form.columns) == 1)
    return target.refuse("expected at most ")
           << maxRows << " rows, and several columns";
  if (getAccessesOf(op, form.left).empty())
    return target.refuse(
        "expected two factors that vary, and not a scaled sum");
  auto reversed = llvm::reverse(form.depth);
  auto last =
      llvm::find_if(reversed, [&](unsigned loop) { return count(loop) != 1; });
  if (last == reversed.end() || count(*last) < leastDepth ||
      !isContiguous(getAccessesOf(op, form.right), *last))
    return target.refuse("expected columns that are contiguous for at least ")
           << leastDepth << " steps of the depth";
  return form;
}

constexpr int64_t maxDotRows = 4;

Outcome ops::MatchDotProductsOp::applyToOne(TransformRewriter &, LinalgOp op,
                                            ResultList &, Target &target) {
  GRAFT_TRY(int64_t maxRows, target.readNamedInt("max_rows", {1, maxDotRows}));
  GRAFT_TRY(Kernel kernel, findVectorKernel(op, target));
  GRAFT_TRY(std::ignore, matchDots(kernel, maxRows, target));
  return Outcome::success();
}

Outcome ops::DotProductsOp::applyToOne(TransformRewriter &rewriter, LinalgOp op,
                                       ResultList &results, Target &target) {
  GRAFT_TRY(Machine machine, Machine::read(target));
  GRAFT_TRY(Kernel kernel, findVectorKernel(op, target));
  GRAFT_TRY(std::ignore, matchDots(kernel, maxDotRows, target));
  results.push_back(replaceWithCall(
      rewriter, kernel, "dots", machine, {},
      [&](Emitter &e, const Kernel &copy) {
        emitDotProducts(
            e, copy, matchDots(copy, maxDotRows, target).takeValue(), machine);
      }));
  return Outcome::success();
}

static Result<Kernel> findWindowKernel(LinalgOp op, const Target &target) {
  constexpr int64_t maxWindow = 1024;
  GRAFT_TRY(Kernel kernel, findVectorKernel(op, target));
  SmallVector<unsigned> loops = kernel.parallelLoops;
  llvm::erase_if(loops,
                 [&](unsigned loop) { return getStaticExtent(op, loop) == 1; });
  int64_t window = getStaticExtent(op, kernel.serialLoops);
  if (op.getNumDpsInits() != 1 || loops.size() < 2 || window < 2 ||
      window > maxWindow)
    return target.refuse("expected one init, two parallel loops, and a static "
                         "window of 2 to ")
           << maxWindow << " steps";
  unsigned along = loops.back(), across = loops.end()[-2];
  auto slides = [&](AffineExpr index) {
    return index.isFunctionOfDim(across) &&
           llvm::any_of(kernel.serialLoops, [&](unsigned loop) {
             return index.isFunctionOfDim(loop);
           });
  };
  if (!isContiguous(getOutputAccesses(kernel).front(), along) ||
      llvm::none_of(getInputAccesses(kernel), [&](const Access &input) {
        std::optional<int64_t> stride = input.getStride(along);
        return input.buffer && (stride == 1 || stride == 2) &&
               llvm::any_of(input.map.getResults(), slides);
      }))
    return target.refuse("expected a window that slides along the init's last "
                         "dimension but one, in an input that is dense along "
                         "the last");
  return kernel;
}

Outcome ops::MatchWindowsOp::applyToOne(TransformRewriter &, LinalgOp op,
                                        ResultList &, Target &target) {
  GRAFT_TRY(std::ignore, findWindowKernel(op, target));
  return Outcome::success();
}

Outcome ops::SlideWindowsOp::applyToOne(TransformRewriter &rewriter,
                                        LinalgOp op, ResultList &results,
                                        Target &target) {
  GRAFT_TRY(Machine machine, Machine::read(target));
  GRAFT_TRY(Kernel kernel, findWindowKernel(op, target));
  dropTransposingEpilogue(kernel);
  results.push_back(replaceWithCall(
      rewriter, kernel, "windows", machine, {},
      [&](Emitter &e, const Kernel &copy) { emitWindows(e, copy, machine); }));
  return Outcome::success();
}
