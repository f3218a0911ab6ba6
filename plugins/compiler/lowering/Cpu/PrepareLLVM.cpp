// Rewrites what MLIR's conversion to LLVM would forget, get wrong, or turn into
// a call of a library that compiled code does not have.

#include "Memory/LastUse.h"
#include "Passes.h"
#include "graft/Backend/Attributes.h"
#include "graft/Backend/CInterface.h"
#include "graft/Types.h"

#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTPREPARELLVM
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

static LogicalResult recordInterface(func::FuncOp function) {
  if (!function.isPublic() || function->hasAttr(interfaceAttrName))
    return success();
  if (failed(readCFunction(function)))
    return failure();
  Builder b(function);
  SmallVector<DictionaryAttr> attributes;
  function.getAllArgAttrs(attributes);
  function->setAttr(
      interfaceAttrName,
      b.getDictionaryAttr(
          {{"name", function.getSymNameAttr()},
           {"type", function.getFunctionTypeAttr()},
           {"arguments",
            b.getArrayAttr(llvm::to_vector_of<Attribute>(attributes))}}));
  return success();
}

/// The entries are the only C interface. MLIR's wrapper would inherit the
/// record of one. On a declaration, the attribute names what is called.
static void dropCWrapper(func::FuncOp function) {
  if (!function.isExternal())
    function->removeAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName());
}

/// LLVM expands a splat other than zero, and its code cannot reach past 2 GiB.
static LogicalResult checkSplat(memref::GlobalOp global) {
  constexpr int64_t maxBytes = int64_t{2} << 30;
  auto splat =
      dyn_cast_if_present<SplatElementsAttr>(global.getInitialValueAttr());
  if (!splat ||
      splat.getNumElements() <
          maxBytes / getElementBytes(splat.getElementType()) ||
      llvm::all_of(splat.getRawData(), [](char byte) { return byte == 0; }))
    return success();
  return emitError(global.getLoc(), "the constant of ")
         << splat.getType()
         << " is too large to store whole; expected less than 2 GiB";
}

/// Keeps the payload's `free` or `erf` from being taken for the C library's.
/// Each new name costs a walk of the module, so kernels keep theirs.
static LogicalResult avoidLibraryNames(ModuleOp module) {
  SymbolTable symbols(module);
  for (auto symbol : module.getOps<SymbolOpInterface>()) {
    if (!isa<func::FuncOp, memref::GlobalOp>(symbol) ||
        symbol.isDeclaration() || symbol.getName().starts_with("_") ||
        (symbol.getName().starts_with("graft.") &&
         symbol.getName() != assertFunctionName) ||
        getCName(symbol.getName()) == symbol.getName())
      continue;
    std::string name = ("graft.local." + symbol.getName()).str();
    while (symbols.lookup(name))
      name += '_';
    if (failed(symbols.rename(symbol, name)))
      return emitError(symbol.getLoc(), "cannot find every use of '")
             << symbol.getName() << "', which must be renamed";
  }
  return success();
}

/// MLIR's lowering calls memrefCopy, unless both buffers are dense.
static void expandCopy(RewriterBase &rewriter, memref::CopyOp copy) {
  auto source = dyn_cast<MemRefType>(copy.getSource().getType());
  auto target = dyn_cast<MemRefType>(copy.getTarget().getType());
  if (!source || !target ||
      (source.getLayout().isIdentity() && target.getLayout().isIdentity()))
    return;
  Location loc = copy.getLoc();
  SmallVector<Value> extents = getValueOrCreateConstantIndexOp(
      rewriter, loc, memref::getMixedSizes(rewriter, loc, copy.getSource()));
  SmallVector<Value> zeros(extents.size(),
                           arith::ConstantIndexOp::create(rewriter, loc, 0));
  SmallVector<Value> ones(extents.size(),
                          arith::ConstantIndexOp::create(rewriter, loc, 1));
  scf::buildLoopNest(
      rewriter, loc, zeros, extents, ones,
      [&](OpBuilder &b, Location, ValueRange indices) {
        Value element =
            memref::LoadOp::create(b, loc, copy.getSource(), indices);
        memref::StoreOp::create(b, loc, element, copy.getTarget(), indices);
      });
  rewriter.eraseOp(copy);
}

