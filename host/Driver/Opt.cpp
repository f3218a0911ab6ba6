// graft-opt: mlir-opt, with plugins and configs.

#include "Config/Print.h"
#include "Driver/Environment.h"
#include "Driver/Tools.h"
#include "Driver/VerifyOnce.h"
#include "Pipeline/Emit.h"
#include "Pipeline/Entry.h"
#include "Pipeline/Knobs.h"
#include "Pipeline/LinkFlags.h"
#include "Pipeline/PassCalls.h"
#include "Pipeline/PassText.h"
#include "Pipeline/Stages.h"
#include "Plugins/Import.h"
#include "Support/Depfile.h"
#include "Support/Overwrites.h"
#include "Support/Progress.h"
#include "Trace/Tracer.h"
#include "Weights/Resources.h"
#include "graft/Nesting.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace graft;
namespace cl = llvm::cl;

namespace {
struct Flags {
  cl::opt<std::string> emit{
      "emit", cl::value_desc("kind"),
      cl::desc("What to write: mlir, or an output of the config's target")};
  cl::opt<std::string> entry{
      "entry", cl::value_desc("function"),
      cl::desc("Keep only this function, and what it calls")};
  cl::list<std::string> weights{"weights", cl::value_desc("file"),
                                cl::desc(weightsHelp)};
  cl::opt<bool> externalWeights{
      "external-weights", cl::desc("Keep large constants beside the output, in "
                                   "NAME.weights.safetensors")};
  cl::opt<std::string> depfile{
      "depfile", cl::value_desc("file"),
      cl::desc("Write the files that were read, as a rule for Make or Ninja")};
  cl::opt<std::string> linkFlags{
      "link-flags", cl::value_desc("file"),
      cl::desc(
          "Write a response file that links the config's shared libraries")};
  cl::opt<bool> listPlugins{
      "list-plugins", cl::desc("List the plugins, and why any was refused")};
  cl::opt<bool> listConfigs{"list-configs",
                            cl::desc("List the configs that have a name")};
  cl::opt<bool> printConfig{"print-config",
                            cl::desc("Print the config, resolved")};
  cl::opt<bool> printStockFlags{
      "print-mlir-opt-flags",
      cl::desc("Print a response file with which mlir-opt runs the config")};
  TraceFlags tracing;
};
} // namespace

/// The input as MLIR's text or bytecode; null after an error.
static std::unique_ptr<llvm::MemoryBuffer>
readInput(StringRef path, const DialectRegistry &registry,
          ImportedModule &imported) {
  if (path == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading standard input; end it with ctrl-d)\n";
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(path, &problem);
  if (!input) {
    llvm::errs() << problem << "\n";
    return nullptr;
  }
  return hasImporter(path) ? imported.read(std::move(input), registry)
                           : std::move(input);
}

/// Finds the mistakes in a config's target and `emit`, with no tool looked for.
static LogicalResult checkTarget(const Config &config) {
  bool isIR = !config.emit || config.emit.text == "mlir";
  if (!config.targetKind)
    return isIR ? success()
                : config.emit.place.reportError(
                      "cannot emit '" + config.emit.text +
                      "' from a config that has no target");
  FailureOr<ConfigTarget> target = ConfigTarget::create(config);
  return success(succeeded(target) &&
                 (isIR || succeeded(target->findOutput(config.emit))));
}

/// Prints a response file, one flag a line, in LLVM's quoting.
static LogicalResult printStockFlags(const Environment &environment) {
  MLIRContext context(environment.registry, MLIRContext::Threading::DISABLED);
  FailureOr<std::string> pipeline = formatPipeline(
      environment.config, environment.arguments.stopAfter, context);
  if (failed(pipeline))
    return failure();
  std::vector<std::string> flags = PluginSet::get().getStockFlags();
  flags.push_back("--pass-pipeline=" + *pipeline);
  llvm::outs() << formatResponseFile(flags);
  return success();
}

