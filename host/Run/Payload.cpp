#include "Run/Payload.h"

#include "Pipeline/Entry.h"
#include "Plugins/Import.h"
#include "Run/Elements.h"
#include "Run/Lowering.h"
#include "Run/Npy.h"
#include "Run/RandomRanges.h"
#include "graft/Analysis/Patterns.h"
#include "graft/Nesting.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

/// Of random data where none is asked for. No tile size divides it.
constexpr int64_t defaultExtent = 37;

SmallVector<size_t> Payload::getOutputs() const {
  auto positions = llvm::to_vector(llvm::seq(numArguments, operands.size()));
  for (size_t position : llvm::seq(numArguments))
    if (isa<MemRefType>(operands[position].getType()))
      positions.push_back(position);
  return positions;
}

std::string Payload::getName(size_t position) const {
  return position < numArguments
             ? "argument " + std::to_string(position)
             : "result " + std::to_string(position - numArguments);
}

/// Quantized numbers are passed as the integers that store them.
static FunctionType getPassedTypes(func::FuncOp function) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](quant::QuantizedType type) -> Type {
    return IntegerType::get(
        type.getContext(), type.getStorageTypeIntegralWidth(),
        type.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
  });
  return cast<FunctionType>(replacer.replace(function.getFunctionType()));
}

static LogicalResult checkTypes(func::FuncOp function) {
  FunctionType types = getPassedTypes(function);
  for (Type type :
       llvm::concat<const Type>(types.getInputs(), types.getResults()))
    if (!isElementType(isa<RankedTensorType, MemRefType>(type)
                           ? getElementTypeOrSelf(type)
                           : type))
      return emitError(function.getLoc(), "cannot pass ")
             << type
             << "; expected an integer or a float of up to 64 bits, or a "
                "ranked tensor or memref of them";
  return success();
}

static SmallVector<int64_t> getDeclaredShape(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? llvm::to_vector(shaped.getShape()) : SmallVector<int64_t>();
}

