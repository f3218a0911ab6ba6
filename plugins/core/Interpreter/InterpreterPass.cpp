// The graft-interpreter pass.

#include "Interpreter/Adoption.h"
#include "Interpreter/Bindings.h"
#include "Interpreter/PrivateSchedule.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Transforms/TransformInterpreterUtils.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"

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
  }

  /// Reads the options, so that their mistakes show before any pass runs.
  LogicalResult initialize(MLIRContext *context) override {
    knobValues = dyn_cast_if_present<DictionaryAttr>(
        parseAttribute("{" + knobs + "}", context));
    if (!knobValues)
      return emitError(UnknownLoc::get(context),
                       "expected knobs={name = value, ...}");
    if (schedulePath.empty())
      return success();
    file = std::make_shared<OwningOpRef<ModuleOp>>(
        parseSourceFile<ModuleOp>(schedulePath, context));
    return success(*file && transform::detail::findTransformEntryPoint(
                                **file, getLibrary(context), entryPoint));
  }

  void runOnOperation() override {
    if (failed(interpret()))
      signalPassFailure();
  }

private:
  static ModuleOp getLibrary(MLIRContext *context) {
    return transform::detail::getPreloadedTransformModule(context);
  }

  LogicalResult interpret() {
    ModuleOp library = getLibrary(&getContext());
    FailureOr<Bindings> bindings =
        bindArguments(getOperation(), rootTag, trailingArguments);
    if (failed(bindings))
      return failure();
    Operation *entry = transform::detail::findTransformEntryPoint(
        file ? file->get() : getOperation(), library, entryPoint);
    if (!entry)
      return failure();

    PrivateSchedule schedule(entry);
    bool needsLibrary = library && !library->isAncestor(entry);
    if ((needsLibrary && failed(schedule.link(library))) ||
        failed(schedule.setKnobs(knobValues)) ||
        (adopt && failed(adoptTwins(schedule.getModule()))))
      return failure();

    transform::TransformOptions options;
    options.enableExpensiveChecks(!disableExpensiveChecks);
    return transform::applyTransformNamedSequence(
        std::move(*bindings), schedule.getEntry(), ModuleOp(), options);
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
  Option<std::string> schedulePath{
      *this, "schedule",
      llvm::cl::desc("Take the schedule from this file, not from the payload")};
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
