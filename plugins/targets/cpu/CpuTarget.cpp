#include "CpuTarget.h"

#include "graft/Backend/Machine.h"

using namespace mlir;
using namespace graft;
using llvm::Triple;
using Machine = std::unique_ptr<llvm::TargetMachine>;

StringRef graft::getCpu(const TargetOptions &options) {
  return options.getChip().empty() ? "native" : options.getChip();
}

static FailureOr<Triple> getConfigTriple(const TargetOptions &options) {
  llvm::Expected<Triple> triple = parseTriple(options.getTriple());
  if (!triple)
    return options.reportErrorAt(options.getTriple(),
                                 toString(triple.takeError()));
  return *triple;
}

static FailureOr<Machine> createMachineFor(const Triple &triple,
                                           const TargetOptions &options) {
  llvm::Expected<Machine> machine =
      createMachine(triple, getCpu(options), options.getFeatures());
  if (machine)
    return std::move(*machine);
  bool isCpuKnown = llvm::is_contained(getCpus(triple), getCpu(options));
  return options.reportErrorAt(isCpuKnown ? options.getFeatures() : "",
                               toString(machine.takeError()));
}

FailureOr<Machine> graft::createLikelyMachine(const TargetOptions &options) {
  FailureOr<Triple> triple = getConfigTriple(options);
  if (failed(triple))
    return failure();
  if (options.getTriple().empty()) {
    SmallVector<StringRef> candidates = {""};
    llvm::append_range(candidates, portableTriples);
    for (StringRef text : candidates)
      if (std::optional<Triple> other =
              llvm::expectedToOptional(parseTriple(text)))
        if (std::optional<Machine> machine = llvm::expectedToOptional(
                createMachine(*other, getCpu(options), options.getFeatures())))
          return std::move(*machine);
  }
  return createMachineFor(*triple, options);
}

/// A part that either leaves open agrees with anything, as does the vendor.
static bool agree(const Triple &a, const Triple &b) {
  return a.getArch() == b.getArch() &&
         (!a.hasEnvironment() || !b.hasEnvironment() ||
          a.getEnvironment() == b.getEnvironment());
}

static FailureOr<Triple> chooseTriple(const TargetOptions &options,
                                      ModuleOp module) {
  FailureOr<Triple> triple = getConfigTriple(options);
  auto named = module->getAttrOfType<StringAttr>(tripleAttrName);
  if (failed(triple) || !named || named.empty())
    return triple;
  llvm::Expected<Triple> own = parseTriple(named);
  if (!own)
    return emitError(module.getLoc(), "in the module's ")
           << tripleAttrName << ": " << toString(own.takeError());
  if (options.getTriple().empty())
    return *own;
  if (agree(*own, *triple))
    return triple;
  return emitError(module.getLoc(), "the module is for '")
         << named.getValue() << "', but the config's triple is '"
         << options.getTriple() << "'; drop that, or the module's "
         << tripleAttrName;
}

FailureOr<CpuTarget> CpuTarget::create(const TargetOptions &options,
                                       ModuleOp module) {
  FailureOr<Triple> triple = chooseTriple(options, module);
  if (failed(triple))
    return failure();
  FailureOr<Machine> machine = createMachineFor(*triple, options);
  if (failed(machine))
    return failure();
  FailureOr<LinkedFiles> linked = LinkedFiles::read(options, *triple);
  if (failed(linked))
    return failure();
  return CpuTarget{std::move(*machine), std::move(*linked)};
}
