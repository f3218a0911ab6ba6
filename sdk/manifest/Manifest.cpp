#include "Manifest.h"

#include "graft/Version.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace graft {

static bool fromJSON(const json::Value &value, Manifest::Op &op,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("name", op.name) &&
         object.map("summary", op.summary);
}

static bool fromJSON(const json::Value &value, Manifest &manifest,
                     json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("name", manifest.name) &&
         object.map("version", manifest.version) &&
         object.map("sdk_abi", manifest.sdkAbi) &&
         object.map("mlir", manifest.mlir) &&
         object.map("compiler", manifest.compiler) &&
         object.map("ops", manifest.ops);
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
  StringSet<> taken;
  for (const Op &op : other.ops)
    taken.insert(op.name);
  for (const Op &op : ops)
    if (taken.contains(op.name))
      return createStringError("expected new op names, found '" + op.name +
                               "', which '" + otherPath + "' already defines");
  return Error::success();
}

bool isForeignMLIRLibrary(StringRef fileName) {
  bool isVersioned = fileName.consume_front("libMLIR.so.") ||
                     fileName.consume_front("libLLVM.so.") ||
                     fileName.consume_front("libLLVM-");
  return isVersioned && getMajor(fileName) != LLVM_VERSION_MAJOR;
}

} // namespace graft