/// The shape that `random` or `random:4x8` asks for.
static FailureOr<SmallVector<int64_t>>
getRandomShape(StringRef input, Type type, const Twine &role) {
  SmallVector<int64_t> declared = getDeclaredShape(type), shape;
  if (!input.consume_front("random:")) {
    llvm::replace(declared, ShapedType::kDynamic, defaultExtent);
    return declared;
  }
  for (StringRef word : llvm::split(input, 'x'))
    if (word.getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
      return reportError("expected a shape such as 4x8 after 'random:', got '" +
                         input + "'");
  if (failed(verifyCompatibleShape(shape, declared)))
    return reportError("expected " + debugString(type) + " for " + role +
                       ", got the shape " + input);
  return shape;
}

static FailureOr<Array> makeArgument(StringRef input, Type type,
                                     const Twine &role, std::mt19937_64 &random,
                                     RandomRange range) {
  bool isRandom = input == "random" || input.starts_with("random:");
  if (input.empty())
    return reportError("expected a file, a number or 'random' for " + role +
                       ", got an empty --input");
  double ignored = 0;
  if (!isRandom && !llvm::to_float(input, ignored))
    return readNpy(input, type, role);
  FailureOr<SmallVector<int64_t>> shape = getRandomShape(input, type, role);
  if (failed(shape))
    return failure();
  FailureOr<Array> array = Array::create(type, *shape);
  if (failed(array))
    return failure();
  if (isRandom)
    fillRandomly(*array, random, range);
  else if (failed(fillWithNumber(*array, input)))
    return reportError("expected a value of type " +
                       debugString(array->getElementType()) + " for " + role +
                       ", got " + input);
  return array;
}

/// The dynamic extents of the results, in order. They come from running a copy
/// of the function that returns them, in which most other work is dead.
static FailureOr<SmallVector<int64_t>>
computeResultExtents(const Payload &payload, size_t count, double timeout) {
  OwningOpRef<ModuleOp> module = payload.module.get().clone();
  MLIRContext *context = module->getContext();
  context->loadDialect<arith::ArithDialect, memref::MemRefDialect,
                       tensor::TensorDialect>();
  auto function = module->lookupSymbol<func::FuncOp>(payload.function);
  OpBuilder builder(context);
  for (auto terminator : function.getOps<func::ReturnOp>()) {
    builder.setInsertionPoint(terminator);
    SmallVector<Value> extents;
    for (Value result : terminator.getOperands())
      for (auto [dim, extent] :
           llvm::enumerate(getDeclaredShape(result.getType())))
        if (ShapedType::isDynamic(extent))
          extents.push_back(
              linalg::createOrFoldDimOp(builder, result.getLoc(), result, dim));
    terminator.getOperandsMutable().assign(extents);
  }
  SmallVector<Type> types(count, builder.getIndexType());
  function.removeResAttrsAttr();
  function.setType(builder.getFunctionType(function.getArgumentTypes(), types));
  function.setPublic();

  context->loadDialect<affine::AffineDialect, memref::MemRefDialect,
                       tensor::TensorDialect>();
  RewritePatternSet patterns(context);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  memref::populateResolveShapedTypeResultDimsPatterns(patterns);
  canonicalize(*module, SoundPatterns(std::move(patterns)));

  std::vector<Array> operands = payload.operands;
  for (Type type : types) {
    FailureOr<Array> extent = Array::create(type, {});
    if (failed(extent))
      return failure();
    operands.push_back(*extent);
  }
  Observation run =
      executePlainly(*module, payload, operands, {.timeout = timeout});
  if (!run.hasRun()) {
    llvm::WithColor::note() << "that was the unscheduled payload, which was "
                               "run to find the extents of its results\n";
    return failure();
  }
  SmallVector<int64_t> extents;
  for (const Array &extent : ArrayRef(run.operands).take_back(count))
    extents.push_back(readIntegers(extent).front());
  if (llvm::any_of(extents, [](int64_t extent) { return extent < 0; }))
    return reportError("these inputs give a result a negative extent");
  return extents;
}

static LogicalResult addResults(Payload &payload, TypeRange types,
                                double timeout) {
  size_t numDynamic = 0;
  for (Type type : types)
    numDynamic += llvm::count(getDeclaredShape(type), ShapedType::kDynamic);
  FailureOr<SmallVector<int64_t>> extents =
      numDynamic ? computeResultExtents(payload, numDynamic, timeout)
                 : SmallVector<int64_t>();
  if (failed(extents))
    return failure();
  const int64_t *next = extents->begin();
  for (Type type : types) {
    SmallVector<int64_t> shape = getDeclaredShape(type);
    for (int64_t &extent : shape)
      if (ShapedType::isDynamic(extent))
        extent = *next++;
    FailureOr<Array> result = Array::create(type, shape);
    if (failed(result))
      return failure();
    // As a float this is a NaN, so an element that is never written shows.
    llvm::fill(result->getBytes(), '\xff');
    payload.operands.push_back(*result);
  }
  return success();
}

FailureOr<Payload> graft::loadPayload(const PayloadRequest &request,
                                      Destination destination,
                                      Workspace &workspace) {
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> file =
      openInputFile(request.path, &problem);
  if (!file)
    return reportError(problem);
  Payload payload;
  payload.destination = destination;
  if (hasImporter(request.path)) {
    payload.module = importFile(*file, workspace.context);
    workspace.imported = std::move(file);
  } else if (succeeded(checkTextNesting(*file))) {
    workspace.sources.AddNewSourceBuffer(std::move(file), SMLoc());
    payload.module =
        parseSourceFile<ModuleOp>(workspace.sources, &workspace.context);
  }
  if (!payload.module || failed(checkRegionNesting(*payload.module)))
    return failure();
  FailureOr<func::FuncOp> function =
      findFunction(*payload.module, request.function);
  if (failed(function) || failed(checkTypes(*function)) ||
      failed(fillResources(*payload.module, request.weights)))
    return failure();
  payload.function = function->getName();
  payload.numArguments = function->getNumArguments();
  if (!request.inputs.empty() && request.inputs.size() != payload.numArguments)
    return reportError("expected " + Twine(payload.numArguments) +
                       " of --input, one for each argument of '" +
                       payload.function + "', got " +
                       Twine(request.inputs.size()));

  std::mt19937_64 random(request.seed);
  SmallVector<RandomRange> ranges = chooseRandomRanges(*function);
  FunctionType types = getPassedTypes(*function);
  for (auto [index, type] : llvm::enumerate(types.getInputs())) {
    FailureOr<Array> argument = makeArgument(
        request.inputs.empty() ? "random" : request.inputs[index], type,
        payload.getName(index) + " of '" + payload.function + "'", random,
        ranges[index]);
    if (failed(argument))
      return failure();
    payload.operands.push_back(*argument);
  }
  if (failed(addResults(payload, types.getResults(), request.timeout)))
    return failure();
  return payload;
}
