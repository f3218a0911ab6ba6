// graft-tune: searches the options of a config's params for the fastest code.

#include "Config/Paths.h"
#include "Config/Print.h"
#include "Driver/Environment.h"
#include "Driver/RunFlags.h"
#include "Driver/Tools.h"
#include "Pipeline/PassText.h"
#include "Support/Isolation.h"
#include "Tune/Search.h"
#include "Tune/Space.h"
#include "Tune/Trials.h"
#include "graft/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"

#include <chrono>
#include <filesystem>

using namespace mlir;
using namespace graft;
namespace cl = llvm::cl;

constexpr double defaultBudget = 60;
constexpr double defaultTimeout = 60;
constexpr uint64_t maxShards = 1 << 16;

/// The params that --set gives.
static SmallVector<StringRef> getFixedParams(const Arguments &arguments) {
  return llvm::map_to_vector(arguments.assignments, [](StringRef assignment) {
    return assignment.split('=').first;
  });
}

namespace {

struct TuneFlags : RunFlags {
  cl::opt<std::string> output{"o", cl::init("-"), cl::value_desc("file.yaml"),
                              in, cl::desc("Where the tuned config goes")};
  cl::opt<double> budget{
      "budget", cl::value_desc("seconds"), in,
      cl::desc("Start no trial after this time; 60 unless --trials is given")};
  cl::opt<uint64_t> trials{
      "trials", cl::value_desc("N"), in,
      cl::desc("Stop once the records hold this many trials of the shard")};
  cl::opt<std::string> records{
      "records", cl::value_desc("file.jsonl"), in,
      cl::desc("Where trials are kept; by default, PAYLOAD.trials.jsonl")};
  cl::list<std::string> merged{
      "merge", cl::value_desc("file.jsonl"), in,
      cl::desc("First add the trials of this file to the records")};
  cl::opt<std::string> shard{
      "shard", cl::init("1/1"), cl::value_desc("I/N"), in,
      cl::desc("Try only part I of N of the candidates")};
  cl::opt<std::string> hardware{
      "hardware", cl::value_desc("name"), in,
      cl::desc("What the records call the hardware; by default, its own name")};

  double getTimeout() const {
    return timeout.getNumOccurrences() ? timeout : defaultTimeout;
  }
};

class Tuner {
public:
  Tuner(const TuneFlags &flags, const Environment &environment,
        const FirstPasses &passes, const Knobs &knobs, Records records,
        Shard shard)
      : flags(flags), recipe{*environment.arguments.config,
                             environment.arguments.assignments, passes, knobs},
        records(std::move(records)), shard(shard),
        given(getFixedParams(environment.arguments)),
        space(environment.config, knobs, given) {
    // Such a knob cannot run as it is written.
    for (const std::string &name : knobs.unset) {
      if (environment.config.params.find(name))
        continue;
      recipe.assignments.push_back(name + "=" + toText(space.all[name].value));
      given.push_back(name);
    }
  }

  LogicalResult run(const Payload &payload, const OpenDevice &device,
                    const DeclaredInputs &inputs);

private:
  bool hasBudget() const;
  void printProgress() const;
  LogicalResult writeBest() const;

  const TuneFlags &flags;
  Recipe recipe;
  Records records;
  Shard shard;
  /// The params that the result names even if no trial changes them.
  SmallVector<StringRef> given;
  Space space;
  std::chrono::steady_clock::time_point start =
      std::chrono::steady_clock::now();
};

} // namespace

/// Parts are numbered from 0 or from 1, as a scheduler likes: 0 is N.
static FailureOr<Shard> parseShard(StringRef text) {
  auto [index, count] = text.split('/');
  Shard shard;
  if (index.getAsInteger(10, shard.index) ||
      count.getAsInteger(10, shard.count) || shard.count == 0 ||
      shard.count > maxShards || shard.index > shard.count)
    return reportError(
        "expected --shard=I/N, with I from 0 to N and N from 1 to " +
        Twine(maxShards) + ", got '" + text + "'");
  shard.index %= shard.count;
  return shard;
}

static std::string formatTime(double seconds) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%.4g ms", seconds * 1e3);
  return text;
}

