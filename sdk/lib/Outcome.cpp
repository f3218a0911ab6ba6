#include "graft/Outcome.h"

#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace graft;

struct LLVM_LIBRARY_VISIBILITY CapturedDiagnostics::Impl {
  explicit Impl(MLIRContext *context)
      : handler(context, [this](Diagnostic &diag) { return capture(diag); }) {}

  LogicalResult capture(Diagnostic &diag) {
    if (llvm::get_threadid() != thread ||
        diag.getSeverity() == DiagnosticSeverity::Remark)
      return failure();
    if (firstError.empty() && diag.getSeverity() == DiagnosticSeverity::Error)
      firstError = diag.str();
    return success();
  }

  uint64_t thread = llvm::get_threadid();
  std::string firstError;
  ScopedDiagnosticHandler handler;
};

CapturedDiagnostics::CapturedDiagnostics(MLIRContext *context)
    : impl(std::make_unique<Impl>(context)) {}

CapturedDiagnostics::~CapturedDiagnostics() = default;

std::string CapturedDiagnostics::getReason(StringRef fallback) const {
  return impl->firstError.empty() ? fallback.str() : impl->firstError;
}
