#include "Program.h"

#include "Runtime.h"
#include "graft/Backend/Attributes.h"
#include "graft/Backend/Calls.h"
#include "graft/Backend/Lowered.h"
#include "graft/Backend/Object.h"
#include "graft/Profile.h"
#include "graft/Types.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Target/LLVMIR/Export.h"

using namespace mlir;
using namespace graft;

static FailureOr<CFunction> readInterface(LLVM::LLVMFuncOp function,
                                          DictionaryAttr record) {
  auto name = record.getAs<StringAttr>("name");
  auto type = record.getAs<TypeAttr>("type");
  auto arguments = record.getAs<ArrayAttr>("arguments");
  auto signature = type ? dyn_cast<FunctionType>(type.getValue()) : nullptr;
  if (!name || !signature || !arguments ||
      arguments.size() != signature.getNumInputs() ||
      !llvm::all_of(arguments, llvm::IsaPred<DictionaryAttr>))
    return emitError(function.getLoc(), "expected '")
           << interfaceAttrName << "' as graft-prepare-llvm writes it";
  OwningOpRef<func::FuncOp> original =
      func::FuncOp::create(function.getLoc(), name, signature);
  original->setAllArgAttrs(arguments.getValue());
  return readCFunction(*original);
}

/// Gives each assertion's code its position.
static void numberAssertions(ModuleOp module, Program &program) {
  module.walk([&](LLVM::CallOp call) {
    auto message = call->getAttrOfType<StringAttr>(messageAttrName);
    if (call.getCallee() != assertFunctionName || !message)
      return;
    program.assertions.push_back({message.str(), call.getLoc()});
    OpBuilder b(call);
    Value position = LLVM::ConstantOp::create(
        b, call.getLoc(), b.getI32Type(),
        static_cast<int64_t>(program.assertions.size() << Program::statusBits));
    call.setOperand(
        1, LLVM::OrOp::create(b, call.getLoc(), call.getOperand(1), position));
  });
}

/// The end of a parallel region waits for every thread anyway.
static void dropLastBarriers(ModuleOp module) {
  module.walk([](Operation *op) {
    auto is = [](Operation *other, StringRef name) {
      return other && other->getName().getStringRef() == name;
    };
    if (is(op, "omp.wsloop") && is(op->getNextNode(), "omp.terminator") &&
        is(op->getParentOp(), "omp.parallel"))
      op->setAttr("nowait", UnitAttr::get(op->getContext()));
  });
}

/// LLVM expands such a conversion only for x86, and otherwise aborts.
static LogicalResult checkConversions(ModuleOp module,
                                      const llvm::Triple &triple) {
  auto isWide = [](Type type) {
    auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
    return integer && integer.getWidth() > 128;
  };
  auto check = [&](Operation *op) -> WalkResult {
    if (!isa<LLVM::SIToFPOp, LLVM::UIToFPOp, LLVM::FPToSIOp, LLVM::FPToUIOp>(
            op) ||
        !(isWide(op->getOperand(0).getType()) ||
          isWide(op->getResult(0).getType())))
      return WalkResult::advance();
    return emitError(op->getLoc(), "cannot convert between a float and an "
                                   "integer of more than 128 bits on ")
           << triple.getArchName();
  };
  return success(triple.isX86() || !module.walk(check).wasInterrupted());
}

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

/// Checks the pointer and the extents at `next`, moves past them, and appends
/// the fields of MLIR's descriptor. A bad pointer only joins `hasBadPointer`,
/// since a branch for each would cost LLVM quadratic time.
static void passBuffer(llvm::IRBuilder<> &b, MemRefType type,
                       llvm::Argument *&next, llvm::Value *&hasBadPointer,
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
    returnIf(b, std::exchange(hasBadPointer, b.getFalse()), Status::BadPointer);
    returnIf(b, isBad, Status::BadExtents);
  }

  llvm::Value *excess = b.CreateAnd(b.CreatePtrToInt(pointer, b.getInt64Ty()),
                                    getCAlignment(type.getElementType()) - 1);
  llvm::Value *isNull = b.CreateIsNull(pointer);
  isBad = b.CreateOr(isNull, b.CreateIsNotNull(excess));
  hasBadPointer =
      b.CreateOr(b.CreateAnd(isBad, b.CreateIsNotNull(count)), hasBadPointer);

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

