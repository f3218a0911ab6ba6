#include "CompiledCall.h"

#include "Runtime.h"
#include "graft/Backend/CCaller.h"
#include "graft/Backend/Object.h"

#include "llvm/Support/Errno.h"

#include <sys/mman.h>

using namespace mlir;
using namespace graft;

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

static LogicalResult pack(const CFunction &function, ArrayRef<Array> operands,
                          CompiledCall &call) {
  if (failed(checkOperands(function, operands)))
    return failure();
  std::vector<uint64_t> &words = call.words;
  for (auto [index, parameter, operand] :
       llvm::enumerate(function.getParameters(), operands)) {
    auto buffer = dyn_cast<MemRefType>(parameter.getType());
    ArrayRef<char> bytes = operand.getBytes();
    if (!buffer) {
      llvm::copy(bytes, reinterpret_cast<char *>(&words.emplace_back()));
      continue;
    }
    call.pointers.push_back({words.size(), index});
    words.push_back(0);
    for (auto [dim, extent] : llvm::enumerate(operand.getShape()))
      if (buffer.isDynamicDim(dim))
        words.push_back(extent);
  }
  return success();
}

FailureOr<CompiledCall>
CompiledCall::compile(const Call &call, const CpuTarget &target, Form form) {
  llvm::LLVMContext context;
  FailureOr<Program> program =
      buildProgram(call.module, *target.machine, context);
  if (failed(program))
    return failure();
  auto function =
      std::ranges::find(program->functions, call.function, &CFunction::getName);
  if (function == program->functions.end())
    return reportError("the config left no public function '" + call.function +
                       "'");
  CompiledCall compiled;
  if (failed(pack(*function, call.operands, compiled)))
    return failure();

  // Only the function that is called needs to be compiled.
  llvm::Module &module = *program->module;
  for (llvm::GlobalValue &symbol : module.global_values())
    if (!symbol.isDeclaration() && !symbol.hasAppendingLinkage())
      symbol.setLinkage(llvm::GlobalValue::InternalLinkage);
  defineCaller(program->bodies[function - program->functions.begin()]);
  compiled.weights = program->weights;
  if (form == Form::Library)
    compiled.weights.exportTable(module);
  else
    compiled.weights.defineTable(module, /*fileName=*/"");
  if (failed(finishProgram(*program, target)))
    return failure();
  std::vector<StringRef> missing = getMissingSymbols(module, target.linked);
  if (form == Form::Library)
    llvm::erase_if(missing, isRunnerUtility);
  if (!missing.empty())
    return emitError(program->locate(missing.front()), "cannot run '")
           << call.function << "', which "
           << (module.getFunction(missing.front()) ? "calls '" : "uses '")
           << missing.front()
           << "': neither the payload nor the C library defines it; add a file "
              "that does to the config's `link`";
  if (form == Form::Guest)
    linkRuntime(module, RuntimePart::Guest)
        .front()
        ->setLinkage(llvm::GlobalValue::ExternalLinkage);

  compiled.usesThreads = graft::usesThreads(module);
  compiled.assertions = std::move(program->assertions);
  FailureOr<std::string> object = emitLinkedObject(*program, target);
  if (failed(object))
    return failure();
  compiled.object = std::move(*object);
  return compiled;
}

std::vector<uint64_t>
CompiledCall::getWords(function_ref<uint64_t(size_t)> getAddress) const {
  std::vector<uint64_t> all = words;
  for (Pointer pointer : pointers)
    all[pointer.word] = getAddress(pointer.operand);
  return all;
}

LogicalResult CompiledCall::check(uint32_t code) const {
  if (code == 0)
    return success();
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

FailureOr<MemoryFile> MemoryFile::create(StringRef contents) {
  int descriptor = memfd_create("graft", 0);
  if (descriptor < 0)
    return reportError("cannot make a file in memory: " +
                       llvm::sys::StrError());
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/false,
                          /*unbuffered=*/true);
  os << contents;
  std::error_code error = os.error();
  os.clear_error();
  if (error)
    return reportError("cannot write a file in memory: " + error.message());
  return MemoryFile{descriptor};
}