/// Records the files that the passes of the command line and the config name.
static void recordPassInputs(const PassManager &manager, const Config &config) {
  recordPipelineInputs(formatPasses(manager));
  for (const Stage &stage : config.pipeline)
    recordPipelineInputs(stage.passes.text);
}

/// Lets the config's params reach the schedules of the command line.
static LogicalResult applyParams(Config &config, PassManager &manager,
                                 llvm::MemoryBufferRef input,
                                 StringRef splitMarker) {
  Knobs knobs(*manager.getContext());
  auto addInput = [&] {
    SmallVector<StringRef> chunks = {input.getBuffer()};
    if (!splitMarker.empty())
      chunks = llvm::to_vector(llvm::split(input.getBuffer(), splitMarker));
    return success(llvm::all_of(chunks, [&](StringRef chunk) {
      return succeeded(knobs.addText({chunk, input.getBufferIdentifier()}));
    }));
  };
  if (config.params.hasWaiting() &&
      (failed(knobs.addPasses(manager, addInput)) ||
       failed(knobs.addStages(config)) ||
       failed(config.params.assignWaiting(knobs.params))))
    return failure();
  return setKnobs(manager, config.params, *manager.getContext());
}

static LogicalResult addFile(StringRef path,
                             const FailureOr<std::string> &contents,
                             Outputs &outputs) {
  return failed(contents) ? failure() : outputs.add(path, *contents);
}

/// As in mlir-opt, IR may take the place of a file that the run has read.
static LogicalResult commit(Outputs &outputs, StringRef irPath) {
  std::vector<std::string> others = outputs.paths, kept = getRecordedInputs();
  if (auto ir = llvm::find(others, irPath); ir != others.end()) {
    kept.push_back(*ir);
    others.erase(ir);
  }
  return failure(failed(checkOverwrites(others, kept)) ||
                 failed(outputs.drafts.commit()));
}

