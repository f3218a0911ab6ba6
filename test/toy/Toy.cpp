// A stranger's plugin with a target, devices and an importer, and no ops.

#include "Toy.h.inc"
#include "graft/Backend/Device.h"
#include "graft/Importer.h"
#include "graft/Inputs.h"

#include "mlir/IR/Builders.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace graft;

namespace {

class ToyBackend : public Backend {
public:
  explicit ToyBackend(const TargetOptions &options) : options(options) {}

  void describeHardware(Builder &builder, NamedAttrList &facts) const override {
    if (std::optional<std::string> sheet = options.getParam("data_sheet"))
      recordInput(*sheet);
    facts.set("maker",
              builder.getStringAttr(options.getParam("maker").value_or("")));
  }

  LogicalResult compile(ModuleOp module, StringRef,
                        Artifacts &artifacts) const override {
    std::string names;
    module.walk([&](Operation *op) {
      names += op->getName().getStringRef().str() + "\n";
    });
    for (const std::string &path : options.getLinkedFiles())
      names += path + "\n";
    artifacts.setCode(names);
    artifacts.setHeader("// For " + options.getChip().str() + "\n");
    return success();
  }

private:
  const TargetOptions &options;
};

class Doubling : public Execution {
public:
  explicit Doubling(ArrayRef<Array> operands) : operands(operands) {}

  FailureOr<double> run() override {
    const auto *from =
        reinterpret_cast<const float *>(operands.front().getBytes().data());
    auto *to = reinterpret_cast<float *>(operands.back().getBytes().data());
    for (int64_t i : llvm::seq(operands.back().getNumElements()))
      to[i] = 2 * from[i];
    return 1e-6;
  }
  LogicalResult fetch() override { return success(); }

private:
  ArrayRef<Array> operands;
};

struct Doubler : Device {
  Loaded load(const Call &call) const override {
    return {std::make_unique<Doubling>(call.operands)};
  }
};

struct ScaleImporter : Importer {
  OwningOpRef<ModuleOp> read(llvm::MemoryBufferRef file,
                             MLIRContext &context) const override {
    StringRef path = file.getBufferIdentifier();
    int factor = 0;
    if (file.getBuffer().trim().getAsInteger(10, factor)) {
      emitError(FileLineColLoc::get(&context, path, 1, 1), "expected a number");
      return nullptr;
    }
    std::string text = llvm::formatv(R"(
      func.func @forward(%x: tensor<4xf32>) -> tensor<4xf32> {{
        %factor = arith.constant dense<{0}.0> : tensor<4xf32>
        %y = arith.mulf %x, %factor : tensor<4xf32>
        return %y : tensor<4xf32>
      })",
                                     factor);
    return parseSourceString<ModuleOp>(text, &context, path);
  }
};

} // namespace

FailureOr<std::unique_ptr<Backend>>
toy::createBackend(const TargetOptions &options) {
  if (failed(checkChips(options, options.getChip(), {"small", "large"})))
    return failure();
  return {std::make_unique<ToyBackend>(options)};
}

std::unique_ptr<Device> toy::createDoubler() {
  return std::make_unique<Doubler>();
}

std::unique_ptr<Importer> toy::createImporter() {
  return std::make_unique<ScaleImporter>();
}
