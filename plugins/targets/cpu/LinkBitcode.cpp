// Adding the linked bitcode to a program, so that LLVM can inline it.

#include "LinkedFiles.h"

#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;
using namespace graft;

namespace {

/// Keeps LLVM from ending the process at an error.
struct ErrorKeeper : DiagnosticHandler {
  explicit ErrorKeeper(std::string &message) : os(message) {}

  bool handleDiagnostics(const DiagnosticInfo &info) override {
    DiagnosticPrinterRawOStream printer(os);
    if (info.getSeverity() == DS_Error)
      info.print(printer);
    return true;
  }

  raw_string_ostream os;
};

} // namespace

/// Drops what the file's compiler assumed of the final program: that it is an
/// executable, and which CPU it is tuned for.
static void retarget(Module &file, const Module &like) {
  file.setTargetTriple(like.getTargetTriple());
  file.setDataLayout(like.getDataLayout());
  StripDebugInfo(file);
  if (NamedMDNode *flags = file.getModuleFlagsMetadata())
    file.eraseNamedMetadata(flags);
  for (GlobalValue &symbol : file.global_values())
    if (symbol.isDeclaration() && !symbol.isImplicitDSOLocal())
      symbol.setDSOLocal(false);
  for (Function &function : file)
    function.removeFnAttr("tune-cpu");
}

/// A caller may ignore the result.
static bool canCall(const FunctionType &declared, const FunctionType &defined) {
  return declared.isVarArg() || defined.isVarArg() ||
         (declared.params() == defined.params() &&
          (declared.getReturnType()->isVoidTy() ||
           declared.getReturnType() == defined.getReturnType()));
}

LogicalResult
LinkedFiles::addBitcode(Module &module, function_ref<StringSet<>()> listWanted,
                        function_ref<mlir::Location(StringRef)> locate) const {
  if (bitcode.empty())
    return success();
  StringSet<> own, wanted = listWanted();
  StringMap<FunctionType *> called;
  for (const GlobalValue &symbol : module.global_values())
    if (!symbol.isDeclaration() && !symbol.hasLocalLinkage())
      own.insert(symbol.getName());
  for (const Function &function : module)
    if (function.isDeclaration() && !function.use_empty())
      called[function.getName()] = function.getFunctionType();

  LLVMContext &context = module.getContext();
  for (const std::unique_ptr<MemoryBuffer> &bytes : bitcode) {
    StringRef path = bytes->getBufferIdentifier();
    auto refuse = [&](const Twine &problem) {
      return options->reportErrorAt(path,
                                    "cannot link '" + path + "': " + problem);
    };
    Expected<std::unique_ptr<Module>> file = parseBitcodeFile(*bytes, context);
    if (!file)
      return refuse(toString(file.takeError()));
    for (const Function &function : **file)
      if (FunctionType *type = called.lookup(function.getName());
          type && !function.isDeclaration() && !function.hasLocalLinkage() &&
          !canCall(*type, *function.getFunctionType()))
        return mlir::emitError(locate(function.getName()), "the code calls '")
               << function.getName() << "' as " << mlir::debugString(*type)
               << ", but '" << path << "' defines it as "
               << mlir::debugString(*function.getFunctionType());
    retarget(**file, module);

    std::string problem;
    context.setDiagnosticHandler(std::make_unique<ErrorKeeper>(problem));
    bool hasFailed = Linker::linkModules(module, std::move(*file));
    context.setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
    if (hasFailed)
      return refuse(problem);
  }

  for (GlobalValue &symbol : module.global_values()) {
    if (symbol.isDeclarationForLinker() || symbol.hasLocalLinkage() ||
        symbol.hasAppendingLinkage() || own.contains(symbol.getName()))
      continue;
    if (auto *object = dyn_cast<GlobalObject>(&symbol))
      object->setComdat(nullptr);
    bool isShared = undefined.contains(symbol.getName()) ||
                    wanted.contains(symbol.getName());
    symbol.setLinkage(isShared ? GlobalValue::WeakAnyLinkage
                               : GlobalValue::InternalLinkage);
    if (isShared)
      symbol.setVisibility(GlobalValue::HiddenVisibility);
  }
  return success();
}
