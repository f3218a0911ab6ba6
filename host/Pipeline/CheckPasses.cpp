#include "Config/Text.h"
#include "Pipeline/CheckStages.h"
#include "Pipeline/PassText.h"
#include "graft/Spelling.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;
using namespace graft;

/// What `work` prints to the standard stream `os`, whose descriptor is
/// `stream`. MLIR has no other way to tell its passes, their options, or what
/// is wrong with a value.
static std::string capture(raw_ostream &os, int stream,
                           function_ref<void()> work) {
  os.flush();
  int log = memfd_create("graft", MFD_CLOEXEC);
  int saved = dup(stream);
  bool isRedirected = log >= 0 && saved >= 0 && dup2(log, stream) >= 0;
  work();
  os.flush();
  std::string text;
  if (isRedirected) {
    dup2(saved, stream);
    if (auto buffer = llvm::MemoryBuffer::getOpenFile(log, "", UINT64_MAX))
      text = (*buffer)->getBuffer();
  }
  for (int descriptor : {log, saved})
    if (descriptor >= 0)
      close(descriptor);
  return text;
}

static const PassRegistryEntry *lookUp(StringRef name) {
  if (const PassRegistryEntry *pipeline = PassPipelineInfo::lookup(name))
    return pipeline;
  return PassInfo::lookup(name);
}

/// Each `--name` of a help text, with the `=value`s that it lists for it.
using Help = llvm::MapVector<StringRef, SmallVector<StringRef>>;

static Help parseHelp(StringRef text) {
  Help help;
  StringRef last;
  for (StringRef line : llvm::split(text, '\n')) {
    StringRef word = llvm::getToken(line).first;
    if (word.starts_with("-"))
      last = word.ltrim('-').split('=').first.split('[').first;
    if (last.empty())
      continue;
    SmallVector<StringRef> &values = help[last];
    if (word.consume_front("="))
      values.push_back(word);
  }
  return help;
}

/// Only the help of MLIR's flag for passes lists the registered pipelines too.
static void printAllPasses() {
  const auto &flags = llvm::cl::getRegisteredOptions();
  if (flags.contains("pass-pipeline"))
    return printRegisteredPasses();
  PassPipelineCLParser parser("graft-passes", "");
  llvm::cl::Option *list = flags.lookup("graft-passes");
  list->printOptionInfo(list->getOptionWidth());
  list->removeArgument();
  flags.lookup("pass-pipeline")->removeArgument();
}

static std::string suggestNearest(StringRef name, ArrayRef<StringRef> known) {
  return findNearestName(name, known).empty() ? "" : suggestName(name, known);
}

namespace {

/// Opens the test of whether a pass runs on an op, which MLIR protects.
struct PassProbe : Pass {
  static bool runsOn(const Pass &pass, RegisteredOperationName op) {
    bool (Pass::*test)(RegisteredOperationName) const =
        &PassProbe::canScheduleOn;
    return (pass.*test)(op);
  }
};

struct PassChecker {
  LogicalResult report(StringRef word, const Twine &message) const {
    return locate(pipeline, word).reportError(message);
  }

  std::optional<RegisteredOperationName> findOp(StringRef name) const {
    getContext().getOrLoadDialect(name.split('.').first);
    return RegisteredOperationName::lookup(name, &getContext());
  }

  LogicalResult checkAnchor(StringRef name) const;
  LogicalResult checkPass(const PassWord &word) const;
  LogicalResult checkPlacement(const PassWord &word, const Pass &pass) const;
  LogicalResult reportUnknownPass(StringRef name) const;
  LogicalResult reportOptions(const PassWord &word, StringRef log) const;

  const Setting &pipeline;
  function_ref<MLIRContext &()> getContext;
};

} // namespace

