#include "Tune/Trials.h"

#include "Pipeline/PassText.h"
#include "Support/Isolation.h"
#include "Tune/Search.h"
#include "graft/Inputs.h"

#include "mlir/IR/OperationSupport.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace graft;
using Status = Trial::Status;

constexpr double timedSeconds = 0.2;
/// A run that takes this many times the best, and over a second, is given up.
constexpr double hopelessRatio = 20;

namespace {
/// What a trial's process tells the search.
struct Finding {
  Status status = Status::Crashed;
  double seconds = 0;
  uint64_t program = 0;
};
} // namespace

/// The module without its locations, and without the data of its resources.
static std::string print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os, OpPrintingFlags()
                       .enableDebugInfo(false)
                       .elideLargeResourceString(0)
                       .assumeVerified());
  return text;
}

static Status getStatus(const Verdict &verdict) {
  switch (verdict.status) {
  case Observation::Status::Ran:
    return verdict.isRight() ? Status::Right : Status::Wrong;
  case Observation::Status::NotLoaded:
    return Status::Refused;
  case Observation::Status::Faulted:
    return Status::Crashed;
  case Observation::Status::TimedOut:
    return Status::Timeout;
  }
  llvm_unreachable("every status has a case");
}

static Status measure(const TrialSetup &setup, const Candidate &candidate,
                      ArrayRef<Trial> earlier, Finding &result) {
  const Payload &payload = setup.reference.getPayload();
  OwningOpRef<ModuleOp> module = payload.module.get().clone();
  FailureOr<Config> config = setup.recipe.lower(
      *module, payload.function, candidate, setup.device.instance.get());
  if (failed(config))
    return Status::Refused;

  Candidate ofTarget = candidate;
  std::erase_if(ofTarget, [&](const auto &param) {
    return !setup.readByTarget.contains(param.first);
  });
  ConfigOptions target(*config);
  std::string code = config->chip.text + config->triple.text +
                     config->features.text + toText(ofTarget);
  for (const std::string &path : target.getLinkedFiles())
    code += hashFile(path);
  result.program = llvm::xxh3_64bits(code + print(*module));
  for (const Trial &trial : earlier) {
    if (trial.program == result.program) {
      result.seconds = trial.seconds;
      return trial.status;
    }
  }

  const Trial *best = findBest(earlier);
  Call call{target, *module, payload.function, payload.operands};
  ExecuteOptions options{best ? std::max(1.0, hopelessRatio * best->seconds)
                              : 0,
                         /*isTimed=*/true, /*repeats=*/0, timedSeconds};
  Observation first = execute(setup.device, call, options);
  call.isReversed = true;
  Verdict verdict = setup.reference.check(setup.device, first, [&] {
    return execute(setup.device, call, {options.timeout});
  });
  if (verdict.isRight())
    result.seconds = first.seconds.front();
  else if (!verdict.differences.empty())
    (void)reportError(verdict.differences.front());
  return getStatus(verdict);
}

Trial graft::runTrial(const TrialSetup &setup, const Candidate &candidate,
                      ArrayRef<Trial> earlier, bool isQuiet) {
  Shared<Finding> result;
  Ending ending = runIsolated(
      [&] {
        limitTime(setup.timeout);
        result->status = measure(setup, candidate, earlier, *result);
        return 0;
      },
      isQuiet);
  Status status = ending.isTimeout() ? Status::Timeout : result->status;
  return {candidate, status, result->seconds, result->program,
          status == Status::Timeout ? std::min(setup.timeout, 1e9) : 0};
}

static std::string describe(const Payload &payload, double tolerance) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << print(*payload.module) << payload.function;
  if (tolerance >= 0)
    os << "~" << tolerance;
  for (const Array &operand : payload.operands) {
    llvm::interleaveComma(operand.getShape(), os << ";");
    if (!isa<ShapedType>(operand.getType()) && operand.getType().isIntOrIndex())
      os << llvm::toStringRef(operand.getBytes());
  }
  return text;
}

/// A pipeline, with the contents of the files that it names in place of their
/// paths.
static std::string describePasses(StringRef passes) {
  std::string text = passes.str();
  // A path is replaced before that of its folder.
  std::vector<std::string> inputs = getRecordedInputs();
  for (const std::string &path : llvm::reverse(inputs))
    if (!path.empty() && passes.contains(path))
      text = llvm::join(llvm::split(text, path), hashFile(path));
  for (StringRef path : findLibraries(passes))
    text += hashFile(path.str());
  return text;
}

/// All that decides the code, with each file's contents in place of its path.
static FailureOr<std::string> describe(const Config &config, StringRef passes,
                                       ArrayRef<StringRef> fixed) {
  SmallVector<std::string> parts = {GRAFT_VERSION, config.targetKind.text,
                                    config.chip.text};
  if (config.triple || config.features)
    parts.push_back(config.triple.text + config.features.text);
  SmallVector<StringRef> files;
  for (const auto &[name, param] : config.params)
    parts.push_back(hashBytes(name +
                              (llvm::is_contained(fixed, name) ? "=" : "~") +
                              toText(param.value)));
  if (!passes.empty())
    parts.push_back(hashBytes(describePasses(passes)));
  for (const Stage &stage : config.pipeline) {
    parts.push_back(
        hashBytes(stage.entry.text + ";" + describePasses(stage.passes.text)));
    if (stage.schedule)
      files.push_back(stage.schedule.text);
  }
  for (const Setting &plugin : config.plugins)
    if (isPluginPath(plugin.text))
      files.push_back(plugin.text);
  for (const Setting &file : config.link)
    files.push_back(file.text);
  for (StringRef path : files) {
    auto file = llvm::MemoryBuffer::getFile(path);
    if (!file)
      return reportError("cannot read '" + path +
                         "': " + file.getError().message());
    parts.push_back(hashBytes((*file)->getBuffer()));
  }
  return llvm::join(parts, ";");
}

/// Asks in another process, since a driver does not survive a fork.
static FailureOr<std::string> getHardwareName(const OpenDevice &device) {
  Shared<std::array<char, 512>> name;
  Ending ending = runIsolated([&] {
    FailureOr<std::string> found = device.instance->getHardwareName();
    if (succeeded(found))
      found->copy(name->data(), name->size() - 1);
    return failed(found);
  });
  if (ending.signal)
    return reportError("the driver of the device '" + device.name +
                       "' crashed");
  if (ending.status != 0)
    return failure();
  return device.name + ": " + name->data();
}

FailureOr<SearchKey> graft::getSearchKey(const Payload &payload,
                                         double tolerance, const Config &config,
                                         StringRef passes,
                                         ArrayRef<StringRef> fixed,
                                         const OpenDevice &device,
                                         StringRef hardware) {
  FailureOr<std::string> configText = describe(config, passes, fixed);
  FailureOr<std::string> name =
      hardware.empty() ? getHardwareName(device) : hardware.str();
  if (failed(configText) || failed(name))
    return failure();
  return SearchKey{hashBytes(describe(payload, tolerance)),
                   hashBytes(*configText), llvm::json::fixUTF8(*name)};
}
