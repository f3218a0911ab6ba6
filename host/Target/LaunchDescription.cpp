// The JSON file that goes beside a device binary.

#include "Target/Launches.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace graft;
namespace json = llvm::json;

constexpr std::array<StringLiteral, 4> kindNames = {"argument", "result",
                                                    "temporary", "constant"};
constexpr std::array<StringLiteral, 4> listNames = {"arguments", "results",
                                                    "temporaries", "constants"};

/// Keeps a short list on one line.
static void writeInts(json::OStream &out, StringRef key,
                      ArrayRef<int64_t> values) {
  out.attributeBegin(key);
  out.rawValue([&](raw_ostream &os) {
    os << "[";
    llvm::interleaveComma(values, os);
    os << "]";
  });
  out.attributeEnd();
}

static void writeType(json::OStream &out, Type type) {
  out.attribute("element_type", debugString(getElementTypeOrSelf(type)));
  if (auto buffer = dyn_cast<MemRefType>(type))
    writeInts(out, "shape", buffer.getShape());
  else
    out.attribute("shape", nullptr);
}

StringRef graft::getKindName(Operand::Kind kind) {
  return kindNames[static_cast<size_t>(kind)];
}

// MLIR stores a splat once, and packs i1.
std::string graft::getBytes(DenseElementsAttr data) {
  std::string bytes;
  if (data.getElementType().isInteger(1)) {
    llvm::append_range(bytes, data.getValues<bool>());
    return bytes;
  }
  for (int64_t i = data.isSplat() ? data.getNumElements() : 1; i > 0; --i)
    llvm::append_range(bytes, data.getRawData());
  return bytes;
}

static void writeFunction(json::OStream &out, const HostFunction &function) {
  out.attribute("name", json::fixUTF8(function.name));
  for (auto [kind, key] : llvm::enumerate(listNames)) {
    out.attributeArray(key, [&] {
      for (const Operand &operand : function.operands) {
        if (static_cast<size_t>(operand.kind) != kind)
          continue;
        out.object([&] {
          writeType(out, operand.type);
          if (operand.data)
            out.attribute("base64", llvm::encodeBase64(getBytes(operand.data)));
        });
      }
    });
  }
}

static void writeKernel(json::OStream &out, const HostFunction &function,
                        const Launch &launch) {
  out.attribute("name", launch.name);
  out.attribute("function", json::fixUTF8(function.name));
  writeInts(out, "grid", launch.grid);
  writeInts(out, "block", launch.block);
  out.attribute("shared_bytes",
                launch.staticSharedBytes + launch.dynamicSharedBytes);
  out.attribute("dynamic_shared_bytes", launch.dynamicSharedBytes);
  out.attributeArray("arguments", [&] {
    for (const Operand &operand : launch.arguments)
      out.object([&] {
        out.attribute("kind", getKindName(operand.kind));
        out.attribute("index", operand.index);
        writeType(out, operand.type);
      });
  });
}

std::string graft::describeLaunches(ArrayRef<HostFunction> functions,
                                    StringRef targetKind, StringRef chip) {
  std::string text;
  llvm::raw_string_ostream os(text);
  json::OStream out(os, /*IndentSize=*/2);
  out.object([&] {
    out.attribute("version", launchFormatVersion);
    out.attributeObject("target", [&] {
      out.attribute("kind", targetKind);
      out.attribute("chip", chip);
    });
    out.attributeArray("functions", [&] {
      for (const HostFunction &function : functions)
        out.object([&] { writeFunction(out, function); });
    });
    out.attributeArray("kernels", [&] {
      for (const HostFunction &function : functions)
        for (const Launch &launch : function.launches)
          out.object([&] { writeKernel(out, function, launch); });
    });
  });
  return text + "\n";
}
