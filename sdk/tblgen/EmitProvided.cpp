// What is generated from a .td file of targets, devices and importers.

#include "Description.h"

#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/Record.h"

using namespace llvm;
using namespace graft::tblgen;

static json::Object describeTarget(const Record *target) {
  json::Array outputs;
  for (const Record *output : target->getValueAsListOfDefs("outputs")) {
    if (getText(output, "name") == "mlir")
      PrintFatalError(target, "expected no output 'mlir', which is the host's");
    outputs.push_back(json::Object{
        {"name", getText(output, "name")},
        {"text", output->getValueAsBit("isText")},
        {"header", output->getValueAsBit("hasHeader")},
        {"launch_description", output->getValueAsBit("hasLaunchDescription")}});
  }
  return json::Object{{"outputs", std::move(outputs)}};
}

static json::Object describeDevice(const Record *device) {
  return json::Object{
      {"target", getText(device, "target")},
      {"two_orders", device->getValueAsBit("hasTwoOrders")},
      {"reference_config", getText(device, "referenceConfig")},
      {"reference_dialect", getText(device, "referenceDialect")}};
}

FileDescription graft::tblgen::describeProvided(const RecordKeeper &records) {
  FileDescription file;
  auto addAll = [&](StringRef base, const char *kind, auto describe) {
    std::vector<const Record *> all =
        records.getAllDerivedDefinitionsIfDefined(base);
    llvm::sort(all, LessRecordByID());
    for (const Record *record : all) {
      StringRef name = getText(record, "name");
      if (name.empty() || name.contains('.'))
        PrintFatalError(record, "expected a name without a dot");
      file.definitions.push_back(
          {kind, name.str(), getText(record, "summary").str(), describe(record),
           "", getText(record, "factory").str()});
    }
  };
  addAll("Graft_Target", "target", describeTarget);
  addAll("Graft_Device", "device", describeDevice);
  addAll("Graft_Importer", "importer",
         [](const Record *) { return json::Object(); });
  return file;
}

void graft::tblgen::emitFactories(ArrayRef<Definition> definitions,
                                  raw_ostream &os) {
  os << R"(// Generated: the factories of targets, devices and importers.
#include "llvm/Support/LogicalResult.h"
#include <memory>
namespace graft { class Backend; class Device; class Importer; class TargetOptions; }
)";
  for (const Definition &one : definitions) {
    if (one.kind == "target")
      declare("::llvm::FailureOr<::std::unique_ptr<::graft::Backend>>",
              one.factory, "const ::graft::TargetOptions &options", os);
    else
      declare(one.kind == "device" ? "::std::unique_ptr<::graft::Device>"
                                   : "::std::unique_ptr<::graft::Importer>",
              one.factory, "", os);
  }
}
