#include "Trace/Tracer.h"

#include "Trace/HtmlReport.h"
#include "Trace/Snapshot.h"
#include "graft/Steps.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/TuneExtension/TuneExtensionOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/WithColor.h"

#include <chrono>

using namespace mlir;
using namespace graft;

// What keeps a report quick to make and to open; docs/debugging.md states them.
constexpr size_t maxPrintedBytes = 64 << 20;
constexpr size_t maxReportedDiffBytes = 256 << 10;

static double getMilliseconds() {
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

static std::string describe(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return debugString(location);
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                       place.getLine(), place.getColumn());
}

static std::string describe(Diagnostic &diag) {
  constexpr std::array<StringRef, 4> severities = {"note", "warning", "error",
                                                   "remark"};
  std::string text = llvm::formatv(
      "{0}: {1}: {2}\n", describe(diag.getLocation()),
      severities[llvm::to_underlying(diag.getSeverity())], diag.str());
  for (Diagnostic &note : diag.getNotes())
    text += describe(note);
  return text;
}

/// The param that `step` defines; empty unless that is all it does.
static std::string describeValue(Operation *step) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (auto constant = dyn_cast<transform::ParamConstantOp>(step)) {
    constant.getValue().print(os, /*elideType=*/true);
  } else if (auto knob = dyn_cast<transform::tune::KnobOp>(step);
             knob && knob.getSelectedAttr()) {
    os.write_escaped(knob.getName().getValue()) << " = ";
    knob.getSelectedAttr().print(os, /*elideType=*/true);
  }
  return text;
}

static void addUntransformed(const UntransformedAction &left, Event &event) {
  if (event.numUntransformed++ == 0)
    event.firstUntransformed = llvm::formatv(
        "'{0}' at {1}: {2}", left.op->getName(), describe(left.op->getLoc()),
        left.reason.split('\n').first);
}

Tracer::Tracer(const TraceFlags &flags, std::vector<std::string> pluginFlags)
    : flags(flags) {
  if (flags.verifyEach)
    pluginFlags.emplace_back("--graft-verify-each");
  if (!flags.reproducer.empty())
    reproducer.emplace(flags.reproducer, std::move(pluginFlags));
}

void Tracer::attach(MLIRContext *context) {
  if (!flags.trace && !flags.diff && !flags.verifyEach && !flags.stops() &&
      !reproducer && flags.report.empty())
    return;
  context->disableMultithreading();
  context->registerActionHandler(
      [this](Work work, const tracing::Action &action) {
        if (const auto *step = dyn_cast<StepAction>(&action))
          handle(step->facts, work);
        else if (const auto *schedule = dyn_cast<ScheduleAction>(&action))
          handle(schedule->facts, work);
        else if (const auto *stage = dyn_cast<StageAction>(&action))
          handle(stage->facts, work);
        else if (const auto *left = dyn_cast<UntransformedAction>(&action);
                 left && !running.empty())
          addUntransformed(*left, *running.back());
        else
          work();
      });
  if (!flags.report.empty())
    context->getDiagEngine().registerHandler([this](Diagnostic &diag) {
      (running.empty() ? otherDiagnostics : running.back()->diagnostics) +=
          describe(diag);
      return failure();
    });
}

void Tracer::measure(Event &event, Work work, Operation *root,
                     ArrayRef<Operation *> targets) {
  double start = getMilliseconds();
  std::optional<Snapshot> snapshot;
  if (root && !flags.diff && !flags.report.empty() &&
      printedBytes > maxPrintedBytes)
    event.diff = "(left out to keep the report small; --graft-diff shows it)\n";
  else if (root && (flags.diff || !flags.report.empty()))
    snapshot.emplace(root, targets);
  overhead += getMilliseconds() - start;

  event.depth = running.size();
  running.push_back(&event);
  start = getMilliseconds() - overhead;
  work();
  double end = getMilliseconds();
  event.milliseconds = end - overhead - start;
  running.pop_back();

  if (snapshot) {
    event.diff = snapshot->diff();
    printedBytes += snapshot->getPrintedBytes();
  }
  overhead += getMilliseconds() - end;
}

size_t Tracer::reserveSlot() {
  if (flags.report.empty())
    return 0;
  events.emplace_back();
  return events.size() - 1;
}

void Tracer::flushRow() {
  if (!row.empty())
    printTraceLine(row, llvm::errs());
  row.clear();
}

void Tracer::publish(Event event, size_t slot) {
  if (!row.empty() && !event.foldsInto(row.back()))
    flushRow();
  if (flags.trace && !event.value.empty())
    row.push_back(event);
  else if (flags.trace || (flags.diff && !event.diff.empty()))
    printTraceLine(event, llvm::errs());
  if (flags.diff)
    llvm::errs() << event.diff;
  if (flags.report.empty())
    return;
  if (event.diff.size() > maxReportedDiffBytes)
    event.diff =
        event.diff.substr(0, event.diff.rfind('\n', maxReportedDiffBytes)) +
        "\n(cut here; --graft-diff shows the rest)\n";
  events[slot] = std::move(event);
}

