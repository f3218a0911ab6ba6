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

namespace graft {
#define GEN_PASS_DECL
#define GEN_PASS_DEF_GRAFTINTERPRETER
#define GEN_PASS_REGISTRATION
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

namespace {

class Interpreter : public graft::impl::GraftInterpreterBase<Interpreter> {
public:
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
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

  std::shared_ptr<OwningOpRef<ModuleOp>> file;
  DictionaryAttr knobValues;
};

} // namespace

namespace graft {
void registerCorePasses() { registerPasses(); }
} // namespace graft
