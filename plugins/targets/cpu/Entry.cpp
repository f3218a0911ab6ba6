#include "Entry.h"

#include "Runtime.h"
#include "graft/Backend/Calls.h"
#include "graft/Types.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace graft;

/// The pointers that are yet to be checked, by the alignment that they need.
using Pointers = llvm::MapVector<uint64_t, SmallVector<llvm::Value *>>;

static void returnIf(llvm::IRBuilder<> &b, llvm::Value *condition,
                     Status status) {
  llvm::Function *function = b.GetInsertBlock()->getParent();
  auto *refuse = llvm::BasicBlock::Create(b.getContext(), "", function);
  auto *next = llvm::BasicBlock::Create(b.getContext(), "", function);
  b.CreateCondBr(condition, refuse, next);
  b.SetInsertPoint(refuse);
  b.CreateRet(b.getInt32(static_cast<uint32_t>(status)));
  b.SetInsertPoint(next);
}

/// Returns if one of `pointers` is null or misaligned. A model may have
/// thousands, so they share a loop and a branch.
static void checkPointers(llvm::IRBuilder<> &b, const Pointers &pointers) {
  llvm::Function *function = b.GetInsertBlock()->getParent();
  for (const auto &[alignment, group] : pointers) {
    llvm::IRBuilder<> start(&function->front(), function->front().begin());
    llvm::Type *type = b.getPtrTy();
    llvm::Value *list =
        start.CreateAlloca(llvm::ArrayType::get(type, group.size()));
    for (auto [i, pointer] : llvm::enumerate(group))
      b.CreateStore(pointer, b.CreateConstGEP1_64(type, list, i));
    llvm::BasicBlock *before = b.GetInsertBlock();
    auto *loop = llvm::BasicBlock::Create(b.getContext(), "", function);
    auto *after = llvm::BasicBlock::Create(b.getContext(), "", function);
    b.CreateBr(loop);
    b.SetInsertPoint(loop);
    llvm::PHINode *i = b.CreatePHI(b.getInt64Ty(), 2);
    llvm::Value *address = b.CreatePtrToInt(
        b.CreateLoad(type, b.CreateGEP(type, list, i)), b.getInt64Ty());
    llvm::Value *isNull = b.CreateIsNull(address);
    returnIf(b,
             b.CreateOr(isNull,
                        b.CreateIsNotNull(b.CreateAnd(address, alignment - 1))),
             Status::BadPointer);
    llvm::Value *next = b.CreateAdd(i, b.getInt64(1));
    i->addIncoming(b.getInt64(0), before);
    i->addIncoming(next, b.GetInsertBlock());
    b.CreateCondBr(b.CreateICmpULT(next, b.getInt64(group.size())), loop,
                   after);
    b.SetInsertPoint(after);
  }
}