static bool suppressesFailures(Operation *step) {
  auto mode = step->getAttrOfType<transform::FailurePropagationModeAttr>(
      "failure_propagation_mode");
  return isa<transform::AlternativesOp>(step) ||
         (mode &&
          mode.getValue() == transform::FailurePropagationMode::Suppress);
}

/// Whether the step had no targets, or found nothing.
static bool touchedNothing(const StepAction::Facts &step) {
  if (!step.operandSizes.empty() && step.operandSizes.front() == 0)
    return true;
  return !step.changesPayload && !step.resultSizes.empty() &&
         llvm::all_of(step.resultSizes, [](size_t size) { return size == 0; });
}

static void verifyAfter(StepAction::Facts &step, size_t number) {
  if (!step.changesPayload || step.outcome.isDefiniteFailure() ||
      succeeded(verify(step.payloadRoot)))
    return;
  emitError(step.step->getLoc(), "step #")
      << number << ", '" << step.step->getName() << "', left invalid IR";
  step.outcome = Outcome::definiteFailure();
}

void Tracer::handle(StepAction::Facts &step, Work work) {
  if (isPastStop()) {
    hasSkipped = true;
    return;
  }
  std::string value = describeValue(step.step);
  // The row must be out before a step that may print, or crash.
  if (value.empty())
    flushRow();
  size_t slot = reserveSlot();
  Event event;
  auto runStep = [&] {
    llvm::SaveAndRestore suppressing(
        numSuppressing, numSuppressing + suppressesFailures(step.step));
    work();
    event.number = ++numSteps;
    double start = getMilliseconds();
    if (flags.verifyEach)
      verifyAfter(step, event.number);
    overhead += getMilliseconds() - start;
  };
  measure(event, runStep, step.changesPayload ? step.payloadRoot : nullptr,
          step.targets);

  event.name = step.step->getName().getStringRef();
  event.location = describe(step.step->getLoc());
  event.operandSizes = step.operandSizes;
  event.resultSizes = step.resultSizes;
  event.hasNoTwin = step.hasNoTwin;
  event.refusal = step.outcome.getMessage();
  if (step.outcome.isDefiniteFailure())
    event.status = hasSkipped ? Event::Status::Stopped : Event::Status::Failed;
  else if (step.outcome.isSilenceableFailure())
    event.status =
        numSuppressing ? Event::Status::Suppressed : Event::Status::Refused;
  else if (event.numUntransformed)
    event.status = Event::Status::Partial;
  else if (touchedNothing(step))
    event.status = Event::Status::Empty;
  else
    event.value = std::move(value);
  if (event.status == Event::Status::Partial)
    event.refusal = "left " + event.firstUntransformed;
  if (event.status == Event::Status::Partial && event.numUntransformed > 1)
    event.refusal +=
        llvm::formatv(" (and {0} more)", event.numUntransformed - 1).str();
  publish(std::move(event), slot);
}

void Tracer::handle(ScheduleAction::Facts &schedule, Work work) {
  hasSchedule = true;
  if (reproducer)
    reproducer->prepare(schedule);
  work();
  flushRow();
  if (reproducer && !schedule.succeeded)
    reproducer->write();
}

void Tracer::handle(StageAction::Facts &stage, Work work) {
  if (isPastStop())
    return;
  bool isSchedule = stage.replay.empty();
  if (reproducer && !isSchedule)
    reproducer->prepare(stage);
  size_t slot = reserveSlot();
  Event event;
  event.name = stage.title;
  measure(event, work, isSchedule ? nullptr : stage.payload, {});
  if (!stage.succeeded)
    event.status = Event::Status::Failed;
  publish(std::move(event), slot);
}

LogicalResult Tracer::finish(StringRef title, bool hasFailed) {
  if (!hasFailed && !hasSchedule &&
      (flags.trace || flags.diff || flags.verifyEach || flags.stops()))
    llvm::WithColor::warning()
        << "no step was seen; the --graft-* flags need --graft-interpreter, or "
           "a config with a schedule\n";
  else if (!hasFailed && flags.stops() && !isPastStop())
    llvm::WithColor::warning()
        << "--graft-stop-after: there are only " << numSteps
        << " steps; the output is the IR after them all\n";
  if (reproducer && hasFailed)
    reproducer->write();
  return addProfile(title, nullptr);
}

LogicalResult Tracer::addProfile(StringRef title,
                                 const llvm::json::Value &profile) const {
  if (flags.report.empty())
    return success();
  return writeReport(flags.report, title, events, otherDiagnostics, profile);
}