/// How a config at `from` names the one that --config names. A link to a config
/// stays one, since the paths in that config start from the link's folder.
static std::string refer(StringRef config, StringRef from) {
  if (isConfigName(config))
    return config.str();
  std::filesystem::path base = makeAbsolute(config),
                        result = makeAbsolute(from);
  std::error_code error;
  std::filesystem::path folder = std::filesystem::proximate(
      base.parent_path(), result.parent_path(), error);
  // Nobody knows in which folder a stream ends.
  if (error || isStream(from))
    return base;
  return (*folder.begin() == "." || *folder.begin() == ".." ? folder
                                                            : "." / folder) /
         base.filename();
}

bool Tuner::hasBudget() const {
  bool hasCount = flags.trials.getNumOccurrences() != 0;
  auto isOwn = [&](const Trial &trial) { return shard.owns(trial.candidate); };
  if (hasCount && static_cast<uint64_t>(llvm::count_if(records.getTrials(),
                                                       isOwn)) >= flags.trials)
    return false;
  bool hasTime = flags.budget.getNumOccurrences() != 0;
  return (hasCount && !hasTime) ||
         std::chrono::steady_clock::now() - start <
             std::chrono::duration<double>(hasTime ? flags.budget
                                                   : defaultBudget);
}

void Tuner::printProgress() const {
  const Trial &last = records.getTrials().back();
  const Trial *best = findBest(records.getTrials());
  std::string outcome = last.isRight() ? formatTime(last.seconds)
                                       : getStatusName(last.status).str();
  std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  llvm::errs() << llvm::format("%4zu %5.0f s %11s  best %11s%c ",
                               records.getTrials().size(), elapsed.count(),
                               outcome.c_str(),
                               best ? formatTime(best->seconds).c_str()
                                    : "none",
                               best == &last ? '*' : ' ')
               << (last.candidate.empty() ? "(the config as it is)"
                                          : toText(last.candidate))
               << "\n";
}

LogicalResult Tuner::writeBest() const {
  const Trial &best = *findBest(records.getTrials());
  std::string params;
  for (const auto &[name, param] : space.all) {
    auto tuned = best.candidate.find(name);
    if (tuned == best.candidate.end() && !llvm::is_contained(given, name))
      continue;
    std::string value =
        tuned == best.candidate.end() ? toText(param.value) : tuned->second;
    params +=
        "\n  " + name + ": " +
        (std::holds_alternative<std::string>(param.value) ? quoteYaml(value)
                                                          : value);
  }
  return writeFiles(OutputFile{
      flags.output,
      "version: " + std::to_string(configVersion) +
          "\nextends: " + quoteYaml(refer(recipe.config, flags.output)) +
          "\nparams:" + (params.empty() ? " {}" : params) + "\n"});
}

LogicalResult Tuner::run(const Payload &payload, const OpenDevice &device,
                         const DeclaredInputs &inputs) {
  if (space.searched.empty())
    return reportError("there is nothing to search: expected a param or a knob "
                       "that has 'options', and that --set does not give");
  if (hasBudget()) {
    std::vector<std::string> unread =
        space.dropUnread(recipe, payload, device, flags.getTimeout());
    if (!unread.empty())
      llvm::errs() << "leaving out " << llvm::join(unread, ", ")
                   << ", which nothing reads for this payload\n";
    start = std::chrono::steady_clock::now();
  }
  Search search(space.searched, flags.seed, shard);
  llvm::errs() << "searching " << search.getSize()
               << (search.getSize() == 1 ? " candidate for '"
                                         : " candidates for '")
               << payload.function << "', of which "
               << records.getTrials().size() << " are on record\n";

  std::optional<Reference> reference;
  while (hasBudget()) {
    std::optional<Candidate> candidate = search.next(records.getTrials());
    if (!candidate)
      break;
    if (!reference) {
      llvm::errs() << "running the unscheduled payload, to compare with\n";
      divertOutput(/*isDiverted=*/true, [&] {
        reference = Reference::compute(payload, flags.tolerance);
      });
      if (!reference)
        return failure();
      start = std::chrono::steady_clock::now();
    }
    TrialSetup setup{recipe, space.readByTarget, device, *reference,
                     flags.getTimeout()};
    // What keeps the config itself from running is worth showing.
    Trial trial;
    divertOutput(/*isDiverted=*/true, [&] {
      trial = runTrial(setup, *candidate, records.getTrials(),
                       /*isQuiet=*/!candidate->empty());
    });
    trial.inputs = inputs.get();
    if (failed(records.add(std::move(trial))))
      return failure();
    printProgress();
    if (findBest(records.getTrials()) == &records.getTrials().back() &&
        !isStream(flags.output) && failed(writeBest()))
      return failure();
  }

  const Trial *best = findBest(records.getTrials());
  if (!best && shard.count > 1)
    return success();
  if (!best)
    return reportError("no candidate has given the right numbers; graft-run "
                       "--check with its --set flags says why, and other "
                       "--records start afresh");
  llvm::errs() << "best: " << formatTime(best->seconds);
  for (const Trial &trial : records.getTrials()) {
    if (trial.candidate.empty() && trial.isRight()) {
      llvm::errs() << llvm::format(
          ", %.2f times as fast as the config as it is",
          trial.seconds / best->seconds);
      break;
    }
  }
  llvm::errs() << "\n";
  return writeBest();
}

