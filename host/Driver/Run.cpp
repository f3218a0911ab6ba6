// graft-run: compiles a function, and runs, checks and times it.

#include "Driver/Environment.h"
#include "Driver/RunFlags.h"
#include "Driver/Tools.h"
#include "Pipeline/FirstPasses.h"
#include "Run/Check.h"
#include "Run/Elements.h"
#include "Run/Lowering.h"
#include "Run/Npy.h"
#include "Run/Timing.h"
#include "Support/Isolation.h"
#include "Trace/Tracer.h"
#include "graft/Files.h"

#include "llvm/Support/Format.h"

using namespace mlir;
using namespace graft;
namespace cl = llvm::cl;

namespace {

struct Flags : RunFlags {
  cl::list<std::string> outputs{
      "output", cl::value_desc("file.npy"), in,
      cl::desc(
          "Where the next result goes; memref arguments follow the results")};
  cl::opt<bool> check{"check", in,
                      cl::desc("Compare with the unscheduled payload")};
  cl::opt<bool> bisect{
      "bisect", in,
      cl::desc("Check, and name the stage or step that changes the numbers")};
  cl::opt<bool> bench{"bench", in,
                      cl::desc("Warm up, repeat, and print times")};
  cl::opt<unsigned> repeat{
      "repeat", cl::value_desc("N"), in,
      cl::desc("How many runs --bench times; by default, a second's worth")};
  cl::opt<bool> profile{"profile", in,
                        cl::desc("With --bench, also time each kernel")};
  cl::opt<bool> json{"json", in,
                     cl::desc("Print the times of --bench as JSON")};
  TraceFlags tracing;

  Flags() {
    for (cl::Option *flag : std::initializer_list<cl::Option *>{
             &tracing.trace, &tracing.diff, &tracing.verifyEach,
             &tracing.reproducer, &tracing.report})
      flag->addCategory(category);
  }

  /// Whether a program reads standard output, so that nothing else may go
  /// there.
  bool isOutputReserved() const {
    return json || llvm::is_contained(outputs, "-") ||
           llvm::is_contained(outputs, "/dev/stdout");
  }
};

class Runner {
public:
  Runner(const Flags &flags, const FirstPasses &passes, const Config &config,
         const OpenDevice &device, const Payload &payload)
      : flags(flags), passes(passes), config(config), device(device),
        payload(payload), tracer(flags.tracing, PluginSet::get().getFlags()) {}

  LogicalResult run();

private:
  LogicalResult compile(ModuleOp module) const;
  LogicalResult compileAndTrace(ModuleOp module);
  LogicalResult check(Call call, const Observation &first) const;
  LogicalResult report(const Observation &observed) const;

  const Flags &flags;
  const FirstPasses &passes;
  const Config &config;
  const OpenDevice &device;
  const Payload &payload;
  Tracer tracer;
};

} // namespace

/// The passes of the command line come before the config, as in graft-opt.
LogicalResult Runner::compile(ModuleOp module) const {
  if (failed(passes.run(module, config.params)))
    return failure();
  return lowerByConfig(module, payload.function, config, device.instance.get());
}

/// The compilations that a check or a bisection adds are not traced.
LogicalResult Runner::compileAndTrace(ModuleOp module) {
  tracer.attach(module.getContext());
  bool hasFailed = failed(compile(module));
  module.getContext()->registerActionHandler(nullptr);
  return failure(failed(tracer.finish(flags.path, hasFailed)) || hasFailed);
}

LogicalResult Runner::check(Call call, const Observation &first) const {
  // After a fault, the reference tells whether the inputs are to blame.
  if (first.status == Observation::Status::NotLoaded ||
      (first.status == Observation::Status::TimedOut && !flags.bisect))
    return failure();
  // Plain loops may be far slower, so they have no limit once the payload is
  // known to end.
  FailureOr<Reference> reference = Reference::compute(
      payload, flags.tolerance, first.hasRun() ? 0.0 : flags.timeout);
  if (failed(reference))
    return failure();
  call.isReversed = true;
  Verdict verdict = reference->check(
      device, first, [&] { return execute(device, call, {flags.timeout}); },
      /*findsRaces=*/true);
  StringRef order =
      verdict.isReversed ? "with the threads in reverse order, " : "";
  for (const std::string &difference : verdict.differences)
    (void)reportError(order + difference);
  if (verdict.isRace)
    llvm::WithColor::note()
        << "the numbers depend on the order of the threads: "
           "this is a race, such as a missing barrier causes\n";
  if (!verdict.isRight()) {
    if (flags.bisect)
      bisect(*reference, [&](ModuleOp module) { return compile(module); });
    return failure();
  }
  llvm::outs() << payload.function << " on " << device.name
               << llvm::format(": matches the unscheduled payload, within %g",
                               reference->getTolerance())
               << (device.hasTwoOrders ? ", in both orders of threads\n"
                                       : "\n");
  return success();
}

