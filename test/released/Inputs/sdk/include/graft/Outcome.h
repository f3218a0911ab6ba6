// How a step ends: in success, in a refusal, or in a definite failure.

#ifndef GRAFT_OUTCOME_H
#define GRAFT_OUTCOME_H

#include "mlir/Dialect/Transform/Utils/DiagnosedSilenceableFailure.h"

#include <memory>
#include <optional>

namespace graft {

/// A refusal is a silenceable failure that left its target untouched.
using Outcome = mlir::DiagnosedSilenceableFailure;

/// A value, or the failure that stands in its place. Unwrap it with GRAFT_TRY.
template <typename T>
class [[nodiscard]] Result {
public:
  Result(T value) : value(std::move(value)), outcome(Outcome::success()) {}
  /// `failure` must not be a success.
  Result(Outcome &&failure) : outcome(std::move(failure)) {}

  bool succeeded() const { return value.has_value(); }
  T takeValue() { return std::move(*value); }
  Outcome takeFailure() { return std::move(outcome); }

private:
  std::optional<T> value;
  Outcome outcome;
};

/// Holds back the errors and warnings that this thread emits while the object
/// lives. MLIR's transformations often emit an error and then fail; this lets
/// an op turn that into a refusal, which a schedule can suppress.
class CapturedDiagnostics {
public:
  explicit CapturedDiagnostics(mlir::MLIRContext *context);
  ~CapturedDiagnostics();

  /// The first error's text, or `fallback` if there was none.
  std::string getReason(llvm::StringRef fallback) const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace graft

/// Returns from the calling function unless the Outcome is a success.
#define GRAFT_CHECK(...)                                                       \
  do {                                                                         \
    if (::graft::Outcome graftOutcome = (__VA_ARGS__);                         \
        !graftOutcome.succeeded())                                             \
      return graftOutcome;                                                     \
  } while (false)

/// `GRAFT_TRY(int64_t size, target.readInt(...));` declares or assigns its
/// first argument from a Result, or returns that Result's failure. It expands
/// to several statements, so it needs braces under an `if` or a loop.
#define GRAFT_TRY(variable, ...)                                               \
  GRAFT_TRY_AS(GRAFT_CONCAT(graftResult, __LINE__), variable, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators.
#define GRAFT_TRY_AS(result, variable, ...)                                    \
  auto result = (__VA_ARGS__);                                                 \
  if (!result.succeeded())                                                     \
    return result.takeFailure();                                               \
  variable = result.takeValue()
// NOLINTEND(bugprone-macro-parentheses)
#define GRAFT_CONCAT(a, b) GRAFT_PASTE(a, b)
#define GRAFT_PASTE(a, b) a##b

#endif // GRAFT_OUTCOME_H
