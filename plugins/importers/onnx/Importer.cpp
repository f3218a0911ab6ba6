// From an ONNX file to the function `forward`.

#include "graft/Importer.h"

#include "Limits.h"
#include "Model/Graph.h"
#include "Model/Node.h"
#include "Tensors/Builder.h"
#include "graft/Report.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "Onnx.h.inc"

using namespace mlir;

namespace graft::onnx {

/// `x` with elements of `type`, which differs in its signedness at most. Only
/// the signature has unsigned types, since `arith` takes none.
static Value withElementType(Builder &builder, Value x, Type type) {
  auto given = cast<RankedTensorType>(x.getType());
  if (given.getElementType() == type)
    return x;
  ImplicitLocOpBuilder &ops = builder.ops;
  Value init = tensor::EmptyOp::create(
      ops, tensor::getMixedSizes(ops, ops.getLoc(), x), type);
  return linalg::MapOp::create(
             ops, x, init,
             [&](OpBuilder &at, Location loc, ValueRange elements) {
               linalg::YieldOp::create(at, loc,
                                       UnrealizedConversionCastOp::create(
                                           at, loc, type, elements.front())
                                           .getResults());
             })
      ->getResult(0);
}

/// Null, after an error, if a caller cannot pass it.
static Type getPassedType(Builder &builder, DataType type) {
  DataType storage = describe(type).storage;
  if (!require(builder, isNumeric(type) && (storage == type || !isFloat(type)),
               "a tensor of type " + getName(type) + " cannot be passed"))
    return nullptr;
  return isUnsigned(type)
             ? builder.ops.getIntegerType(describe(storage).bits, false)
             : toMlirType(type, builder.getContext());
}

/// `extents` has those that earlier inputs have named.
static Tensor addArgument(Builder &builder, Block &entry,
                          const proto::ValueInfoProto &input,
                          llvm::StringMap<Extent> &extents) {
  const proto::TypeProto::Tensor &declared = input.type().tensor_type();
  DataType type = toDataType(declared.elem_type());
  require(builder, input.type().has_tensor_type(), "expected a tensor");
  require(builder, declared.has_shape(), "its rank must be declared");
  Type passed = getPassedType(builder, type);
  SmallVector<int64_t> dims;
  Shape shape;
  for (const proto::TensorShapeProto::Dimension &dim : declared.shape().dim()) {
    bool isFixed = dim.has_dim_value() && dim.dim_value() >= 0;
    dims.push_back(isFixed ? dim.dim_value() : ShapedType::kDynamic);
    shape.push_back(isFixed ? dim.dim_value() : 1);
  }
  if (!builder.getType(type, shape))
    return {};

  Value value = entry.addArgument(RankedTensorType::get(dims, passed),
                                  builder.ops.getLoc());
  for (auto [i, dim] : llvm::enumerate(declared.shape().dim())) {
    if (ShapedType::isStatic(dims[i]))
      continue;
    // Some exporters write these for an extent that has no name.
    StringRef name = dim.dim_param();
    if (name.empty() || name == "None" || name == "-1")
      name = "?";
    shape[i] = builder.symbols.addLeaf(
        tensor::DimOp::create(builder.ops, value, i), /*isNonNegative=*/true,
        StringRef(quote(name)).drop_front().drop_back());
    if (name == "?")
      continue;
    Extent first = extents.try_emplace(name, shape[i]).first->second;
    require(builder, isEqual(std::exchange(shape[i], first), first),
            "expected the extents named " + quote(name) + " to be equal");
  }
  return builder.wrap(
      withElementType(builder, value, toMlirType(type, builder.getContext())),
      type, shape);
}

static Value getResult(Builder &builder, const proto::ValueInfoProto &output,
                       Tensor x) {
  const proto::TypeProto::Tensor &declared = output.type().tensor_type();
  if (!builder.accepts(x))
    return nullptr;
  DataType type = toDataType(declared.elem_type());
  require(builder, declared.elem_type() == 0 || type == x.getType(),
          "it is declared as " + getName(type) + ", and computed as " +
              getName(x.getType()));
  // An empty shape is also what some exporters write for an unknown one.
  const auto &dims = declared.shape().dim();
  require(builder, dims.empty() || dims.size() == x.getRank(),
          "it is declared with rank " + Twine(dims.size()) +
              ", and computed as " + toString(x.getShape()));
  for (auto [dim, extent] : llvm::zip(dims, x.getShape()))
    require(builder,
            dim.dim_value() <= 0 || !extent.isStatic() ||
                extent == dim.dim_value(),
            "it is declared with an extent of " + Twine(dim.dim_value()) +
                ", and computed as " + toString(x.getShape()));
  Type passed = getPassedType(builder, x.getType());
  return passed ? withElementType(builder, x.getValue(), passed) : nullptr;
}

static LogicalResult
convert(const std::shared_ptr<const proto::ModelProto> &model, StringRef path,
        func::FuncOp function) {
  Functions functions(*model);
  if (failed(checkOperators(*model, functions, path)))
    return failure();
  const proto::GraphProto &graph = model->graph();
  Block &entry = *function.addEntryBlock();
  Builder builder(entry, function.getLoc(), path.str());
  Frame frame{getOpset(model->opset_import()), "", {}};
  Constants constants(builder, model, path);
  GraphConverter converter(builder, constants, functions, path);
  auto nameAs = [&](StringRef name) {
    return builder.ops.getDictionaryAttr(
        {{"onnx.name", builder.ops.getStringAttr(name)}});
  };

  Tensors arguments;
  llvm::StringMap<Extent> extents;
  SmallVector<DictionaryAttr> argumentNames, resultNames;
  for (const proto::ValueInfoProto *input : getFreeInputs(graph)) {
    converter.setSubject("input", input->name());
    arguments.push_back(addArgument(builder, entry, *input, extents));
    argumentNames.push_back(nameAs(input->name()));
  }
  converter.setSubject("graph", graph.name());
  Tensors outputs = converter.convert(graph, {frame, nullptr, {}}, arguments);
  SmallVector<Value> results;
  for (auto [output, x] : llvm::zip(graph.output(), outputs)) {
    converter.setSubject("output", output.name());
    results.push_back(getResult(builder, output, x));
    resultNames.push_back(nameAs(output.name()));
  }
  if (builder.hasFailed)
    return failure();
  func::ReturnOp::create(builder.ops, results);
  function.setType(builder.ops.getFunctionType(entry.getArgumentTypes(),
                                               ValueRange(results).getTypes()));
  function.setAllArgAttrs(argumentNames);
  function.setAllResultAttrs(resultNames);
  builder.finish();
  return success();
}

static LogicalResult parse(llvm::MemoryBufferRef file,
                           proto::ModelProto &model) {
  StringRef path = file.getBufferIdentifier(), bytes = file.getBuffer();
  if (bytes.size() > INT_MAX)
    return reportError(path + ": an ONNX file holds at most 2 GiB; save the "
                              "model's weights as external data");
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return reportError(path + ": this is not an ONNX model, or it is "
                              "truncated, or its subgraphs nest too deeply");
  if (!model.has_graph())
    return reportError(path + ": this is not an ONNX model: it has no graph");
  if (model.ir_version() > limits::newestIrVersion)
    return reportError(path + ": expected an IR version of at most " +
                       Twine(limits::newestIrVersion) + ", got " +
                       Twine(model.ir_version()));
  return success();
}

namespace {
struct OnnxImporter : Importer {
  OwningOpRef<ModuleOp> read(llvm::MemoryBufferRef file,
                             MLIRContext &context) const override {
    auto model = std::make_shared<proto::ModelProto>();
    if (failed(parse(file, *model)))
      return nullptr;
    context.loadDialect<arith::ArithDialect, cf::ControlFlowDialect,
                        func::FuncDialect, linalg::LinalgDialect,
                        math::MathDialect, scf::SCFDialect,
                        tensor::TensorDialect>();
    OpBuilder builder(&context);
    Location location = NameLoc::get(builder.getStringAttr("forward"));
    OwningOpRef<ModuleOp> module = ModuleOp::create(location);
    builder.setInsertionPointToEnd(module->getBody());
    auto function = func::FuncOp::create(builder, location, "forward",
                                         builder.getFunctionType({}, {}));
    if (failed(convert(model, file.getBufferIdentifier(), function)))
      return nullptr;
    return module;
  }
};
} // namespace

} // namespace graft::onnx

std::unique_ptr<graft::Importer> graft::createOnnxImporter() {
  return std::make_unique<onnx::OnnxImporter>();
}
