// The defaults of the interfaces that back ends and importers implement.

#include "graft/Backend/Device.h"
#include "graft/Importer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace graft;

TargetOptions::~TargetOptions() = default;
Artifacts::~Artifacts() = default;
Backend::~Backend() = default;
Execution::~Execution() = default;
Device::~Device() = default;
Importer::~Importer() = default;

StringRef TargetOptions::getTriple() const { return ""; }
StringRef TargetOptions::getFeatures() const { return ""; }
std::vector<std::string> TargetOptions::getLinkedFiles() const { return {}; }
LogicalResult TargetOptions::reportErrorAt(StringRef,
                                           const Twine &message) const {
  return reportError(message);
}

static std::string toString(Writer write) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  write(os);
  return bytes;
}

LogicalResult Artifacts::writeCode(Writer write) {
  setCode(toString(write));
  return success();
}

LogicalResult Artifacts::writeLaunchDescription(Writer write) {
  setLaunchDescription(toString(write));
  return success();
}

StringRef Artifacts::getWeightsFile() const { return ""; }
LogicalResult Artifacts::writeWeights(Writer) { return success(); }

void Backend::getDependentDialects(DialectRegistry &) const {}
void Backend::describeHardware(Builder &, NamedAttrList &) const {}
LogicalResult Backend::prepare(StringRef) { return success(); }

std::vector<KernelTime> Execution::getProfile() const { return {}; }
bool Device::canProfile() const { return false; }

FailureOr<std::string> Device::getHardwareName() const {
  return (llvm::sys::getHostCPUName() + ", " +
          Twine(llvm::hardware_concurrency().compute_thread_count()) +
          " threads")
      .str();
}

LogicalResult graft::checkChips(const TargetOptions &options,
                                ArrayRef<StringRef> chips,
                                ArrayRef<StringRef> known) {
  if (options.getChip().empty())
    return options.reportError("the target '" + options.getKind() +
                               "' needs a 'chip'");
  for (StringRef chip : chips)
    if (!llvm::is_contained(known, chip))
      return options.reportError("unknown chip '" + chip +
                                 "'; expected one of " +
                                 llvm::join(known, ", "));
  return success();
}
