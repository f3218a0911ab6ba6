#include "graft/Backend/CCaller.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <dlfcn.h>
#include <sys/mman.h>

using namespace mlir;
using namespace graft;

/// Takes the address of each buffer, dynamic extent and scalar.
using Caller = int(const void *const *);
constexpr char callerName[] = "GRAFT_call";

LogicalResult graft::checkOperands(const CFunction &function,
                                   ArrayRef<Array> operands) {
  if (operands.size() != function.getParameters().size())
    return reportError("expected the config to leave '" + function.getName() +
                       "' with " + Twine(operands.size()) +
                       " arguments and results, got " +
                       Twine(function.getParameters().size()));
  for (auto [index, parameter, operand] :
       llvm::enumerate(function.getParameters(), operands)) {
    auto buffer = dyn_cast<MemRefType>(parameter.getType());
    if (operand.getElementType() != getElementTypeOrSelf(parameter.getType()) ||
        failed(verifyCompatibleShape(operand.getShape(),
                                     buffer ? buffer.getShape()
                                            : ArrayRef<int64_t>())))
      return reportError("the config changed the type of operand " +
                         Twine(index) + " of '" + function.getName() + "'");
  }
  return success();
}

std::string graft::writeCaller(const CFunction &function) {
  SmallVector<std::string> arguments;
  auto add = [&](const Twine &cast) {
    arguments.push_back(
        (cast + "GRAFT_at[" + Twine(arguments.size()) + "]").str());
  };
  for (CParameter parameter : function.getParameters()) {
    auto buffer = dyn_cast<MemRefType>(parameter.getType());
    if (!buffer) {
      add("*(const " + getCType(parameter.getType()) + " *)");
      continue;
    }
    add("(void *)");
    for (size_t count = buffer.getNumDynamicDims(); count != 0; --count)
      add("*(const int64_t *)");
  }
  // getCName leaves no function a name that starts with GRAFT_.
  return llvm::formatv("int {0}(const void *const *GRAFT_at) {{\n"
                       "  return {1}({2});\n}\n",
                       callerName, getCName(function.getName()),
                       llvm::join(arguments, ", "));
}

namespace {

struct CallerExecution : Execution {
  FailureOr<double> run() override {
    auto start = std::chrono::steady_clock::now();
    int status = caller(addresses.data());
    std::chrono::duration<double> time =
        std::chrono::steady_clock::now() - start;
    if (status < 0 || status > static_cast<int>(Status::UnsupportedCpu))
      return reportError("the call failed with the status " + Twine(status));
    if (status != 0)
      return reportError("the call failed: " +
                         getMeaning(static_cast<Status>(status)));
    return time.count();
  }

  LogicalResult fetch() override { return success(); }

  Caller *caller = nullptr;
  /// They keep what lies at `addresses`.
  std::vector<Array> operands;
  std::vector<const void *> addresses;
};

} // namespace

/// The library stays for as long as the device's process, and so does its
/// descriptor, since the loader knows a library by its path.
static FailureOr<Caller *> open(StringRef library) {
  int descriptor = memfd_create("graft", MFD_CLOEXEC);
  if (descriptor < 0)
    return reportError("cannot load the code: " +
                       llvm::errnoAsErrorCode().message());
  llvm::raw_fd_ostream(descriptor, /*shouldClose=*/false) << library;
  std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  void *handle = dlopen(path.c_str(), RTLD_NOW);
  if (void *caller = handle ? dlsym(handle, callerName) : nullptr)
    return reinterpret_cast<Caller *>(caller);
  StringRef problem = dlerror();
  problem.consume_front(path + ": ");
  return reportError("cannot load the code: " + problem);
}

Loaded graft::loadCaller(StringRef library, const CFunction &function,
                         ArrayRef<Array> operands) {
  if (failed(checkOperands(function, operands)))
    return failure();
  FailureOr<Caller *> caller = open(library);
  if (failed(caller))
    return failure();
  auto execution = std::make_unique<CallerExecution>();
  execution->caller = *caller;
  execution->operands = operands;
  for (auto [parameter, operand] :
       llvm::zip(function.getParameters(), operands)) {
    execution->addresses.push_back(operand.getBytes().data());
    if (auto buffer = dyn_cast<MemRefType>(parameter.getType()))
      for (auto [dim, extent] : llvm::enumerate(operand.getShape()))
        if (buffer.isDynamicDim(dim))
          execution->addresses.push_back(&extent);
  }
  return {std::move(execution)};
}