/// Defines the entry of `function`, and returns its body; null if `lowered`
/// does not take MLIR's descriptors.
static llvm::Function *defineEntry(const CFunction &function,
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
  llvm::Value *hasBadPointer = b.getFalse();
  for (CParameter parameter : function.getParameters()) {
    if (auto buffer = dyn_cast<MemRefType>(parameter.getType()))
      passBuffer(b, buffer, next, hasBadPointer, arguments);
    else
      arguments.push_back(next++);
  }
  returnIf(b, hasBadPointer, Status::BadPointer);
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

LogicalResult graft::checkTranslatable(ModuleOp module,
                                       const llvm::TargetMachine &machine) {
  return failure(
      failed(checkLowered(module, {"llvm", "omp"}, "for the CPU", "LLVM")) ||
      failed(checkConversions(module, machine.getTargetTriple())));
}

/// Under its own name, a definition might catch a call of the C library that
/// LLVM adds.
constexpr StringLiteral prefix = "payload.";

llvm::Function *Translation::getDefinition(StringRef name) const {
  return module->getFunction((prefix + name).str());
}

FailureOr<Translation> graft::translate(ModuleOp module,
                                        llvm::TargetMachine &machine,
                                        llvm::LLVMContext &context) {
  // Inlined, a long chain of kernels would take LLVM quadratic time.
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (function->hasAttr(kernelAttrName))
      function.setNoInline(true);
  Translation result;
  dropLastBarriers(module);
  Builder builder(module);
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  builder.getStringAttr(
                      machine.createDataLayout().getStringRepresentation()));
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  builder.getStringAttr(machine.getTargetTriple().str()));
  result.module = translateModuleToLLVMIR(module, context, "graft");
  if (!result.module)
    return failure();

  for (llvm::GlobalObject &symbol : result.module->global_objects()) {
    if (symbol.isDeclaration() || symbol.hasAppendingLinkage())
      continue;
    symbol.setComdat(nullptr);
    symbol.setLinkage(llvm::GlobalValue::InternalLinkage);
    symbol.setName(prefix + symbol.getName().str());
  }
  result.stateful = propagateFailures(*result.module);
  if (StringRef missing = lowerOpenMP(*result.module, result.stateful);
      !missing.empty())
    return emitError(module.getLoc(),
                     "cannot lower the OpenMP construct that calls '")
           << missing
           << "'; expected only parallel regions, loops with a static "
              "schedule, reductions and barriers";

  return result;
}

FailureOr<Program> graft::buildProgram(ModuleOp module,
                                       llvm::TargetMachine &machine,
                                       llvm::LLVMContext &context, bool isWhole,
                                       bool keepsWeights) {
  if (failed(checkTranslatable(module, machine)))
    return failure();
  module.getContext()->loadDialect<func::FuncDialect>();
  Program program;
  program.source = module;
  SmallVector<LLVM::LLVMFuncOp> exported;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    auto record = function->getAttrOfType<DictionaryAttr>(interfaceAttrName);
    if (!record || function.isExternal())
      continue;
    FailureOr<CFunction> interface = readInterface(function, record);
    if (failed(interface))
      return failure();
    program.functions.push_back(std::move(*interface));
    exported.push_back(function);
  }
  if (exported.empty())
    return emitError(module.getLoc(),
                     "expected a public func.func to export; a config for the "
                     "CPU runs graft-prepare-llvm before it converts one");

  OwningOpRef<ModuleOp> copy = module.clone();
  if (!isWhole) {
    FailureOr<Kernels> kernels = Kernels::compile(*copy, machine);
    if (failed(kernels))
      return failure();
    program.kernels = std::move(*kernels);
  }
  numberAssertions(*copy, program);
  program.weights = Weights::extract(*copy, keepsWeights);
  FailureOr<Translation> translation = translate(*copy, machine, context);
  if (failed(translation))
    return failure();
  if (translation->module->getFunction(profileStartName))
    linkRuntime(*translation->module, RuntimePart::Profile);

  for (auto [function, op] : llvm::zip(program.functions, exported)) {
    llvm::Function *lowered = translation->getDefinition(op.getName());
    program.bodies.push_back(
        lowered ? defineEntry(function, lowered,
                              translation->stateful.contains(lowered))
                : nullptr);
    if (!program.bodies.back())
      return emitError(op.getLoc(), "expected '")
             << function.getName()
             << "' to take a descriptor for each buffer; convert it without "
                "use-bare-ptr-memref-call-conv";
  }
  program.module = std::move(translation->module);
  return program;
}

Location Program::locate(StringRef symbol) const {
  ModuleOp root = source;
  std::optional<SymbolTable::UseRange> uses = SymbolTable::getSymbolUses(
      StringAttr::get(root.getContext(), symbol), &root.getBodyRegion());
  return uses && !uses->empty() ? uses->begin()->getUser()->getLoc()
                                : root.getLoc();
}

LogicalResult graft::finishProgram(Program &program, const CpuTarget &target) {
  llvm::Module &module = *program.module;
  program.kernels.attachTo(module);
  for (llvm::Function *body : program.bodies)
    simplifyCallList(*body);
  if (failed(target.linked.addBitcode(
          module, [&](StringRef symbol) { return program.locate(symbol); })) ||
      failed(optimizeFor(*target.machine, module)))
    return failure();
  addBuiltins(module);
  return success();
}
