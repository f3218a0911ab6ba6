#include "Pipeline/PassCalls.h"

#include "Pipeline/PassText.h"
#include "Target/ConfigTarget.h"
#include "graft/Hardware.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Builders.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

LogicalResult PassCall::addTo(OpPassManager &passes) const {
  return pass->addToPipeline(passes, options, [&](const Twine &message) {
    return place.reportError(message);
  });
}

std::string PassCall::format() const {
  return (pass->getPassArgument() + "{" + options + "}").str();
}

/// MLIR's parsers of pipelines and options count braces and quotes even within
/// a string, so there those become escapes.
static std::string formatDictionary(DictionaryAttr dictionary) {
  std::string text;
  bool isInString = false;
  for (char c : debugString(dictionary)) {
    isInString ^= c == '"';
    if (isInString && StringRef("{}'").contains(c))
      text += "\\" + llvm::toHex(StringRef(&c, 1));
    else
      text += c;
  }
  return text;
}

static Attribute toAttribute(const ParamValue &value, Builder &builder) {
  if (const auto *flag = std::get_if<bool>(&value))
    return builder.getBoolAttr(*flag);
  if (const auto *integer = std::get_if<int64_t>(&value))
    return builder.getI64IntegerAttr(*integer);
  if (const auto *real = std::get_if<double>(&value))
    return builder.getF64FloatAttr(*real);
  return builder.getStringAttr(std::get<std::string>(value));
}

/// Spells an option's value for MLIR's option parser, which has no escapes.
static FailureOr<std::string> quoteOption(const Setting &value) {
  for (char quote : {'"', '\''})
    if (!StringRef(value.text).contains(quote))
      return quote + value.text + quote;
  return value.place.reportError("'" + value.text +
                                 "' cannot hold both kinds of quotation mark");
}

static std::string formatScheduleOption(StringRef path) {
  bool isPlain = llvm::all_of(path, [](char c) {
    return llvm::isAlnum(c) || StringRef("/._-+").contains(c);
  });
  return isPlain ? "schedule=" + path.str()
                 : "schedule-hex=" + llvm::toHex(path);
}

FailureOr<PassCall> graft::interpretSchedule(const Stage &stage,
                                             const Params &params,
                                             MLIRContext &context) {
  const Place &place = stage.schedule.place;
  const PassInfo *interpreter = PassInfo::lookup(interpreterPassName);
  if (!interpreter)
    return place.reportError("a schedule needs the plugin 'core', which is not "
                             "loaded (see --list-plugins)");
  FailureOr<std::string> entry = quoteOption(stage.entry);
  if (failed(entry))
    return failure();

  Builder builder(&context);
  NamedAttrList knobs;
  for (const auto &[name, param] : params)
    knobs.append(name, toAttribute(param.value, builder));
  std::string options = formatScheduleOption(stage.schedule.text) + " knobs=" +
                        formatDictionary(knobs.getDictionary(&context));
  if (stage.entry)
    options += " entry-point=" + *entry;
  return PassCall{interpreter, options, place};
}

std::string graft::formatPasses(const OpPassManager &passes) {
  std::string text;
  llvm::raw_string_ostream os(text);
  passes.printAsTextualPipeline(os);
  return text;
}

std::string graft::getOption(const Pass &pass, StringRef key) {
  std::string text;
  llvm::raw_string_ostream os(text);
  const_cast<Pass &>(pass).printAsTextualPipeline(os);
  StringRef options = StringRef(text).split('{').second;
  options.consume_back("}");
  for (const PassOption &option : splitOptions(options))
    if (option.key == key)
      return option.value.str();
  return "";
}

LogicalResult graft::setKnobs(OpPassManager &passes, const Params &params,
                              MLIRContext &context) {
  Builder builder(&context);
  NamedAttrList given;
  for (const auto &[name, param] : params)
    if (param.isGiven || param.isAdded)
      given.append(name, toAttribute(param.value, builder));
  for (Pass &pass : passes.getPasses()) {
    if (given.empty() || pass.getArgument() != interpreterPassName)
      continue;
    auto own = dyn_cast_if_present<DictionaryAttr>(
        parseAttribute("{" + getOption(pass, "knobs") + "}", &context));
    if (!own)
      return failure();
    NamedAttrList knobs = given;
    for (NamedAttribute knob : own)
      knobs.set(knob.getName(), knob.getValue());
    if (failed(pass.initializeOptions(
            "knobs=" + formatDictionary(knobs.getDictionary(&context)),
            reportError)))
      return failure();
  }
  return success();
}

FailureOr<PassCall> graft::describeHardware(const Config &config,
                                            MLIRContext &context) {
  FailureOr<ConfigTarget> target = ConfigTarget::create(config);
  if (failed(target))
    return failure();
  const Place &place = config.targetKind.place;
  const PassInfo *pass = PassInfo::lookup(setHardwarePassName);
  if (!pass)
    return place.reportError("a target needs the pass '" +
                             Twine(setHardwarePassName) +
                             "', which no plugin has (see --list-plugins)");
  DialectRegistry registry;
  target->backend->getDependentDialects(registry);
  context.appendDialectRegistry(registry);

  Builder builder(&context);
  NamedAttrList facts;
  target->backend->describeHardware(builder, facts);
  return PassCall{
      pass, "facts=" + formatDictionary(facts.getDictionary(&context)), place};
}
