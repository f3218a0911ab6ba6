// The JSON file that goes beside a device binary.

#include "graft/Backend/TargetKeys.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/InterleavedRange.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace graft;
namespace json = llvm::json;

constexpr std::array<StringLiteral, 5> kindNames = {
    "argument", "result", "temporary", "constant", "computed"};
constexpr std::array<StringLiteral, 4> listNames = {"arguments", "results",
                                                    "temporaries", "constants"};

/// Keeps a short list on one line.
template <typename Range>
static void writeList(json::OStream &out, StringRef key, const Range &values) {
  out.attributeBegin(key);
  out.rawValue([&](raw_ostream &os) { os << llvm::interleaved_array(values); });
  out.attributeEnd();
}

static json::Value describe(const HostFunction &function, Size size) {
  size = function.resultExtents.lookup_or(size, size);
  if (std::optional<int64_t> value = function.sizes.getValue(size))
    return *value;
  return function.sizes.print(size);
}

static void writeSizes(json::OStream &out, StringRef key,
                       const HostFunction &function, ArrayRef<Size> sizes) {
  writeList(out, key, llvm::map_to_vector(sizes, [&](Size size) {
              return describe(function, size);
            }));
}

static void writeType(json::OStream &out, const HostFunction &function,
                      const Operand &operand) {
  out.attribute("element_type",
                debugString(getElementTypeOrSelf(operand.type)));
  if (isa<MemRefType>(operand.type))
    writeSizes(out, "shape", function, operand.shape);
  else
    out.attribute("shape", nullptr);
}

StringRef graft::getKindName(Operand::Kind kind) {
  return kindNames[static_cast<size_t>(kind)];
}

static void writeFunction(json::OStream &out, const HostFunction &function) {
  out.attribute("name", json::fixUTF8(function.name));
  for (auto [kind, key] : llvm::enumerate(listNames)) {
    out.attributeArray(key, [&] {
      for (const Operand &operand : function.operands) {
        if (static_cast<size_t>(operand.kind) != kind)
          continue;
        out.object([&] {
          writeType(out, function, operand);
          if (operand.kind == Operand::Kind::Temporary)
            out.attribute("storage", operand.place);
          if (operand.data)
            out.attribute("base64", llvm::encodeBase64(
                                        ConstantBytes(operand.data).expand()));
        });
      }
    });
  }
  out.attributeArray("requirements", [&] {
    for (const Requirement &requirement : function.requirements)
      out.object([&] {
        out.attribute("condition", function.sizes.print(requirement.condition));
        out.attribute("message", json::fixUTF8(requirement.message));
      });
  });
}

static void writeKernel(json::OStream &out, const HostFunction &function,
                        const Launch &launch, const TargetKeys &keys) {
  out.attribute("name", launch.name);
  out.attribute("function", json::fixUTF8(function.name));
  writeSizes(out, "grid", function, launch.grid);
  writeList(out, "block", launch.block);
  out.attribute("shared_bytes",
                launch.staticSharedBytes + launch.dynamicSharedBytes);
  out.attribute("dynamic_shared_bytes", launch.dynamicSharedBytes);
  keys.writeKernel(out, launch);
  out.attributeArray("arguments", [&] {
    for (const Operand &operand : launch.arguments)
      out.object([&] {
        out.attribute("kind", getKindName(operand.kind));
        if (operand.kind == Operand::Kind::Computed)
          out.attribute("value", describe(function, operand.size));
        else
          out.attribute("index", operand.index);
        writeType(out, function, operand);
        keys.writeArgument(out, launch, &operand - launch.arguments.data());
      });
  });
}

std::string graft::describeLaunches(ArrayRef<HostFunction> functions,
                                    StringRef targetKind, StringRef chip) {
  return describeLaunches(functions, targetKind, chip, TargetKeys());
}

std::string graft::describeLaunches(ArrayRef<HostFunction> functions,
                                    StringRef targetKind, StringRef chip,
                                    const TargetKeys &keys) {
  std::string text;
  llvm::raw_string_ostream os(text);
  json::OStream out(os, /*IndentSize=*/2);
  out.object([&] {
    out.attribute("version", launchFormatVersion);
    out.attributeObject("target", [&] {
      out.attribute("kind", targetKind);
      out.attribute("chip", chip);
      keys.writeTarget(out);
    });
    out.attributeArray("functions", [&] {
      for (const HostFunction &function : functions)
        out.object([&] { writeFunction(out, function); });
    });
    out.attributeArray("kernels", [&] {
      for (const HostFunction &function : functions)
        for (const Launch &launch : function.launches)
          out.object([&] { writeKernel(out, function, launch, keys); });
    });
  });
  return text + "\n";
}
