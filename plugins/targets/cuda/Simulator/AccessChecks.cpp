// An access whose pointer derives from one buffer is compared with that
// buffer's bounds, inline. Any other is looked up by its address.

#include "Simulator/Intrinsics.h"
#include "Simulator/Retarget.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace graft::sim;

namespace {

class Checker {
public:
  Checker(Function &function, SiteBuilder &sites)
      : function(function), layout(function.getDataLayout()), sites(sites),
        builder(function.getContext()) {}

  void visit(Instruction &instruction) {
    builder.SetInsertPoint(&instruction);
    if (auto *load = dyn_cast<LoadInst>(&instruction)) {
      load->setAlignment(checkValue(load->getPointerOperand(), load->getType(),
                                    load->getAlign(), /*isWrite=*/false));
    } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
      store->setAlignment(checkValue(store->getPointerOperand(),
                                     store->getValueOperand()->getType(),
                                     store->getAlign(), /*isWrite=*/true));
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
      checkValue(instruction.getOperand(0),
                 instruction.getOperand(1)->getType(), Align(widestAccess),
                 /*isWrite=*/true);
    } else if (auto *fill = dyn_cast<MemIntrinsic>(&instruction)) {
      Value *length =
          builder.CreateZExt(fill->getLength(), builder.getInt64Ty());
      if (auto *copy = dyn_cast<MemTransferInst>(fill))
        check(copy->getRawSource(), length, Align(), /*isWrite=*/false);
      check(fill->getRawDest(), length, Align(), /*isWrite=*/true);
    } else if (auto *call = dyn_cast<IntrinsicInst>(&instruction)) {
      if (call->getIntrinsicID() == Intrinsic::masked_load)
        checkMasked(*call, 0, call->getType(), /*isWrite=*/false);
      if (call->getIntrinsicID() == Intrinsic::masked_store)
        checkMasked(*call, 1, call->getOperand(0)->getType(), /*isWrite=*/true);
    }
  }

private:
  /// A GPU splits a wider access, and one that declares less alignment.
  static constexpr uint64_t widestAccess = 16;

  /// Gives the alignment that the access needs on a GPU.
  Align checkValue(Value *pointer, Type *type, Align declared, bool isWrite) {
    uint64_t size = layout.getTypeStoreSize(type);
    Align needed(std::min({declared.value(), bit_ceil(size), widestAccess}));
    check(pointer, builder.getInt64(size), needed, isWrite);
    return needed;
  }

  /// Checks the span from the first enabled element to the last. The mask is
  /// the operand after the pointer.
  void checkMasked(CallInst &call, unsigned position, Type *type,
                   bool isWrite) {
    Type *element = type->getScalarType(), *word = builder.getInt64Ty();
    unsigned count = cast<FixedVectorType>(type)->getNumElements();
    Value *mask = builder.CreateBitCast(call.getOperand(position + 1),
                                        builder.getIntNTy(count));
    auto countZeros = [&](Intrinsic::ID end) {
      return builder.CreateZExtOrTrunc(
          builder.CreateBinaryIntrinsic(end, mask, builder.getFalse()), word);
    };
    Value *first = countZeros(Intrinsic::cttz);
    Value *enabled = builder.CreateBinaryIntrinsic(
        Intrinsic::usub_sat, builder.getInt64(count),
        builder.CreateAdd(first, countZeros(Intrinsic::ctlz)));
    uint64_t size = layout.getTypeStoreSize(element);
    check(builder.CreateGEP(element, call.getOperand(position), first),
          builder.CreateMul(enabled, builder.getInt64(size)),
          commonAlignment(call.getParamAlign(position).valueOrOne(), size),
          isWrite);
  }

