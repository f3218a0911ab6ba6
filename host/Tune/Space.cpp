#include "Tune/Space.h"

#include "Config/Reader.h"
#include "Support/Isolation.h"
#include "Tune/KnobReads.h"

using namespace mlir;
using namespace graft;

Space::Space(const Config &config, const Knobs &knobs,
             ArrayRef<StringRef> fixed)
    : all(config.params.begin(), config.params.end()) {
  for (const auto &[name, knob] : knobs.params) {
    Param &param = all.try_emplace(name, knob).first->second;
    if (param.options.empty() && param.value.index() == knob.value.index())
      param.options = knob.options;
  }
  for (auto [name, param] : all) {
    std::erase(param.options, param.value);
    if (!param.options.empty() && !llvm::is_contained(fixed, name))
      searched.emplace(name, std::move(param));
  }
}

namespace {

/// What the probes have found of one param.
struct Reads : KnobReads {
  /// A schedule with a knob of its name has run.
  bool isSeen = false;
  /// A `${name}` stands for it.
  bool isFilledIn = false;
  bool isReadByTarget = false;
};

/// Compiles candidates, each in a process of its own.
class Prober {
public:
  Prober(const Space &space, const Recipe &recipe, const Payload &payload,
         double timeout)
      : space(space), recipe(recipe), payload(payload), timeout(timeout),
        memory(allocateShared(space.all.size() * sizeof(Reads))) {
    auto *next = static_cast<Reads *>(memory.get());
    for (const std::string &name : llvm::make_first_range(space.all))
      reads[name] = new (next++) Reads();
  }

  LogicalResult readReferences();
  /// With a `device`, also loads the code there.
  LogicalResult probe(const Candidate &candidate,
                      const OpenDevice *device = nullptr);

  /// The searched params that nothing is known to read.
  std::vector<std::string> getUnread() const;

  llvm::StringMap<Reads *> reads;

private:
  LogicalResult compile(const Candidate &candidate, const OpenDevice *device);
  /// Whether `test` holds for a param, or for a switch that it implies.
  bool holds(StringRef name, function_ref<bool(StringRef)> test) const {
    return test(name) || llvm::any_of(space.all, [&](const auto &other) {
             return llvm::is_contained(other.second.impliedBy, name) &&
                    test(other.first);
           });
  }

  const Space &space;
  const Recipe &recipe;
  const Payload &payload;
  double timeout;
  std::shared_ptr<void> memory;
};

} // namespace

LogicalResult Prober::readReferences() {
  FailureOr<Config> written = readConfig(recipe.config, recipe.assignments,
                                         /*hasOtherSchedules=*/true);
  if (failed(written))
    return failure();
  for (const Setting *setting : getSettings(*written))
    for (auto &[name, found] : reads)
      found->isFilledIn |=
          StringRef(setting->text).contains(("${" + name + "}").str());
  return success();
}

LogicalResult Prober::compile(const Candidate &candidate,
                              const OpenDevice *device) {
  OwningOpRef<ModuleOp> module = payload.module.get().clone();
  FailureOr<Config> config;
  for (const auto &[name, knob] : findKnobReads(*module->getContext(), [&] {
         config = recipe.lower(*module, payload.function, candidate);
       })) {
    if (Reads *found = reads.lookup(name)) {
      found->isSeen = true;
      found->hasStep |= knob.hasStep;
      found->isRead |= knob.isRead;
      found->steers |= knob.steers;
    }
  }
  if (failed(config))
    return failure();
  ConfigOptions target(*config);
  if (device && failed(device->instance->load(
                    {target, *module, payload.function, payload.operands})))
    return failure();
  for (auto &[name, found] : reads)
    found->isReadByTarget |= ConfigOptions::wasAskedFor(name);
  return success();
}

LogicalResult Prober::probe(const Candidate &candidate,
                            const OpenDevice *device) {
  Ending ending = runIsolated(
      [&] {
        limitTime(timeout);
        return failed(compile(candidate, device));
      },
      /*isQuiet=*/true);
  return failure(ending.status != 0 || ending.signal != 0);
}

std::vector<std::string> Prober::getUnread() const {
  auto names = llvm::make_first_range(space.searched);
  bool isSteered = llvm::any_of(names, [&](StringRef name) {
    return holds(name, [&](StringRef one) { return reads.at(one)->steers; });
  });
  auto isRead = [&](StringRef name) {
    const Reads &found = *reads.at(name);
    return found.isRead || found.isFilledIn || found.isReadByTarget ||
           (found.hasStep && isSteered) ||
           (!found.isSeen && recipe.knobs.params.contains(name));
  };
  std::vector<std::string> unread;
  for (const std::string &name : names)
    if (!holds(name, isRead))
      unread.push_back(name);
  return unread;
}

std::vector<std::string> Space::dropUnread(const Recipe &recipe,
                                           const Payload &payload,
                                           const OpenDevice &device,
                                           double timeout) {
  Prober prober(*this, recipe, payload, timeout);
  bool isKnown =
      succeeded(prober.readReferences()) && succeeded(prober.probe({})) &&
      (prober.getUnread().empty() || succeeded(prober.probe({}, &device)));
  for (const auto &[name, found] : prober.reads)
    if (isKnown ? found->isReadByTarget
                : !found->isFilledIn && !recipe.knobs.params.contains(name))
      readByTarget.emplace(name);
  if (!isKnown)
    return {};

  // One param's value may give another's step its targets, as a tile size gives
  // a loop to unroll. So each option of each param is tried once.
  for (size_t index = 0;; ++index) {
    std::vector<std::string> unread = prober.getUnread();
    Candidate candidate;
    for (const auto &[name, param] : searched)
      if (index < param.options.size() && !llvm::is_contained(unread, name))
        candidate[name] = toText(param.options[index]);
    if (candidate.empty() || llvm::none_of(unread, [&](StringRef name) {
          return prober.reads.at(name)->hasStep;
        })) {
      for (const std::string &name : unread)
        searched.erase(name);
      return unread;
    }
    std::ignore = prober.probe(candidate);
  }
}
