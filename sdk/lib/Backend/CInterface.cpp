#include "graft/Backend/CInterface.h"

#include "CInterfaceImpl.h"
#include "graft/Backend/Attributes.h"
#include "graft/Backend/Description.h"
#include "graft/Types.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"

#include <dlfcn.h>

using namespace mlir;
using namespace graft;

Type CParameter::getType() const { return getImpl().type; }
bool CParameter::isResult() const { return getImpl().isResult; }
bool CParameter::isReadOnly() const { return getImpl().isReadOnly; }

StringRef CFunction::getName() const { return getImpl().name; }
OpaqueRange<CParameter> CFunction::getParameters() const {
  return OpaqueRange<CParameter>(getImpl().parameters);
}

/// The macro and the meaning of each Status, in order.
constexpr std::pair<StringRef, StringRef> statuses[] = {
    {"SUCCESS", "success"},
    {"ERROR_POINTER", "a pointer is null or misaligned"},
    {"ERROR_EXTENTS", "an extent is negative, or does not fit the others"},
    {"ERROR_MEMORY", "there is no memory for a temporary"},
    {"ERROR_ASSERTION", "an assertion of the payload failed"},
    {"ERROR_NO_DRIVER", "there is no driver for the device"},
    {"ERROR_DEVICE", "the device or its driver reported an error"},
    {"ERROR_CPU", "this CPU lacks instructions that the code may use"},
    {"ERROR_WEIGHTS", "the file of weights is missing, or is not this code's"},
};

StringRef graft::getMeaning(Status status) {
  return statuses[static_cast<size_t>(status)].second;
}

uint64_t graft::getCAlignment(Type element) {
  return getElementBytes(element) / (isa<ComplexType>(element) ? 2 : 1);
}

std::string graft::getCType(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return getCType(complex.getElementType());
  if (type.isInteger(1))
    return "bool";
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  uint64_t bits = 8 * getElementBytes(type);
  if (bits > 64)
    return "void";
  bool isUnsigned = type.isUnsignedInteger() || isa<FloatType>(type);
  return (isUnsigned ? "uint" : "int") + std::to_string(bits) + "_t";
}

/// Whether a dense, row-major buffer can have this type.
static bool admitsDense(MemRefType type) {
  return type.getLayout().isIdentity() ||
         memref::CastOp::areCastCompatible(
             Type(MemRefType::Builder(type).setLayout({})), type);
}

FailureOr<CFunction> graft::readCFunction(func::FuncOp function) {
  if (function.getNumResults() != 0 ||
      llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>))
    return emitError(function.getLoc(), "the public function '")
           << function.getName()
           << "' has tensor arguments or results; run graft-buffer-signature "
              "in an earlier stage";
  auto result = std::make_shared<CFunctionImpl>();
  result->name = function.getName();
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto buffer = dyn_cast<MemRefType>(type);
    Type element = buffer ? buffer.getElementType() : type;
    if (buffer ? !admitsDense(buffer) || !(element.isIntOrIndexOrFloat() ||
                                           isa<ComplexType>(element))
               : !type.isIntOrIndexOrFloat() || getElementBytes(type) > 8)
      return emitError(function.getLoc(), "cannot pass ")
             << type << " from C to '" << function.getName()
             << "'; expected a dense, row-major buffer of numbers, or a "
                "scalar of at most 64 bits";
    result->parameters.push_back(
        {type, function.getArgAttr(index, resultAttrName) != nullptr,
         function.getArgAttr(index, readOnlyAttrName) != nullptr,
         function.getArgAttr(index, unwrittenAttrName) != nullptr,
         function.getArgAttr(index, shapeAttrName)});
  }
  return CFunction(std::move(result));
}

static bool isIdentifierCharacter(char c) {
  return llvm::isAlnum(c) || c == '_';
}