/// Checks the extents at `next`, adds the pointer there to `unchecked`, moves
/// past them, and appends the fields of MLIR's descriptor.
static void passBuffer(llvm::IRBuilder<> &b, MemRefType type,
                       llvm::Argument *&next, Pointers &unchecked,
                       SmallVectorImpl<llvm::Value *> &fields) {
  llvm::Argument *pointer = next++;
  pointer->addAttr(llvm::Attribute::NoAlias);
  SmallVector<llvm::Value *> extents;
  for (int64_t extent : type.getShape())
    extents.push_back(ShapedType::isDynamic(extent)
                          ? static_cast<llvm::Value *>(next++)
                          : b.getInt64(extent));

  llvm::Value *isBad = b.getFalse();
  auto multiply = [&](llvm::Value *x, llvm::Value *y) -> llvm::Value * {
    auto *left = dyn_cast<llvm::ConstantInt>(x);
    auto *right = dyn_cast<llvm::ConstantInt>(y);
    if (int64_t product = 0; left && right &&
                             !llvm::MulOverflow(left->getSExtValue(),
                                                right->getSExtValue(), product))
      return b.getInt64(product);
    llvm::Value *both =
        b.CreateBinaryIntrinsic(llvm::Intrinsic::smul_with_overflow, x, y);
    isBad = b.CreateOr(isBad, b.CreateExtractValue(both, 1));
    return b.CreateExtractValue(both, 0);
  };
  SmallVector<llvm::Value *> strides(extents.size());
  llvm::Value *count = b.getInt64(1);
  for (size_t dim : llvm::reverse(llvm::seq(extents.size()))) {
    strides[dim] = count;
    isBad = b.CreateOr(isBad, b.CreateIsNeg(extents[dim]));
    count = multiply(count, extents[dim]);
  }
  multiply(count, b.getInt64(getElementBytes(type.getElementType())));
  if (isBad != b.getFalse()) {
    checkPointers(b, std::exchange(unchecked, {}));
    returnIf(b, isBad, Status::BadExtents);
  }

  // An empty buffer may have any pointer.
  uint64_t alignment = getCAlignment(type.getElementType());
  llvm::Value *harmless = b.CreateIntToPtr(b.getInt64(alignment), b.getPtrTy());
  if (!isa<llvm::Constant>(count))
    unchecked[alignment].push_back(
        b.CreateSelect(b.CreateIsNull(count), harmless, pointer));
  else if (count != b.getInt64(0))
    unchecked[alignment].push_back(pointer);

  fields.append({pointer, pointer, b.getInt64(0)});
  fields.append(extents);
  fields.append(strides);
}

/// Converts what C passed to what the lowered function takes; null if it
/// cannot.
static llvm::Value *convert(llvm::IRBuilder<> &b, llvm::Value *value,
                            llvm::Type *type) {
  llvm::Type *given = value->getType();
  if (given == type)
    return value;
  if (given->isPointerTy() && type->isPointerTy())
    return b.CreateAddrSpaceCast(value, type);
  if (!given->isIntegerTy() || !(type->isIntegerTy() || type->is16bitFPTy()))
    return nullptr;
  return b.CreateBitCast(
      b.CreateSExtOrTrunc(value, b.getIntNTy(type->getScalarSizeInBits())),
      type);
}

llvm::Function *graft::defineEntry(const CFunction &function,
                                   llvm::Function *lowered, bool hasState) {
  llvm::Module &module = *lowered->getParent();
  llvm::Function *entry = declareEntry(function, module, /*hasStream=*/false);
  llvm::Function *body = llvm::Function::Create(
      entry->getFunctionType(), llvm::GlobalValue::InternalLinkage,
      "graft.checked." + entry->getName(), module);
  llvm::IRBuilder<> b(llvm::BasicBlock::Create(module.getContext(), "", entry));
  llvm::Value *code = b.CreateCall(
      body,
      SmallVector<llvm::Value *>(llvm::make_pointer_range(entry->args())));
  b.CreateRet(b.CreateAnd(code, (1U << Program::statusBits) - 1));

  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", body));
  SmallVector<llvm::Value *> arguments;
  llvm::Argument *next = body->arg_begin();
  Pointers unchecked;
  for (CParameter parameter : function.getParameters()) {
    if (auto buffer = dyn_cast<MemRefType>(parameter.getType()))
      passBuffer(b, buffer, next, unchecked, arguments);
    else
      arguments.push_back(next++);
  }
  checkPointers(b, unchecked);
  if (arguments.size() + (hasState ? 1 : 0) != lowered->arg_size())
    return nullptr;
  for (auto [argument, wanted] : llvm::zip(arguments, lowered->args())) {
    argument = convert(b, argument, wanted.getType());
    if (!argument)
      return nullptr;
  }
  // In its entry's place, it gains what is known about the pointers.
  if (!lowered->hasFnAttribute(llvm::Attribute::NoInline))
    lowered->addFnAttr(llvm::Attribute::AlwaysInline);
  if (hasState) {
    b.CreateRet(callWithState(b, lowered, arguments));
  } else {
    b.CreateCall(lowered, arguments);
    b.CreateRet(b.getInt32(0));
  }
  return body;
}
