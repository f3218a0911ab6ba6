#include "Program.h"

#include "Entry.h"
#include "Runtime.h"
#include "graft/Backend/Attributes.h"
#include "graft/Backend/Calls.h"
#include "graft/Backend/Lowered.h"
#include "graft/Backend/Object.h"
#include "graft/Profile.h"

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
          module, [&] { return program.kernels.listUndefined(); },
          [&](StringRef symbol) { return program.locate(symbol); })) ||
      failed(optimizeFor(*target.machine, module)))
    return failure();
  addBuiltins(module);
  return success();
}
