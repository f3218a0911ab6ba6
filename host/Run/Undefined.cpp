// The first run stops at anything undefined, and is usually the only one. But
// poison is harmless until it is used, so after a stop the payload runs with
// several numbers in the place of poison, and the outputs must all be the same.

#include "Run/Undefined.h"

#include "Run/Compare.h"
#include "Run/Lowering.h"
#include "Support/Isolation.h"

using namespace mlir;
using namespace graft;
using Status = Observation::Status;

namespace {

/// Holds back the first error of a run, which another process may emit.
class HeldError {
public:
  void holdDuring(MLIRContext *context, function_ref<void()> work) {
    ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error && !isHeld())
        hold(diagnostic);
    });
    work();
  }

  bool isHeld() const { return error->message.front() != 0; }

  void emit(MLIRContext *context) const {
    StringRef file = error->file.data();
    if (file.empty())
      (void)reportError(error->message.data());
    else
      emitError(FileLineColLoc::get(context, file, error->line, error->column),
                error->message.data());
  }

private:
  void hold(Diagnostic &diagnostic) {
    diagnostic.str().copy(error->message.data(), maxText);
    if (auto place =
            diagnostic.getLocation()->findInstanceOf<FileLineColLoc>()) {
      place.getFilename().str().copy(error->file.data(), maxText);
      error->line = place.getLine();
      error->column = place.getColumn();
    }
  }

  static constexpr size_t maxText = 4096;
  struct Error {
    std::array<char, maxText + 1> message, file;
    unsigned line, column;
  };
  Shared<Error> error;
};

} // namespace

/// Notes why `run` is of no use.
static Observation explain(Observation run) {
  llvm::WithColor::note()
      << "that was the unscheduled payload, so there is nothing to compare with"
      << (run.status == Status::Faulted
              ? "; give it inputs that suit it, with --input\n"
              : "\n");
  return run;
}

Observation graft::executeIfDefined(const Payload &payload, double timeout) {
  MLIRContext *context = payload.module.get().getContext();
  auto run = [&](const char *undefined) {
    return executePlainly(*payload.module, payload, payload.operands,
                          {.timeout = timeout, .undefined = undefined});
  };
  HeldError stop;
  Observation first;
  stop.holdDuring(context, [&] { first = run("stop"); });
  if (first.hasRun())
    return first;
  if (!stop.isHeld())
    return explain(first);

  first = run("zero");
  if (!first.hasRun())
    return explain(first);
  for (const char *poison : {"negative", "positive"}) {
    Observation other;
    stop.holdDuring(context, [&] { other = run(poison); });
    for (size_t position : payload.getOutputs()) {
      if (other.hasRun() && describeDifference(other.operands[position],
                                               first.operands[position], 0)
                                .empty())
        continue;
      stop.emit(context);
      return explain({Status::Faulted, {}, {}});
    }
  }
  return first;
}