static LogicalResult compile(Environment &environment, const Flags &flags,
                             StringRef inputPath,
                             const std::string &outputPath) {
  const MlirOptMainConfig stock = MlirOptMainConfig::createFromCLOptions();
  if (stock.shouldShowDialects() || stock.shouldListPasses())
    return MlirOptMain(llvm::outs(), llvm::MemoryBuffer::getMemBuffer(""),
                       environment.registry, stock);

  StringRef stopAfter = environment.arguments.stopAfter;
  StringRef kind = stopAfter.empty() && !flags.tracing.stops()
                       ? StringRef(flags.emit)
                       : "mlir";
  bool hasDepfile = !flags.depfile.empty();
  if (hasDepfile && outputPath == "-")
    return reportError("--depfile needs an output file; name one with -o");
  if (!stopAfter.empty() && flags.emit.empty() &&
      failed(checkTarget(environment.config)))
    return failure();
  FailureOr<Emitter> emitter =
      Emitter::create(environment.config, kind, outputPath);
  if (failed(emitter) ||
      (flags.externalWeights && failed(emitter->keepWeightsBeside())))
    return failure();
  if (!emitter->printsIR() && !stock.inputSplitMarker().empty())
    return reportError("--split-input-file goes only with --emit=mlir");
  std::optional<ProgressLine> reading;
  if (environment.arguments.config && inputPath != "-")
    reading.emplace("reading the input");
  ImportedModule imported;
  std::unique_ptr<llvm::MemoryBuffer> input =
      readInput(inputPath, environment.registry, imported);
  if (!input || failed(checkTextNesting(*input)))
    return failure();

  Tracer tracer(flags.tracing, PluginSet::get().getFlags());
  Outputs outputs;
  llvm::MemoryBuffer &source = *input;
  MlirOptMainConfig options = stock;
  llvm::MemoryBufferRef inputText = *input;
  options.setPassPipelineSetupFn([&](PassManager &manager) {
    reading.reset();
    // Text that holds weights is twice their size, and has been parsed.
    source.dontNeedIfMmap();
    imported.restoreResources(manager.getContext());
    if (!flags.weights.empty())
      addFillPass({.sources = {flags.weights.begin(), flags.weights.end()},
                   .entry = flags.entry,
                   .isImported = hasImporter(inputPath)},
                  manager);
    tracer.attach(manager.getContext());
    if (stock.shouldVerifyPasses())
      verifyOnlyOnce(manager);
    if (failed(stock.setupPassPipeline(manager)) ||
        failed(applyParams(environment.config, manager, inputText,
                           stock.inputSplitMarker())))
      return failure();
    if (hasDepfile)
      recordPassInputs(manager, environment.config);
    if (!flags.entry.empty())
      addEntryPass(flags.entry, manager);
    if (failed(addStages(environment.config, stopAfter, manager,
                         emitter->getUnitTaker())))
      return failure();
    if (!emitter->printsIR())
      emitter->addPass(manager, outputs);
    // MLIR has shown only the passes of the command line.
    if (stock.shouldDumpPassPipeline() && environment.arguments.config) {
      manager.dump();
      llvm::errs() << "\n";
    }
    return success();
  });

  // Standard output gets the IR as it comes, even if a later chunk fails.
  std::string text;
  llvm::raw_string_ostream buffer(text);
  bool isDirect = emitter->printsIR() && outputPath == "-";
  raw_ostream &os =
      isDirect ? static_cast<raw_ostream &>(llvm::outs()) : buffer;
  bool hasFailed =
      failed(MlirOptMain(os, std::move(input), environment.registry, options));
  if (failed(tracer.finish(inputPath, hasFailed)) || hasFailed)
    return failure();
  if (emitter->printsIR() && !isDirect && failed(outputs.add(outputPath, text)))
    return failure();
  for (const std::string &path : flags.weights)
    if (path != randomWeights)
      recordInput(path);
  recordInput(inputPath);
  recordInput(getInstallPath("lib/libGraftSDK.so.1"));
  recordInput(stock.getIrdlFile());
  if (!flags.linkFlags.empty() &&
      failed(addFile(flags.linkFlags, formatLinkFlags(environment.config),
                     outputs)))
    return failure();
  if (hasDepfile &&
      failed(addFile(flags.depfile, formatDepfile(outputPath), outputs)))
    return failure();
  return commit(outputs, emitter->printsIR() ? outputPath : "");
}

LogicalResult graft::runOpt(int argc, char **argv) {
  llvm::setBugReportMsg("graft-opt crashed; this is a bug in Graft, in MLIR or "
                        "in a plugin.\n");
  cl::AddExtraVersionPrinter(
      [](raw_ostream &os) { os << "Graft version " GRAFT_VERSION "\n"; });
  Flags flags;
  Environment environment;
  Arguments &arguments = environment.arguments;
  if (failed(environment.setUp(argc, argv))) {
    // The list is most wanted when a plugin is refused.
    if (llvm::is_contained(ArrayRef(arguments.getArgv(), arguments.getArgc()),
                           StringRef("--list-plugins")))
      PluginSet::get().print(llvm::outs());
    return failure();
  }
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      arguments.getArgc(), arguments.getArgv(),
      "Graft: mlir-opt with checked Transform plugins and YAML pipelines\n",
      environment.registry);

  if (flags.listPlugins) {
    PluginSet::get().print(llvm::outs());
    return success();
  }
  if (flags.listConfigs)
    return listConfigs(llvm::outs());
  if (flags.printConfig) {
    if (!arguments.config)
      return reportError("--print-config needs a --config");
    if (failed(checkTarget(environment.config)))
      return failure();
    printConfig(environment.config, llvm::outs());
    return success();
  }
  if (flags.printStockFlags && (!flags.entry.empty() || !flags.weights.empty()))
    return reportError("mlir-opt has no flags for --entry and --weights");
  if (flags.printStockFlags)
    return arguments.config
               ? printStockFlags(environment)
               : reportError("--print-mlir-opt-flags needs a --config");
  return compile(environment, flags, inputPath, outputPath);
}