/// Whether C or C++ gives the word a meaning.
static bool isKeyword(StringRef name) {
  constexpr StringRef keywords =
      "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
      "char class co_await co_return co_yield compl concept const const_cast "
      "consteval constexpr constinit continue decltype default delete do "
      "double dynamic_cast else enum explicit export extern false float for "
      "friend goto if inline int linux long main mutable namespace new "
      "noexcept not not_eq nullptr operator or or_eq private protected public "
      "register reinterpret_cast requires restrict return short signed sizeof "
      "static static_assert static_cast std struct switch template this "
      "thread_local throw true try typedef typeid typename typeof "
      "typeof_unqual union unix unsigned using virtual void volatile while "
      "xor xor_eq";
  return llvm::is_contained(llvm::split(keywords, ' '), name);
}

/// Whether a program can link to a function or a variable of this name in the
/// shared part of this machine's C library.
static bool isInCLibrary(StringRef name) {
  // dlsym also searches what each depends on, such as libc and the loader.
  static const auto libraries = [] {
    SmallVector<void *> found;
    for (const char *file :
         {"libm.so.6", "libanl.so.1", "libdl.so.2", "libpthread.so.0",
          "libresolv.so.2", "librt.so.1", "libutil.so.1"})
      if (void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL))
        found.push_back(library);
    return found;
  }();
  std::string text = name.str();
  return llvm::any_of(libraries, [&](void *library) {
    return dlsym(library, text.c_str()) != nullptr;
  });
}

/// Whether the name belongs to a header that ours includes, to the C library,
/// or to another library that compiled code may call.
static bool isTaken(StringRef name) {
  static const llvm::Regex reserved(
      "^(_[_A-Z].*|(GRAFT|GOMP|omp|pthread)_.*|"
      // The parts of the C library that are linked into each program.
      "_init|_fini|_start|data_start|_end|_edata|_etext|at(_quick_)?exit|"
      // The CUDA driver, and its runtime.
      "cu(da)?(Init|Free|Ctx|Device|Driver|Event|Func|Get|Graph|Launch|"
      "Library|Malloc|Mem(cpy|set)?|Module|Pointer|Stream)([A-Z_0-9].*)?|"
      "(u?int|w?char).*_t|"
      "(U?INT.*|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC)_(MIN|MAX|WIDTH|C))$");
  // LLVM may add calls of these, and assumes what they do.
  static const llvm::TargetLibraryInfoImpl library(
      llvm::Triple("x86_64-unknown-linux-gnu"));
  llvm::LibFunc known{};
  return reserved.match(name) || library.getLibFunc(name, known) ||
         isInCLibrary(name);
}

std::string graft::getCName(StringRef name) {
  if (!name.empty() && !llvm::isDigit(name.front()) &&
      llvm::all_of(name, isIdentifierCharacter) && !isKeyword(name) &&
      !isTaken(name))
    return name.str();
  std::string result = ("graft_" + name).str();
  std::ranges::replace_if(result, std::not_fn(isIdentifierCharacter), '_');
  return result;
}

LogicalResult graft::checkCNames(ArrayRef<CFunction> functions,
                                 Location location) {
  llvm::StringMap<StringRef> owners;
  for (const CFunction &function : functions) {
    std::string name = getCName(function.getName());
    auto [owner, isNew] = owners.try_emplace(name, function.getName());
    if (!isNew)
      return emitError(location, "the functions '")
             << owner->second << "' and '" << function.getName()
             << "' would both be '" << name << "' in C; rename one";
  }
  for (const CFunction &function : functions)
    if (std::string name = getCName(function.getName());
        name != function.getName())
      emitWarning(location, "the function '")
          << function.getName() << "' is '" << name
          << "' in C, which cannot give it its own name";
  return success();
}