LogicalResult graft::runTune(int argc, char **argv) {
  TuneFlags flags;
  flags.timeout.setDescription("Stop a trial that takes longer; 60 by default");
  Environment environment;
  if (failed(environment.setUp(argc, argv)))
    return failure();
  FirstPasses passes;
  if (failed(flags.parse(
          environment,
          "Searches the options of params and knobs for the "
          "fastest right code, and writes a config with them. Passes, such as "
          "--graft-interpreter, run before the config.\n")))
    return failure();
  if (!(flags.budget >= 0))
    return reportError("expected a --budget of 0 or more seconds");
  FailureOr<Shard> shard = parseShard(flags.shard);
  if (failed(shard))
    return failure();
  FailureOr<OpenDevice> device = chooseDevice(flags.device, environment.config);
  if (failed(device))
    return failure();
  FailureOr<std::string> pipeline = passes.format();
  if (failed(pipeline))
    return failure();
  recordPipelineInputs(*pipeline);
  std::string recordsPath =
      flags.records.empty()
          ? (llvm::sys::path::stem(flags.path == "-" ? "stdin"
                                                     : StringRef(flags.path)) +
             ".trials.jsonl")
                .str()
          : flags.records;
  std::vector<std::string> kept = {recordsPath};
  llvm::append_range(kept, flags.merged);
  llvm::append_range(kept, flags.inputs);
  if (failed(flags.checkOutputs(flags.output.getValue(), std::move(kept))))
    return failure();

  Workspace workspace(environment.registry);
  FailureOr<Payload> payload = loadPayload(
      flags.getRequest(), {&environment.config, &*device}, workspace);
  if (failed(payload))
    return failure();
  FailureOr<Knobs> knobs =
      passes.findKnobs(environment.config, *payload->module);
  if (failed(knobs) ||
      failed(environment.config.params.assignWaiting(knobs->params)))
    return failure();
  // Plugins declare their inputs as they run.
  Recipe recipe{*environment.arguments.config,
                environment.arguments.assignments, passes, *knobs};
  runIsolated(
      [&] {
        limitTime(flags.getTimeout());
        return failed(recipe.lower(*payload->module, payload->function, {}));
      },
      /*isQuiet=*/true);
  FailureOr<SearchKey> key = getSearchKey(
      *payload, flags.tolerance, environment.config, *pipeline,
      getFixedParams(environment.arguments), *device, flags.hardware);
  if (failed(key))
    return failure();
  DeclaredInputs inputs(environment.configFiles);
  key->config += inputs.takeHash();
  FailureOr<Records> records = Records::open(recordsPath, *key, flags.merged);
  if (failed(records))
    return failure();
  records->forgetTimeouts(flags.getTimeout());
  return Tuner(flags, environment, passes, *knobs, std::move(*records), *shard)
      .run(*payload, *device, inputs);
}
