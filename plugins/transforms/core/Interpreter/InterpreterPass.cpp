// The graft-interpreter pass.

#include "Interpreter/Adoption.h"
#include "Interpreter/Bindings.h"
#include "Interpreter/PrivateSchedule.h"
#include "Interpreter/Review.h"
#include "Interpreter/Supervisor.h"
#include "graft/Actions.h"
#include "graft/Nesting.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Transforms/TransformInterpreterUtils.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace graft;

namespace {

class InterpreterPass : public PassWrapper<InterpreterPass, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InterpreterPass)

  InterpreterPass() = default;
  InterpreterPass(const InterpreterPass &other)
      : PassWrapper(other), file(other.file), knobValues(other.knobValues) {}

  StringRef getName() const override { return "GraftInterpreter"; }
  StringRef getArgument() const override { return "graft-interpreter"; }
  StringRef getDescription() const override {
    return "Runs a Transform schedule, with Graft's twins in place of upstream "
           "ops";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<transform::TransformDialect>();
    registerProxyOps(registry);
  }

  /// Reads the options, so that their mistakes show before any pass runs.
  LogicalResult initialize(MLIRContext *context) override {
    knobValues = dyn_cast_if_present<DictionaryAttr>(
        parseAttribute("{" + knobs + "}", context));
    if (!knobValues)
      return emitError(UnknownLoc::get(context),
                       "expected knobs={name = value, ...}");
    if (schedulePath.empty() && hexPath.empty())
      return success();
    file = std::make_shared<OwningOpRef<ModuleOp>>(readSchedule(context));
    return success(*file && transform::detail::findTransformEntryPoint(
                                **file, getLibrary(context), entryPoint));
  }

  void runOnOperation() override {
    if (failed(interpret()))
      signalPassFailure();
  }

private:
  static ModuleOp getLibrary(MLIRContext *context) {
    ModuleOp library = transform::detail::getPreloadedTransformModule(context);
    return library && !library.getBody()->empty() ? library : nullptr;
  }

  OwningOpRef<ModuleOp> readSchedule(MLIRContext *context) {
    std::string problem;
    std::string path = schedulePath;
    if (!hexPath.empty() && !llvm::tryGetFromHex(hexPath, path)) {
      emitError(UnknownLoc::get(context),
                "expected hex digits in schedule-hex");
      return nullptr;
    }
    std::unique_ptr<llvm::MemoryBuffer> text = openInputFile(path, &problem);
    if (!text)
      emitError(UnknownLoc::get(context), problem);
    if (!text || failed(checkTextNesting(*text)))
      return nullptr;
    if (StringRef rest = text->getBuffer(); rest.consume_front("\uFEFF"))
      text = llvm::MemoryBuffer::getMemBufferCopy(rest, path);
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(std::move(text), SMLoc());
    return parseSourceFile<ModuleOp>(sources, context);
  }

  /// The options, but for those that bring in what the IR does not hold.
  std::string getReplayOptions() const {
    std::string text = "entry-point=" + entryPoint;
    if (!rootTag.empty())
      text += " debug-payload-root-tag=" + rootTag;
    if (!trailingArguments.empty())
      text += " debug-bind-trailing-args=" + llvm::join(trailingArguments, ",");
    return text + (adopt ? "" : " adopt=false") +
           (strict ? " strict=true" : "") +
           (disableExpensiveChecks ? " disable-expensive-checks=true" : "");
  }

  LogicalResult interpret() {
    if (failed(checkRegionNesting(getOperation())))
      return failure();
    ModuleOp library = getLibrary(&getContext());
    Operation *entry = transform::detail::findTransformEntryPoint(
        file ? file->get() : getOperation(), library, entryPoint);
    if (!entry)
      return failure();

    PrivateSchedule schedule(entry);
    bool needsLibrary = library && !library->isAncestor(entry);
    if ((needsLibrary && failed(schedule.link(library))) ||
        failed(schedule.setKnobs(knobValues)))
      return failure();

    bool isInPayload = !file && !library && knobValues.empty();
    ScheduleAction::Facts facts = {getOperation(),
                                   isInPayload ? nullptr : schedule.getModule(),
                                   getReplayOptions(), /*succeeded=*/true};
    getContext().executeAction<ScheduleAction>(
        [&] { facts.succeeded = succeeded(run(schedule)); }, {}, facts);
    return success(facts.succeeded);
  }

  LogicalResult run(PrivateSchedule &schedule) {
    FailureOr<Bindings> bindings =
        bindArguments(getOperation(), rootTag, trailingArguments);
    if (failed(bindings) || (adopt && failed(adoptTwins(schedule.getModule()))))
      return failure();
    FailureOr<SmallVector<Operation *>> sequences =
        reviewSchedule(schedule.getEntry(), strict);
    if (failed(sequences))
      return failure();
    Supervisor supervisor(!disableExpensiveChecks);
    // MLIR verifies the entry point, and only then calls this.
    auto attach = [&](transform::TransformState &) {
      for (Operation *sequence : *sequences)
        supervisor.attach(sequence);
    };

    auto *root = cast<Operation *>(bindings->at(0).front());
    bindings->removeFront();
    LogicalResult result = transform::applyTransforms(
        root, schedule.getEntry(), *bindings,
        transform::TransformOptions().enableExpensiveChecks(false),
        /*enforceToplevelTransformOp=*/false, attach);
    return supervisor.wasStopped() ? success() : result;
  }

  Option<std::string> rootTag{
      *this, "debug-payload-root-tag",
      llvm::cl::desc("Take the op with this transform.target_tag as the root")};
  ListOption<std::string> trailingArguments{
      *this, "debug-bind-trailing-args",
      llvm::cl::desc("Bind further arguments: NAME to ops, ^NAME to their "
                     "results, #1;2 to integers")};
  Option<bool> disableExpensiveChecks{
      *this, "disable-expensive-checks",
      llvm::cl::desc("Do not check for uses of invalidated handles")};
  Option<std::string> entryPoint{
      *this, "entry-point", llvm::cl::desc("The named sequence to run"),
      llvm::cl::init(
          transform::TransformDialect::kTransformEntryPointSymbolName.str())};
  Option<bool> adopt{*this, "adopt",
                     llvm::cl::desc("Run twins in place of upstream ops"),
                     llvm::cl::init(true)};
  Option<bool> strict{
      *this, "strict",
      llvm::cl::desc("Refuse a step that changes the payload and has no twin")};
  Option<std::string> schedulePath{
      *this, "schedule",
      llvm::cl::desc("Take the schedule from this file, not from the payload")};
  Option<std::string> hexPath{
      *this, "schedule-hex",
      llvm::cl::desc("Like 'schedule', in hex digits, for a path that MLIR's "
                     "options cannot quote")};
  Option<std::string> knobs{
      *this, "knobs",
      llvm::cl::desc(
          "Values for transform.tune.knob ops: {name = value, ...}")};

  std::shared_ptr<OwningOpRef<ModuleOp>> file;
  DictionaryAttr knobValues;
};

} // namespace

namespace graft {
void registerInterpreterPass() { PassRegistration<InterpreterPass>(); }
} // namespace graft