static void require(OpBuilder &builder, Location loc, Value condition,
                    Status otherwise, StringRef message) {
  Value code = arith::ConstantIntOp::create(
      builder, loc, static_cast<int64_t>(otherwise), 32);
  LLVM::CallOp::create(builder, loc, TypeRange(), assertFunctionName,
                       ValueRange{condition, code})
      ->setAttr(messageAttrName, builder.getStringAttr(message));
}

/// MLIR's lowering aborts.
static void callAssert(RewriterBase &rewriter, cf::AssertOp assertion) {
  require(rewriter, assertion.getLoc(), assertion.getArg(),
          assertion->hasAttr(extentsAttrName) ? Status::BadExtents
                                              : Status::AssertionFailed,
          assertion.getMsg());
  rewriter.eraseOp(assertion);
}

/// MLIR's lowering lets the number of bytes wrap around to a small one.
static void checkSize(OpBuilder &builder, memref::AllocOp alloc) {
  if (alloc.getDynamicSizes().empty())
    return;
  // So many elements fit no machine, and fewer cannot overflow as bytes.
  constexpr double maxElements = 0x1p48;
  Location loc = alloc.getLoc();
  auto real = [&](double value) -> Value {
    return arith::ConstantOp::create(builder, loc,
                                     builder.getF64FloatAttr(value));
  };
  Value count = real(1);
  for (OpFoldResult size : alloc.getMixedSizes()) {
    Value extent = arith::IndexCastOp::create(
        builder, loc, builder.getI64Type(),
        getValueOrCreateConstantIndexOp(builder, loc, size));
    count = arith::MulFOp::create(
        builder, loc, count,
        arith::UIToFPOp::create(builder, loc, count.getType(), extent));
  }
  require(builder, loc,
          arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::ULT, count,
                                real(maxElements)),
          Status::OutOfMemory, "its size is negative or too large");
}

