// The search for the point of a compilation at which the numbers change.

#include "Pipeline/StageAction.h"
#include "Run/Check.h"
#include "Run/Lowering.h"
#include "Support/Isolation.h"
#include "graft/Actions.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/Pass.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace graft;

using Compile = function_ref<LogicalResult(ModuleOp)>;

namespace {

/// The end of a step, a pass or a stage.
struct Point {
  std::string title;
  /// Of a step, in its schedule.
  std::optional<Location> location;
};

/// Tells a callback of each point of one compilation.
class PointFinder {
public:
  using Visit = function_ref<void(const Point &, ModuleOp)>;

  static void run(ModuleOp original, Compile compile, Visit visit) {
    OwningOpRef<ModuleOp> module = original.clone();
    PointFinder finder(*module, visit);
    MLIRContext *context = original.getContext();
    context->registerActionHandler(
        [&](function_ref<void()> work, const tracing::Action &action) {
          finder.handle(work, action);
        });
    (void)compile(*module);
    context->registerActionHandler(nullptr);
  }

private:
  PointFinder(ModuleOp module, Visit visit) : module(module), visit(visit) {}

  void handle(function_ref<void()> work, const tracing::Action &action) {
    if (const auto *stage = dyn_cast<StageAction>(&action)) {
      llvm::SaveAndRestore within(suffix, " of " + stage->facts.title);
      work();
      return visit({stage->facts.title, std::nullopt}, module);
    }
    work();
    if (const auto *step = dyn_cast<StepAction>(&action)) {
      Operation *op = step->facts.step;
      ++numSteps;
      if (step->facts.changesPayload)
        visit({"step #" + std::to_string(numSteps) + suffix + ", '" +
                   op->getName().getStringRef().str() + "'",
               op->getLoc()},
              module);
    } else if (const auto *pass = dyn_cast<PassExecutionAction>(&action)) {
      StringRef name = pass->getPass().getArgument();
      // A stage's own passes have been visited already.
      if (!name.empty() && !name.starts_with("stage-") &&
          pass->getOp() == module)
        visit({"the pass '" + name.str() + "'" + suffix, std::nullopt}, module);
    }
  }

  ModuleOp module;
  Visit visit;
  /// Names the running stage.
  std::string suffix;
  size_t numSteps = 0;
};

/// What the IR at a point computes.
enum Numbers { Right, Wrong, CannotRun };

} // namespace

static Numbers judge(ModuleOp module, const Reference &reference) {
  if (failed(verify(module)))
    return CannotRun;
  const Payload &payload = reference.getPayload();
  FailureOr<OpenDevice> device = chooseReferenceDevice(module);
  if (failed(device))
    return CannotRun;
  // Far longer than any schedule should make it, even on a simulator.
  double timeout = 60 + 100 * reference.getSeconds();
  auto run = [&](bool isReversed) {
    return executePlainly(module, payload, payload.operands,
                          {.isReversed = isReversed, .timeout = timeout});
  };
  Verdict verdict = reference.check(*device, run(/*isReversed=*/false),
                                    [&] { return run(/*isReversed=*/true); });
  if (verdict.status == Observation::Status::NotLoaded)
    return CannotRun;
  return verdict.isRight() ? Right : Wrong;
}

/// Compiles anew up to a point, which spares keeping the IR of them all.
static Numbers judgeAt(size_t index, const Reference &reference,
                       Compile compile) {
  // The answer is the exit status, past the 0 and 1 of any other end.
  Ending ending = runIsolated(
      [&] {
        ModuleOp original = *reference.getPayload().module;
        PointFinder::run(original, compile,
                         [&](const Point &, ModuleOp module) {
                           if (index-- != 0)
                             return;
                           module.getContext()->registerActionHandler(
                               [](function_ref<void()> work,
                                  const tracing::Action &) { work(); });
                           std::_Exit(judge(module, reference) + 2);
                         });
        return 0;
      },
      /*isQuiet=*/true);
  return ending.status < 2 ? CannotRun
                           : static_cast<Numbers>(ending.status - 2);
}

void graft::bisect(const Reference &reference, Compile compile) {
  std::vector<Point> points;
  PointFinder::run(
      *reference.getPayload().module, compile,
      [&](const Point &point, ModuleOp) { points.push_back(point); });
  points.push_back(
      {"the target's code generation, or the device", std::nullopt});

  // The numbers are right before `begin`, and wrong after the point `wrong`.
  size_t begin = 0, wrong = points.size() - 1;
  auto untried = llvm::to_vector(llvm::seq(wrong));
  while (!untried.empty()) {
    auto *middle = untried.begin() + untried.size() / 2;
    switch (judgeAt(*middle, reference, compile)) {
    case Right:
      begin = *middle + 1;
      untried.erase(untried.begin(), middle + 1);
      break;
    case Wrong:
      wrong = *middle;
      untried.erase(middle, untried.end());
      break;
    case CannotRun:
      untried.erase(middle);
    }
  }

  const Point &culprit = points[wrong];
  std::string message = "the numbers first change after " + culprit.title;
  if (culprit.location)
    emitError(*culprit.location, message);
  else
    (void)reportError(message);
  if (begin != wrong)
    llvm::WithColor::note()
        << "the IR cannot run from the end of " << points[begin].title
        << " until then, so the cause may lie between\n";
}