  /// The bytes of `object` that may be read, or written; null if unknown.
  Value *findSize(Value *object, bool isWrite) {
    if (auto *local = dyn_cast<AllocaInst>(object)) {
      std::optional<TypeSize> size = local->getAllocationSize(layout);
      return size ? builder.getInt64(*size) : nullptr;
    }
    Handler ask;
    if (auto *global = dyn_cast<GlobalVariable>(object)) {
      uint64_t size = layout.getTypeAllocSize(global->getValueType());
      if (size != 0 || !isShared(*global))
        return builder.getInt64(isWrite && global->isConstant() ? 0 : size);
      ask = [](Thread &thread) {
        thread.out() = thread.block->grid.dynamicSharedBytes;
      };
    } else if (isa<Argument>(object) && function.hasKernelCallingConv()) {
      ask = [isWrite,
             position = cast<Argument>(object)->getArgNo()](Thread &thread) {
        const Region &buffer = *thread.block->grid.buffers[position];
        thread.out() = isWrite && buffer.isReadOnly ? 0 : buffer.size;
      };
    } else {
      return nullptr;
    }
    Value *&size = sizes[isWrite][object];
    if (!size) {
      BasicBlock &entry = function.getEntryBlock();
      IRBuilder<> atEntry(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
      size = sites.call(atEntry, atEntry.getInt64Ty(), {}, ask);
    }
    return size;
  }

  void check(Value *pointer, Value *length, Align alignment, bool isWrite) {
    auto getAccess = [=](Thread &thread) {
      return Access{thread.in(0), thread.in(1), alignment.value(), isWrite};
    };
    SmallVector<const Value *> objects;
    getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
    auto *object =
        objects.size() == 1 ? const_cast<Value *>(objects[0]) : nullptr;
    Value *size = object ? findSize(object, isWrite) : nullptr;
    if (!size) {
      sites.call(builder, builder.getVoidTy(), {pointer, length},
                 [=](Thread &thread) { thread.check(getAccess(thread)); });
      return;
    }

    Type *word = builder.getInt64Ty();
    Value *address = builder.CreatePtrToInt(pointer, word);
    Value *offset =
        builder.CreateSub(address, builder.CreatePtrToInt(object, word));
    Value *starts = builder.CreateBinaryIntrinsic(
        Intrinsic::usub_sat, builder.CreateAdd(size, builder.getInt64(1)),
        length);
    Value *isWrong = builder.CreateICmpUGE(offset, starts);
    if (getKnownAlignment(pointer, layout) < alignment)
      isWrong =
          builder.CreateOr(isWrong, builder.CreateIsNotNull(builder.CreateAnd(
                                        address, alignment.value() - 1)));
    if (auto *known = dyn_cast<ConstantInt>(length); !known || known->isZero())
      isWrong = builder.CreateAnd(isWrong, builder.CreateIsNotNull(length));

    Instruction *access = &*builder.GetInsertPoint();
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(
        isWrong, access, /*Unreachable=*/true,
        MDBuilder(builder.getContext()).createUnlikelyBranchWeights()));
    builder.SetCurrentDebugLocation(access->getDebugLoc());
    std::optional<uint64_t> localSize;
    if (isa<AllocaInst>(object))
      localSize = cast<ConstantInt>(size)->getZExtValue();
    sites.call(builder, builder.getVoidTy(), {pointer, length, object},
               [=](Thread &thread) {
                 thread.fail(
                     getAccess(thread),
                     localSize ? Region{"a local buffer",
                                        toPointer(thread.in(2)), *localSize}
                               : thread.block->findNearestRegion(thread.in(2)));
               });
    builder.SetInsertPoint(access);
  }

  Function &function;
  const DataLayout &layout;
  SiteBuilder &sites;
  IRBuilder<> builder;
  /// For reads, and for writes.
  std::array<DenseMap<Value *, Value *>, 2> sizes;
};

} // namespace

/// Whether `instruction` touches elements that its operands do not simply span.
static bool isIrregular(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call &&
         is_contained({Intrinsic::masked_gather, Intrinsic::masked_scatter,
                       Intrinsic::masked_expandload,
                       Intrinsic::masked_compressstore},
                      call->getIntrinsicID());
}

void graft::sim::addAccessChecks(Function &function, SiteBuilder &sites) {
  if (any_of(instructions(function), isIrregular)) {
    FunctionAnalysisManager analyses;
    analyses.registerPass([] { return PassInstrumentationAnalysis(); });
    analyses.registerPass([] { return TargetIRAnalysis(); });
    analyses.registerPass([] { return DominatorTreeAnalysis(); });
    ScalarizeMaskedMemIntrinPass().run(function, analyses);
  }

  SmallVector<Instruction *> accesses;
  for (Instruction &instruction : instructions(function)) {
    // These promise what is to be checked.
    if (isa<GetElementPtrInst>(instruction))
      instruction.dropPoisonGeneratingFlags();
    if (instruction.mayReadOrWriteMemory())
      accesses.push_back(&instruction);
  }
  Checker checker(function, sites);
  for (Instruction *access : accesses)
    checker.visit(*access);
}