/// A CPU has one memory, so a schedule's choice among a GPU's means nothing.
static void dropMemorySpaces(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) -> Type {
    return MemRefType::Builder(type).setMemorySpace(nullptr);
  });
  replacer.addReplacement([](UnrankedMemRefType type) -> Type {
    return UnrankedMemRefType::get(type.getElementType(), Attribute());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// In a loop, an alloca would take more stack with each iteration.
static void hoistAlloca(memref::AllocaOp alloca) {
  if (alloca->getNumOperands() != 0 || !findLastUse(alloca))
    return;
  Region *region = alloca->getParentRegion();
  while (!region->getParentOp()->hasTrait<OpTrait::IsIsolatedFromAbove>() &&
         region->getParentOp()->getName().getStringRef() != "omp.parallel")
    region = region->getParentRegion();
  alloca->moveBefore(&region->front(), region->front().begin());
}

/// MLIR cannot lower the loops in a scope, whose region is one block.
static void inlineScope(RewriterBase &rewriter, memref::AllocaScopeOp scope) {
  Location loc = scope.getLoc();
  Value stack;
  if (scope.walk([](memref::AllocaOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    stack = LLVM::StackSaveOp::create(
        rewriter, loc, LLVM::LLVMPointerType::get(scope.getContext()));
  Operation *terminator = scope.getBodyRegion().front().getTerminator();
  rewriter.inlineBlockBefore(terminator->getBlock(), scope);
  if (stack)
    LLVM::StackRestoreOp::create(rewriter, loc, stack);
  rewriter.replaceOp(scope, terminator->getOperands());
  rewriter.eraseOp(terminator);
}

/// LLVM packs a vector of i1 or i4 into bits, while a buffer gives each element
/// whole bytes. `data` is the operand, if any, that holds elements.
static void widenAccess(RewriterBase &rewriter, Operation *op,
                        OpOperand &buffer, OpOperand *data) {
  auto type = dyn_cast<MemRefType>(buffer.get().getType());
  if (!type || !type.getElementType().isSignlessInteger())
    return;
  Type wide =
      rewriter.getIntegerType(8 * getElementBytes(type.getElementType()));
  if (wide == type.getElementType())
    return;
  auto widen = [&](Type narrow) -> Type {
    auto shaped = dyn_cast<ShapedType>(narrow);
    return shaped ? shaped.clone(wide) : wide;
  };
  Location loc = op->getLoc();
  buffer.set(UnrealizedConversionCastOp::create(rewriter, loc, widen(type),
                                                buffer.get())
                 .getResult(0));
  if (data)
    data->set(arith::ExtUIOp::create(
        rewriter, loc, widen(data->get().getType()), data->get()));
  rewriter.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    Type narrow = result.getType();
    result.setType(widen(narrow));
    auto truncated = arith::TruncIOp::create(rewriter, loc, narrow, result);
    result.replaceAllUsesExcept(truncated, truncated);
  }
}

static void rewrite(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](memref::CopyOp copy) { expandCopy(rewriter, copy); })
      .Case([&](cf::AssertOp assertion) { callAssert(rewriter, assertion); })
      .Case([&](memref::AllocOp alloc) { checkSize(rewriter, alloc); })
      .Case([&](memref::MemorySpaceCastOp cast) {
        rewriter.replaceOp(cast, cast.getSource());
      })
      .Case([&](memref::AllocaOp alloca) { hoistAlloca(alloca); })
      .Case([&](memref::AllocaScopeOp scope) { inlineScope(rewriter, scope); })
      .Case([&](vector::LoadOp load) {
        widenAccess(rewriter, op, load.getBaseMutable(), nullptr);
      })
      .Case([&](vector::TransferReadOp read) {
        widenAccess(rewriter, op, read.getBaseMutable(),
                    &read.getPaddingMutable());
      })
      .Case<vector::MaskedLoadOp, vector::GatherOp, vector::ExpandLoadOp>(
          [&](auto read) {
            widenAccess(rewriter, op, read.getBaseMutable(),
                        &read.getPassThruMutable());
          })
      .Case<vector::TransferWriteOp, vector::StoreOp, vector::MaskedStoreOp,
            vector::ScatterOp, vector::CompressStoreOp>([&](auto write) {
        widenAccess(rewriter, op, write.getBaseMutable(),
                    &write.getValueToStoreMutable());
      });
}

/// Calls libm for the functions that LLVM lacks, or that MLIR would compute
/// with a loss of precision. The others stay, and vectorize.
static LogicalResult callLibm(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<math::AcoshOp, math::AsinhOp, math::AtanhOp, math::CbrtOp,
            math::ErfOp, math::ErfcOp, math::ExpM1Op, math::Log1pOp>(op))
      ops.push_back(op);
  });
  RewritePatternSet patterns(module.getContext());
  populateMathToLibmConversionPatterns(patterns);
  return applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

namespace {

struct PrepareLLVM : graft::impl::GraftPrepareLLVMBase<PrepareLLVM> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (auto function : module.getOps<func::FuncOp>()) {
      dropCWrapper(function);
      if (failed(recordInterface(function)))
        return signalPassFailure();
    }
    for (auto global : module.getOps<memref::GlobalOp>())
      if (failed(checkSplat(global)))
        return signalPassFailure();
    if (failed(avoidLibraryNames(module)) || failed(callLibm(module)))
      return signalPassFailure();

    IRRewriter rewriter(&getContext());
    dropMemorySpaces(module);
    module.walk([&](Operation *op) { rewrite(rewriter, op); });
    if (module.lookupSymbol(assertFunctionName))
      return;
    rewriter.setInsertionPointToEnd(module.getBody());
    LLVM::LLVMFuncOp::create(
        rewriter, module.getLoc(), assertFunctionName,
        LLVM::LLVMFunctionType::get(
            LLVM::LLVMVoidType::get(&getContext()),
            {rewriter.getI1Type(), rewriter.getI32Type()}));
  }
};

} // namespace
