#include "Cpu.h.inc"
#include "Features.h"
#include "Program.h"
#include "graft/Backend/Device.h"
#include "graft/Backend/Object.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <chrono>

using namespace mlir;
using namespace graft;

/// Takes the entry's arguments as an array, in which each has 64 bits.
constexpr llvm::StringLiteral callerName = "graft.call";
using Caller = uint32_t(const uint64_t *);

namespace {

class CpuExecution : public Execution {
public:
  FailureOr<double> run() override {
    auto start = std::chrono::steady_clock::now();
    uint32_t code = caller(words.data());
    std::chrono::duration<double> time =
        std::chrono::steady_clock::now() - start;
    if (code == 0)
      return time.count();
    auto status = static_cast<Status>(code & ((1U << Program::statusBits) - 1));
    size_t position = code >> Program::statusBits;
    if (position == 0)
      return reportError("the call failed: " + getMeaning(status));
    const Program::Assertion &assertion = assertions[position - 1];
    StringRef kind = "assertion failed";
    if (status != Status::AssertionFailed)
      kind = status == Status::BadExtents ? "the extents do not fit"
                                          : getMeaning(status);
    return emitError(assertion.location) << kind << ": " << assertion.message;
  }

  /// The function works on the operands themselves.
  LogicalResult fetch() override { return success(); }

  std::unique_ptr<llvm::orc::LLJIT> jit;
  Caller *caller = nullptr;
  std::vector<uint64_t> words;
  std::vector<Program::Assertion> assertions;
};

} // namespace

/// Fails if the machine's code may hold instructions that this CPU lacks.
static LogicalResult checkRunsHere(const llvm::TargetMachine &machine) {
  llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
  SmallVector<StringRef> missing;
  for (const CpuFeature &feature : getNeededFeatures(machine))
    if (!present.lookup(feature.name))
      missing.push_back(feature.name);
  if (missing.empty())
    return success();
  return reportError("cannot run code for '" + machine.getTargetCPU() +
                     "' on this CPU, which lacks " + llvm::join(missing, ", ") +
                     "; compile for 'native'");
}

static void defineCaller(llvm::Function *body) {
  llvm::IRBuilder<> b(body->getContext());
  llvm::Function *caller = llvm::Function::Create(
      llvm::FunctionType::get(b.getInt32Ty(), b.getPtrTy(), /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, callerName, body->getParent());
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", caller));
  SmallVector<llvm::Value *> arguments;
  for (const llvm::Argument &argument : body->args())
    arguments.push_back(
        b.CreateLoad(argument.getType(),
                     b.CreateConstGEP1_64(b.getInt64Ty(), caller->getArg(0),
                                          argument.getArgNo())));
  b.CreateRet(b.CreateCall(body, arguments));
}

static FailureOr<std::vector<uint64_t>> pack(const CFunction &function,
                                             ArrayRef<Array> operands) {
  if (operands.size() != function.getParameters().size())
    return reportError("expected the config to leave '" + function.getName() +
                       "' with " + Twine(operands.size()) +
                       " arguments and results, got " +
                       Twine(function.getParameters().size()));
  std::vector<uint64_t> words;
  for (auto [index, parameter, operand] :
       llvm::enumerate(function.getParameters(), operands)) {
    auto buffer = dyn_cast<MemRefType>(parameter.getType());
    ArrayRef<char> bytes = operand.getBytes();
    if (operand.getElementType() != getElementTypeOrSelf(parameter.getType()) ||
        failed(verifyCompatibleShape(operand.getShape(),
                                     buffer ? buffer.getShape()
                                            : ArrayRef<int64_t>())))
      return reportError("the config changed the type of operand " +
                         Twine(index) + " of '" + function.getName() + "'");
    if (!buffer) {
      llvm::copy(bytes, reinterpret_cast<char *>(&words.emplace_back()));
      continue;
    }
    words.push_back(reinterpret_cast<uintptr_t>(bytes.data()));
    for (auto [dim, extent] : llvm::enumerate(operand.getShape()))
      if (buffer.isDynamicDim(dim))
        words.push_back(extent);
  }
  return words;
}

static LogicalResult loadThreadLibrary() {
  FailureOr<std::string> path = findSystemLibrary(threadLibrary);
  if (failed(path))
    return failure();
  std::string problem;
  if (llvm::sys::DynamicLibrary::LoadLibraryPermanently(path->c_str(),
                                                        &problem))
    return reportError("cannot load '" + *path + "': " + problem);
  return success();
}

static llvm::Error load(StringRef object, CpuExecution &execution) {
  if (llvm::Error error =
          llvm::orc::LLJITBuilder().create().moveInto(execution.jit))
    return error;
  if (llvm::Error error = execution.jit->addObjectFile(
          llvm::MemoryBuffer::getMemBufferCopy(object)))
    return error;
  llvm::Expected<llvm::orc::ExecutorAddr> address =
      execution.jit->lookup(callerName);
  if (!address)
    return address.takeError();
  execution.caller = address->toPtr<Caller>();
  return llvm::Error::success();
}

namespace {
struct CpuDevice : Device {
  Loaded load(const Call &call) const override;
};
} // namespace

Loaded CpuDevice::load(const Call &call) const {
  FailureOr<std::string> cpu = getCpu(call.target);
  if (failed(cpu))
    return failure();
  std::unique_ptr<llvm::TargetMachine> machine = createNativeMachine(*cpu);
  if (failed(checkRunsHere(*machine)))
    return failure();
  llvm::LLVMContext context;
  FailureOr<Program> program = buildProgram(call.module, *machine, context);
  if (failed(program))
    return failure();
  auto function =
      std::ranges::find(program->functions, call.function, &CFunction::getName);
  if (function == program->functions.end())
    return reportError("the config left no public function '" + call.function +
                       "'");
  FailureOr<std::vector<uint64_t>> words = pack(*function, call.operands);
  if (failed(words))
    return failure();

  // Only the function that is called needs to be compiled.
  llvm::Module &module = *program->module;
  for (llvm::GlobalValue &symbol : module.global_values())
    if (!symbol.isDeclaration() && !symbol.hasAppendingLinkage())
      symbol.setLinkage(llvm::GlobalValue::InternalLinkage);
  defineCaller(program->bodies[function - program->functions.begin()]);
  if (failed(finishProgram(*machine, module)))
    return failure();
  if (std::vector<StringRef> missing = getMissingFunctions(module);
      !missing.empty())
    return reportError("cannot run '" + call.function + "', which calls '" +
                       missing.front() +
                       "': neither the payload nor the C library defines it");
  if (usesThreads(module) && failed(loadThreadLibrary()))
    return failure();
  FailureOr<std::string> object = emitObject(*machine, module);
  if (failed(object))
    return failure();

  auto execution = std::make_unique<CpuExecution>();
  execution->words = std::move(*words);
  execution->assertions = std::move(program->assertions);
  if (llvm::Error error = ::load(*object, *execution))
    return reportError("cannot load the code: " + toString(std::move(error)));
  return {std::move(execution)};
}

std::unique_ptr<Device> graft::createCpuDevice() {
  return std::make_unique<CpuDevice>();
}
