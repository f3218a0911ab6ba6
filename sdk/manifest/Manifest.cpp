#include "Manifest.h"

#include "graft/Version.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace graft {

static bool fromJSON(const json::Value &value, Manifest::Entry &entry,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("name", entry.name) &&
         object.map("summary", entry.summary);
}

static bool fromJSON(const json::Value &value, Manifest::Pass &pass,
                     json::Path path) {
  return fromJSON(value, static_cast<Manifest::Entry &>(pass), path) &&
         json::ObjectMapper(value, path)
             .map("pipeline_options", pass.pipelineOptions);
}

static bool fromJSON(const json::Value &value, Manifest::Output &output,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("name", output.name) &&
         object.map("text", output.isText) &&
         object.map("header", output.hasHeader) &&
         object.map("launch_description", output.hasLaunchDescription);
}

static bool fromJSON(const json::Value &value, Manifest::Target &target,
                     json::Path path) {
  return fromJSON(value, static_cast<Manifest::Entry &>(target), path) &&
         json::ObjectMapper(value, path).map("outputs", target.outputs);
}

static bool fromJSON(const json::Value &value, Manifest::Device &device,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return fromJSON(value, static_cast<Manifest::Entry &>(device), path) &&
         object.map("target", device.target) &&
         object.map("two_orders", device.hasTwoOrders) &&
         object.map("reference_config", device.referenceConfig) &&
         object.map("reference_dialect", device.referenceDialect);
}

static bool fromJSON(const json::Value &value, Manifest &manifest,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("name", manifest.name) &&
         object.map("version", manifest.version) &&
         object.map("sdk_abi", manifest.sdkAbi) &&
         object.map("mlir", manifest.mlir) &&
         object.map("compiler", manifest.compiler) &&
         object.map("ops", manifest.ops) &&
         object.mapOptional("passes", manifest.passes) &&
         object.mapOptional("targets", manifest.targets) &&
         object.mapOptional("devices", manifest.devices) &&
         object.mapOptional("importers", manifest.importers) &&
         object.mapOptional("loads", manifest.loads) &&
         object.mapOptional("part_of", manifest.partOf) &&
         object.mapOptional("on_demand", manifest.isOnDemand) &&
         object.mapOptional("keep_meaning", manifest.keepMeaning);
}

/// The number that `version` starts with, or 0.
static unsigned getMajor(StringRef version) {
  unsigned major = 0;
  version.consumeInteger(10, major);
  return major;
}

Expected<Manifest> Manifest::parse(StringRef text) {
  Expected<Manifest> manifest = json::parse<Manifest>(text, "manifest");
  if (!manifest)
    return createStringError(
        "expected a valid manifest, found a damaged one: " +
        toString(manifest.takeError()));
  return manifest;
}

Error Manifest::checkCompatible() const {
  if (getMajor(mlir) != LLVM_VERSION_MAJOR)
    return createStringError("expected a plugin built for MLIR " +
                             Twine(LLVM_VERSION_MAJOR) + ", found one for " +
                             mlir + "; rebuild it");
  if (sdkAbi > graft::sdkAbi)
    return createStringError("expected SDK ABI " + Twine(graft::sdkAbi) +
                             " or older, found " + Twine(sdkAbi) +
                             "; upgrade Graft, or rebuild the plugin");
  return Error::success();
}

Error Manifest::checkDistinctFrom(const Manifest &other,
                                  StringRef otherPath) const {
  if (name == other.name)
    return createStringError("expected one plugin named '" + name +
                             "', found another in '" + otherPath + "'");
  std::string clash;
  auto compare = [&](StringRef kind, const auto &own, const auto &others) {
    if (own.empty())
      return;
    DenseSet<StringRef> taken(others.size());
    for (const Entry &entry : others)
      taken.insert(entry.name);
    for (const Entry &entry : own)
      if (clash.empty() && taken.contains(entry.name))
        clash = ("expected new " + kind + " names, found '" + entry.name).str();
  };
  if (partOf != other.name)
    compare("op", ops, other.ops);
  compare("pass", passes, other.passes);
  compare("target", targets, other.targets);
  compare("device", devices, other.devices);
  compare("importer", importers, other.importers);
  if (clash.empty())
    return Error::success();
  return createStringError(clash + "', which '" + otherPath +
                           "' already defines");
}

bool isForeignMLIRLibrary(StringRef fileName) {
  bool isVersioned = fileName.consume_front("libMLIR.so.") ||
                     fileName.consume_front("libLLVM.so.") ||
                     fileName.consume_front("libLLVM-");
  return isVersioned && getMajor(fileName) != LLVM_VERSION_MAJOR;
}

} // namespace graft