static void printSummary(StringRef name, const Array &array) {
  constexpr int64_t shown = 8;
  llvm::outs() << name << ": ";
  for (int64_t extent : array.getShape())
    llvm::outs() << extent << "x";
  llvm::outs() << array.getElementType() << " = [";
  llvm::interleaveComma(
      llvm::seq(std::min(shown, array.getNumElements())), llvm::outs(),
      [&](int64_t position) { llvm::outs() << printElement(array, position); });
  llvm::outs() << (array.getNumElements() > shown ? ", ...]\n" : "]\n");
}

LogicalResult Runner::report(const Observation &observed) const {
  std::vector<OutputFile> files;
  for (auto [path, position] : llvm::zip(flags.outputs, payload.getOutputs()))
    files.push_back({path, writeNpy(observed.operands[position])});
  if (files.empty() && !flags.check && !flags.bisect && !flags.bench)
    for (size_t position : payload.getOutputs())
      printSummary(payload.getName(position), observed.operands[position]);
  return writeFiles(files);
}

LogicalResult Runner::run() {
  if (size_t most = payload.getOutputs().size(); flags.outputs.size() > most)
    return reportError(
        "expected at most " + Twine(most) +
        " of --output, for the results and memref arguments of '" +
        payload.function + "', got " + Twine(flags.outputs.size()));
  OwningOpRef<ModuleOp> module = payload.module.get().clone();
  ConfigOptions target(config);
  Call call{target, *module, payload.function, payload.operands};
  Profile profile;
  ExecuteOptions options{flags.timeout, flags.bench, flags.repeat};
  if (flags.profile) {
    (*module)->setAttr(profileAttrName, UnitAttr::get(module->getContext()));
    options.profile = &profile;
  }
  Observation observed;
  divertOutput(flags.isOutputReserved(), [&] {
    if (succeeded(compileAndTrace(*module)))
      observed = execute(device, call, options);
  });
  if (observed.hasRun() && failed(report(observed)))
    return failure();
  bool isRight = observed.hasRun();
  if (flags.check || flags.bisect)
    divertOutput(flags.isOutputReserved(),
                 [&] { isRight = succeeded(check(call, observed)); });
  if (!isRight)
    return failure();
  if (flags.bench) {
    Timing timing{payload.function, device.name, observed.seconds,
                  countOperations(payload), options.profile};
    if (flags.json)
      timing.printJson(llvm::outs());
    else
      timing.print(flags.isOutputReserved() ? llvm::errs() : llvm::outs());
  }
  return flags.profile ? tracer.addProfile(flags.path, profile.toJson())
                       : success();
}

LogicalResult graft::runRun(int argc, char **argv) {
  Flags flags;
  Environment environment;
  if (failed(environment.setUp(argc, argv)))
    return failure();
  FirstPasses passes;
  if (failed(
          flags.parse(environment,
                      "Compiles a function by a config, and runs it. Passes, "
                      "such as --graft-interpreter, run before the config.\n")))
    return failure();
  if (!flags.bench && (flags.json || flags.repeat))
    return reportError("--json and --repeat go with --bench");
  if (!flags.bench && flags.profile)
    return reportError("--profile goes with --bench");
  if (flags.tracing.stops())
    return reportError("--graft-stop-after is a flag of graft-opt");
  if (flags.repeat > maxTimedRuns)
    return reportError("expected a --repeat of at most " + Twine(maxTimedRuns));
  FailureOr<OpenDevice> device = chooseDevice(flags.device, environment.config);
  std::vector<std::string> written(flags.outputs.begin(), flags.outputs.end());
  for (const std::string &path :
       {flags.tracing.report.getValue(), flags.tracing.reproducer.getValue()})
    if (!path.empty())
      written.push_back(path);
  if (failed(device) || failed(flags.checkOutputs(written)))
    return failure();

  if (flags.profile && !device->instance->canProfile())
    return reportError("the device '" + device->name +
                       "' cannot time single kernels; drop --profile");

  Workspace workspace(environment.registry);
  FailureOr<Payload> payload;
  divertOutput(flags.isOutputReserved(), [&] {
    payload =
        loadPayload(flags.getRequest(flags.bench && flags.outputs.empty()),
                    {&environment.config, &*device}, workspace);
  });
  if (failed(payload))
    return failure();
  Config &config = environment.config;
  if (config.params.hasWaiting()) {
    FailureOr<Knobs> knobs = passes.findKnobs(config, *payload->module);
    if (failed(knobs) || failed(config.params.assignWaiting(knobs->params)))
      return failure();
  }
  return Runner(flags, passes, config, *device, *payload).run();
}
