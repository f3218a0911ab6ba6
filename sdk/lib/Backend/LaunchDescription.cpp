// The JSON file that goes beside a device binary.

#include "LaunchesImpl.h"
#include "WeightsImpl.h"
#include "graft/Backend/Backend.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/InterleavedRange.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace graft;
namespace json = llvm::json;

constexpr int formatVersion = 1;
/// A reader of version 1 would take a constant without `base64` for empty.
constexpr int versionWithWeights = 2;

constexpr std::pair<Operand::Kind, StringLiteral> lists[] = {
    {Operand::Kind::Argument, "arguments"},
    {Operand::Kind::Result, "results"},
    {Operand::Kind::Temporary, "temporaries"},
    {Operand::Kind::Constant, "constants"},
    {Operand::Kind::State, "state"}};

/// Keeps a short list on one line.
template <typename Range>
static void writeList(json::OStream &out, StringRef key, const Range &values) {
  out.attributeBegin(key);
  out.rawValue([&](raw_ostream &os) { os << llvm::interleaved_array(values); });
  out.attributeEnd();
}

static json::Value describe(const HostFunctionImpl &function, SizeId size) {
  size = function.resultExtents.lookup_or(size, size);
  if (std::optional<int64_t> value = function.sizes->getValue(size))
    return *value;
  return function.sizes->print(size);
}

static void writeSizes(json::OStream &out, StringRef key,
                       const HostFunctionImpl &function,
                       ArrayRef<SizeId> sizes) {
  writeList(out, key, llvm::map_to_vector(sizes, [&](SizeId size) {
              return describe(function, size);
            }));
}

static void writeType(json::OStream &out, const HostFunctionImpl &function,
                      const OperandImpl &operand) {
  out.attribute("element_type",
                debugString(getElementTypeOrSelf(operand.type)));
  if (isa<MemRefType>(operand.type))
    writeSizes(out, "shape", function, operand.shape);
  else
    out.attribute("shape", nullptr);
}

static void writeKeys(json::OStream &out, const Keys &keys) {
  for (const auto &[key, value] : keys)
    out.attribute(key, value);
}

static void writeContents(json::OStream &out, Operand constant,
                          const Weights &weights, bool hasWeightsFile) {
  std::optional<size_t> position = weights.find(constant.getAttribute());
  if (position && hasWeightsFile)
    return out.attribute("tensor", weights.getImpl().tensors[*position].name);
  std::string expanded = position ? "" : expandConstant(constant);
  StringRef bytes =
      position ? weights.getImpl().tensors[*position].bytes : expanded;
  out.attributeBegin("base64");
  out.rawValue([&](raw_ostream &os) {
    os << '"';
    forEachPiece(bytes,
                 [&](StringRef piece) { os << llvm::encodeBase64(piece); });
    os << '"';
  });
  out.attributeEnd();
}

static void writeFunction(json::OStream &out, HostFunctionImpl &function,
                          const Weights &weights, bool hasWeightsFile) {
  out.attribute("name", json::fixUTF8(function.name));
  for (auto [kind, key] : lists) {
    if (kind == Operand::Kind::State &&
        !std::ranges::count(function.operands, kind, &OperandImpl::kind))
      continue;
    out.attributeArray(key, [&] {
      for (OperandImpl &operand : function.operands) {
        if (operand.kind != kind)
          continue;
        out.object([&] {
          if (operand.globalName)
            out.attribute("name", json::fixUTF8(operand.globalName.getValue()));
          writeType(out, function, operand);
          if (operand.kind == Operand::Kind::Temporary)
            out.attribute("storage", operand.place);
          if (operand.data)
            writeContents(out, Operand(&operand), weights, hasWeightsFile);
        });
      }
    });
  }
  out.attributeArray("requirements", [&] {
    for (const RequirementImpl &requirement : function.requirements)
      out.object([&] {
        out.attribute("condition", requirement.condition.print());
        out.attribute("message", json::fixUTF8(requirement.message));
      });
  });
}

static void writeKernel(json::OStream &out, const HostFunctionImpl &function,
                        const LaunchImpl &launch) {
  out.attribute("name", launch.name);
  out.attribute("function", json::fixUTF8(function.name));
  writeSizes(out, "grid", function, launch.grid);
  writeList(out, "block", launch.block);
  out.attribute("shared_bytes",
                launch.staticSharedBytes + launch.dynamicSharedBytes);
  out.attribute("dynamic_shared_bytes", launch.dynamicSharedBytes);
  writeKeys(out, launch.keys);
  out.attributeArray("arguments", [&] {
    for (const OperandImpl &operand : launch.arguments)
      out.object([&] {
        out.attribute("kind", getKindName(operand.kind));
        if (operand.kind == Operand::Kind::Computed)
          out.attribute("value", describe(function, operand.size));
        else
          out.attribute("index", operand.index);
        writeType(out, function, operand);
        writeKeys(out, operand.keys);
      });
  });
}

static void writeProgram(const HostProgram &program, StringRef targetKind,
                         StringRef chip, const Weights &weights,
                         StringRef weightsFile, raw_ostream &os) {
  std::vector<HostFunctionImpl> &functions = program.getImpl().functions;
  bool hasWeightsFile = !weightsFile.empty() && weights.size() != 0;
  json::OStream out(os, /*IndentSize=*/2);
  out.object([&] {
    out.attribute("version",
                  hasWeightsFile ? versionWithWeights : formatVersion);
    if (hasWeightsFile)
      out.attribute("weights", json::fixUTF8(weightsFile));
    out.attributeObject("target", [&] {
      out.attribute("kind", targetKind);
      out.attribute("chip", chip);
      writeKeys(out, program.getImpl().keys);
    });
    out.attributeArray("functions", [&] {
      for (HostFunctionImpl &function : functions)
        out.object(
            [&] { writeFunction(out, function, weights, hasWeightsFile); });
    });
    out.attributeArray("kernels", [&] {
      for (const HostFunctionImpl &function : functions)
        for (const LaunchImpl &launch : function.launches)
          out.object([&] { writeKernel(out, function, launch); });
    });
  });
  os << "\n";
}

std::string graft::describeLaunches(const HostProgram &program,
                                    StringRef targetKind, StringRef chip) {
  std::string text;
  llvm::raw_string_ostream os(text);
  writeProgram(program, targetKind, chip, Weights::collect(program), "", os);
  return text;
}

LogicalResult graft::writeLaunches(const HostProgram &program,
                                   StringRef targetKind, StringRef chip,
                                   Artifacts &artifacts) {
  Weights weights = Weights::collect(program);
  if (failed(weights.writeBeside(artifacts)))
    return failure();
  return artifacts.writeLaunchDescription([&](raw_ostream &os) {
    writeProgram(program, targetKind, chip, weights, artifacts.getWeightsFile(),
                 os);
  });
}