LogicalResult PassChecker::checkAnchor(StringRef name) const {
  if (name == OpPassManager::getAnyOpAnchorName())
    return success();
  if (std::optional<RegisteredOperationName> op = findOp(name)) {
    if (op->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return success();
    return report(name, "passes cannot run on '" + name +
                            "'; expected an op that is isolated from above, "
                            "such as 'func.func'");
  }
  MLIRContext &context = getContext();
  context.loadAllAvailableDialects();
  SmallVector<StringRef> known;
  for (RegisteredOperationName op : context.getRegisteredOperations())
    if (op.hasTrait<OpTrait::IsIsolatedFromAbove>())
      known.push_back(op.getStringRef());
  std::string hint = suggestNearest(name, known);
  std::string message = ("unknown op '" + name + "' to run passes on").str();
  if (!hint.empty())
    return report(name, message + hint);
  if (!name.contains('.') || context.getLoadedDialect(name.split('.').first))
    return report(name, message + "; expected one such as 'func.func'");
  // The dialect may be that of a plugin which only some runs load.
  reportWarning(locate(pipeline, name), message + "; they will not run");
  return success();
}

LogicalResult PassChecker::reportUnknownPass(StringRef name) const {
  std::string text = capture(llvm::outs(), STDOUT_FILENO, printAllPasses);
  SmallVector<StringRef> known;
  for (const auto &[listed, values] : parseHelp(text))
    if (lookUp(listed))
      known.push_back(listed);
  return report(name, "'" + name +
                          "' does not refer to a registered pass or pass "
                          "pipeline" +
                          suggestNearest(name, known));
}

LogicalResult PassChecker::reportOptions(const PassWord &word,
                                         StringRef log) const {
  std::string text = capture(llvm::outs(), STDOUT_FILENO, [&] {
    const PassRegistryEntry *entry = lookUp(word.name);
    entry->printHelpStr(0, entry->getOptionWidth() + word.name.size() + 8);
  });
  // The first line is the pass itself.
  Help help = parseHelp(StringRef(text).split('\n').second);
  auto known = llvm::to_vector(llvm::make_first_range(help));
  for (auto [key, value] : splitOptions(word.options)) {
    if (!help.contains(key))
      return report(
          key,
          "no such option " + key + " of the pass '" + word.name + "'" +
              (known.empty() ? ", which has none" : suggestName(key, known)));
    StringRef reason =
        log.split(("-" + key + " option: ").str()).second.split('\n').first;
    if (reason.empty())
      continue;
    std::string hint = help[key].empty() ? (": " + reason).str()
                                         : suggestName(value, help[key]);
    return report(value.empty() ? key : value,
                  "invalid value '" + value + "' for the option '" + key +
                      "' of the pass '" + word.name + "'" + hint);
  }
  return report(word.name,
                "the pass '" + word.name +
                    "' refuses its options: " + log.trim().split('\n').first);
}

LogicalResult PassChecker::checkPlacement(const PassWord &word,
                                          const Pass &pass) const {
  if (word.anchor == OpPassManager::getAnyOpAnchorName())
    return success();
  std::optional<StringRef> wanted = pass.getOpName();
  if (wanted == word.anchor)
    return success();
  if (!wanted) {
    std::optional<RegisteredOperationName> anchor = findOp(word.anchor);
    if (!anchor || PassProbe::runsOn(pass, *anchor))
      return success();
    if (PassProbe::runsOn(pass, *findOp("func.func")))
      wanted = "func.func";
  }
  std::string message =
      ("the pass '" + word.name + "' cannot run on '" + word.anchor + "'")
          .str();
  if (wanted == "builtin.module")
    message += "; it runs on 'builtin.module', outside the parentheses";
  else if (wanted)
    message += ("; write '" + *wanted + "(" + word.name + ")'").str();
  return report(word.name, message);
}

LogicalResult PassChecker::checkPass(const PassWord &word) const {
  const PassRegistryEntry *entry = lookUp(word.name);
  if (!entry)
    return reportUnknownPass(word.name);
  // Without an anchor: on a wrong one, a registered pipeline aborts.
  OpPassManager passes;
  std::string log;
  bool isAdded = false;
  std::string printed = capture(llvm::errs(), STDERR_FILENO, [&] {
    isAdded = succeeded(
        entry->addToPipeline(passes, word.options, [&](const Twine &message) {
          log += message.str() + "\n";
          return failure();
        }));
  });
  if (!isAdded)
    return reportOptions(word, printed + log);
  return success(llvm::all_of(passes.getPasses(), [&](const Pass &pass) {
    return succeeded(checkPlacement(word, pass));
  }));
}

LogicalResult graft::checkPasses(const Setting &pipeline, StringRef root,
                                 function_ref<MLIRContext &()> getContext) {
  PassChecker checker{pipeline, getContext};
  FailureOr<std::vector<PassWord>> words =
      splitPipeline(dropModuleAnchor(pipeline.text), root,
                    [&](StringRef word, const Twine &message) {
                      return checker.report(word, message);
                    });
  return success(
      succeeded(words) && llvm::all_of(*words, [&](const PassWord &word) {
        return succeeded(word.isAnchor ? checker.checkAnchor(word.name)
                                       : checker.checkPass(word));
      }));
}