/// Writes the comment and the prototype. The comment holds only C names and
/// numeric types, so no text of the payload can end it.
static void writeFunction(const CFunction &function, bool hasStream,
                          raw_ostream &os) {
  SmallVector<std::string> declarations;
  std::array<int, 2> counts = {0, 0};
  os << "/* " << getCName(function.getName()) << "\n";
  for (CParameter parameter : function.getParameters()) {
    std::string name = (parameter.isResult() ? "result" : "arg") +
                       std::to_string(counts[parameter.isResult()]++);
    Type element = getElementTypeOrSelf(parameter.getType());
    os << " *   " << name << ": " << element;
    if (auto buffer = dyn_cast<MemRefType>(parameter.getType())) {
      declarations.push_back((parameter.isReadOnly() ? "const " : "") +
                             getCType(element) + " *" + name);
      for (auto [dim, extent] : llvm::enumerate(buffer.getShape())) {
        std::string text = std::to_string(extent);
        if (ShapedType::isDynamic(extent)) {
          text = name + "_dim" + std::to_string(dim);
          declarations.push_back("int64_t " + text);
        }
        os << '[' << text << ']';
      }
      os << (parameter.isResult()     ? ", written"
             : parameter.isReadOnly() ? ", read"
                                      : ", read and written");
    } else {
      declarations.push_back(getCType(element) + " " + name);
    }
    if (isa<FloatType>(element) && !element.isF32() && !element.isF64())
      os << ", as bits";
    if (isa<ComplexType>(element))
      os << ", as pairs of a real and an imaginary part";
    os << "\n";
  }
  if (hasStream) {
    os << " *   stream: the stream to launch on; the buffers are the "
          "device's\n";
    declarations.push_back("void *stream");
  }
  os << " */\nint " << getCName(function.getName()) << '('
     << (declarations.empty() ? "void" : llvm::join(declarations, ", "))
     << ");\n\n";
}

std::string graft::writeHeader(ArrayRef<CFunction> functions, bool hasStream) {
  std::string text;
  llvm::raw_string_ostream os(text);
  // All of it may be repeated, so it needs no guard that two headers could
  // share by accident.
  os << "/* Written by Graft. Buffers are dense and row-major, and one that "
        "is\n"
        " * written overlaps no other. Each function returns a status. */\n\n"
        "#include <stdbool.h>\n#include <stdint.h>\n\n";
  for (auto [code, status] : llvm::enumerate(statuses))
    os << "#define GRAFT_" << status.first << ' ' << code << " /* "
       << status.second << " */\n";
  os << "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
  for (const CFunction &function : functions)
    writeFunction(function, hasStream, os);
  os << "#ifdef __cplusplus\n}\n#endif\n";
  return text;
}

llvm::FunctionType *graft::getEntryType(const CFunction &function,
                                        llvm::LLVMContext &context,
                                        bool hasStream) {
  llvm::Type *pointer = llvm::PointerType::getUnqual(context);
  SmallVector<llvm::Type *> types;
  for (CParameter parameter : function.getParameters()) {
    Type type = parameter.getType();
    if (auto buffer = dyn_cast<MemRefType>(type)) {
      types.push_back(pointer);
      types.append(buffer.getNumDynamicDims(), llvm::Type::getInt64Ty(context));
    } else if (type.isF32()) {
      types.push_back(llvm::Type::getFloatTy(context));
    } else if (type.isF64()) {
      types.push_back(llvm::Type::getDoubleTy(context));
    } else {
      types.push_back(llvm::Type::getIntNTy(
          context, type.isInteger(1) ? 1 : 8 * getElementBytes(type)));
    }
  }
  if (hasStream)
    types.push_back(pointer);
  return llvm::FunctionType::get(llvm::Type::getInt32Ty(context), types,
                                 /*isVarArg=*/false);
}

llvm::Function *graft::declareEntry(const CFunction &function,
                                    llvm::Module &module, bool hasStream) {
  auto vacate = [&](StringRef name) {
    if (llvm::GlobalValue *owner = module.getNamedValue(name))
      owner->setName("graft.local." + name);
  };
  std::string name = getCName(function.getName());
  vacate(name);
  llvm::Function *entry = llvm::Function::Create(
      getEntryType(function, module.getContext(), hasStream),
      llvm::GlobalValue::ExternalLinkage, name, module);
  // dlsym can still find such a name, and a program's own `main` wins.
  if (isKeyword(function.getName())) {
    vacate(function.getName());
    llvm::GlobalAlias::create(llvm::GlobalValue::WeakAnyLinkage,
                              function.getName(), entry);
  }
  return entry;
}
