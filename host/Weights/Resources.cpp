#include "Weights/Resources.h"

#include "Weights/Safetensors.h"
#include "graft/Backend/Weights.h"
#include "graft/Report.h"
#include "graft/Spelling.h"
#include "graft/Types.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/InterleavedRange.h"

#include <random>

using namespace mlir;
using namespace graft;

/// What MLIR prints in the place of each large constant, when it elides them.
constexpr StringLiteral elidedName = "__elided__";
constexpr size_t randomAlignment = 64, maxRandomBytes = size_t(16) << 30;

namespace {
struct Use {
  Operation *op;
  StringAttr attributeName;
  DenseResourceElementsAttr resource;

  StringRef getName() const { return resource.getRawHandle().getKey(); }
  bool hasData() const { return resource.getRawHandle().getBlob(); }
  size_t getNumBytes() const {
    size_t bytes = getElementBytes(resource.getElementType());
    for (int64_t extent : resource.getType().getShape())
      bytes = llvm::SaturatingMultiply<size_t>(bytes, extent);
    return bytes;
  }
};
} // namespace

static std::vector<Use> findUses(Operation *root) {
  bool isNone = true;
  DenseResourceElementsHandle::getManagerInterface(root->getContext())
      .getBlobManager()
      .getBlobMap([&](const auto &entries) { isNone = entries.empty(); });
  std::vector<Use> uses;
  if (isNone)
    return uses;
  root->walk([&](Operation *op) {
    // A constant or a global.
    if (op->getNumOperands() != 0)
      return;
    for (NamedAttribute named : op->getAttrDictionary())
      if (auto resource = dyn_cast<DenseResourceElementsAttr>(named.getValue());
          resource && resource.getType().hasStaticShape())
        uses.push_back({op, named.getName(), resource});
  });
  return uses;
}

/// Leaves out the uses in symbols of `root` that `entry` does not lead to.
static void keepReached(std::vector<Use> &uses, Operation *root,
                        StringRef entry) {
  if (entry.empty() || uses.empty() || !root->hasTrait<OpTrait::SymbolTable>())
    return;
  SymbolTable symbols(root);
  SetVector<Operation *> reached;
  reached.insert(symbols.lookup(entry));
  if (!reached.front())
    return;
  for (size_t next = 0; next < reached.size(); ++next) {
    std::optional<SymbolTable::UseRange> references =
        SymbolTable::getSymbolUses(reached[next]);
    if (!references)
      return;
    for (const SymbolTable::SymbolUse &reference : *references)
      if (Operation *symbol =
              symbols.lookup(reference.getSymbolRef().getRootReference()))
        reached.insert(symbol);
  }
  std::erase_if(uses, [&](const Use &use) {
    Operation *owner = root->getRegion(0).findAncestorOpInRegion(*use.op);
    return isa_and_present<SymbolOpInterface>(owner) &&
           !reached.contains(owner);
  });
}

LogicalResult graft::checkResources(Operation *root) {
  for (Use use : findUses(root)) {
    if (!use.hasData())
      return emitError(use.op->getLoc(), "the resource '")
             << use.getName() << "' has no data; "
             << (use.getName() == elidedName
                     ? "export the model with its weights"
                     : "give it with --weights=FILE.safetensors")
             << ", or make up numbers with --weights=random";
    if (use.resource.getData().size() != use.getNumBytes())
      return emitError(use.op->getLoc(), "the resource '")
             << use.getName() << "' has " << use.resource.getData().size()
             << " bytes, but " << use.resource.getType() << " takes "
             << use.getNumBytes();
  }
  return success();
}

static bool hasElementType(const StoredTensor &tensor, Type element) {
  if (element.isSignlessInteger() && StringRef(tensor.type).starts_with("U"))
    element =
        IntegerType::get(element.getContext(), element.getIntOrFloatBitWidth(),
                         IntegerType::Unsigned);
  return tensor.type == getSafetensorsType(element);
}

/// A resource may serve as tensors of several shapes, so one use must have the
/// stored shape, and the others its size.
static LogicalResult fillFrom(const StoredTensor &tensor, ArrayRef<Use> uses) {
  bool hasShape = llvm::any_of(uses, [&](const Use &use) {
    return use.resource.getType().getShape() == ArrayRef(tensor.shape);
  });
  for (const Use &use : uses)
    if (!hasShape || !hasElementType(tensor, use.resource.getElementType()) ||
        use.getNumBytes() != tensor.bytes.size())
      return emitError(use.op->getLoc(), "expected ")
             << use.resource.getType() << " for the resource '" << tensor.name
             << "', but '" << tensor.file->getBufferIdentifier()
             << "' has it with the dtype " << tensor.type << " and the shape "
             << llvm::interleaved_array(tensor.shape).str();

  ArrayRef<char> bytes(tensor.bytes.data(), tensor.bytes.size());
  size_t alignment = getElementBytes(uses.front().resource.getElementType());
  // The format does not align its tensors, though its own library does.
  uses.front().resource.getRawHandle().getResource()->setBlob(
      llvm::isAddrAligned(llvm::Align(alignment), bytes.data())
          ? UnmanagedAsmResourceBlob::allocateWithAlign(
                bytes, alignment,
                [file = tensor.file](void *, size_t, size_t) {})
          : HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, alignment));
  return success();
}

/// Numbers with which a network's values stay finite: vectors, which may be
/// variances, are positive, and a product with the others keeps its size.
static AsmResourceBlob makeRandom(const Use &use, std::mt19937_64 &random) {
  ShapedType type = use.resource.getType();
  Type element = type.getElementType();
  if (auto complex = dyn_cast<ComplexType>(element))
    element = complex.getElementType();
  double middle = 0.75, reach = 0.25;
  if (type.getRank() > 1) {
    auto numOutputs = static_cast<double>(
        std::max(type.getShape().front(), type.getShape().back()));
    middle = 0;
    reach = std::sqrt(3 * numOutputs /
                      static_cast<double>(type.getNumElements() + 1));
  }
  auto draw = [&]() -> uint64_t {
    auto real = dyn_cast<FloatType>(element);
    if (!real)
      return element.isInteger(1) ? random() % 2 : 1 + random() % 7;
    APFloat number(middle +
                   reach * std::ldexp(static_cast<int64_t>(random()), -63));
    bool isInexact = false;
    number.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                   &isInexact);
    return number.bitcastToAPInt().getRawData()[0];
  };

  // A period that no usual extent shares a factor with makes rows differ.
  constexpr size_t period = 65'521;
  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(use.getNumBytes(), randomAlignment);
  MutableArrayRef<char> bytes = blob.getMutableData();
  size_t stride = getElementBytes(element);
  size_t done = std::min(bytes.size(), period * stride);
  llvm::fill(bytes.take_front(done), 0);
  for (size_t start = 0; start < done; start += stride) {
    uint64_t bits = draw();
    std::memcpy(&bytes[start], &bits, std::min(stride, sizeof bits));
  }
  for (; done < bytes.size(); done *= 2)
    std::memcpy(&bytes[done], bytes.data(),
                std::min(done, bytes.size() - done));
  return blob;
}

static void fillRandomly(ArrayRef<Use> uses, std::mt19937_64 &random) {
  if (uses.front().getName() != elidedName)
    return uses.front().resource.getRawHandle().getResource()->setBlob(
        makeRandom(uses.front(), random));
  for (const Use &use : uses)
    use.op->setAttr(use.attributeName, DenseResourceElementsAttr::get(
                                           use.resource.getType(), "random",
                                           makeRandom(use, random)));
}

static FailureOr<llvm::StringMap<StoredTensor>>
readAll(ArrayRef<std::string> paths) {
  llvm::StringMap<StoredTensor> all;
  for (const std::string &path : paths) {
    FailureOr<std::vector<StoredTensor>> tensors = readSafetensors(path);
    if (failed(tensors))
      return failure();
    for (const StoredTensor &tensor : *tensors)
      if (auto [first, isNew] = all.try_emplace(tensor.name, tensor); !isNew)
        return reportError("the tensor '" + tensor.name + "' is in both '" +
                           first->second.file->getBufferIdentifier() +
                           "' and '" + path + "'");
  }
  return all;
}

LogicalResult graft::fillResources(Operation *root,
                                   const WeightsRequest &request) {
  if (request.sources.empty() && !request.isOnlyTimed)
    return success();
  std::vector<std::string> paths = request.sources;
  bool isRandom = paths.empty() || std::erase(paths, randomWeights) != 0;
  FailureOr<llvm::StringMap<StoredTensor>> tensors = readAll(paths);
  if (failed(tensors))
    return failure();
  llvm::MapVector<StringRef, SmallVector<Use, 1>> byName;
  std::vector<Use> all = findUses(root);
  keepReached(all, root, request.entry);
  for (const Use &use : all)
    byName[use.getName()].push_back(use);
  auto names = llvm::to_vector(tensors->keys());
  llvm::sort(names);
  for (StringRef name : names)
    if (request.isImported && !byName.contains(name))
      return reportError(
          "the tensor '" + name + "' of '" +
          tensors->at(name).file->getBufferIdentifier() +
          "' would have no effect: the model has no such weight, or its "
          "importer made it a part of the code; export the model with it");

  std::mt19937_64 random(request.seed);
  bool hasRead = false, hasMadeUp = false;
  for (const auto &[name, uses] : byName) {
    if (auto found = tensors->find(name); found != tensors->end()) {
      if (failed(fillFrom(found->second, uses)))
        return failure();
      hasRead = true;
    } else if (!uses.front().hasData() && isRandom) {
      for (const Use &use : uses)
        if (use.getNumBytes() > maxRandomBytes)
          return emitError(use.op->getLoc(), "cannot make up the numbers of ")
                 << use.resource.getType() << ", which takes more than 16 GiB";
      fillRandomly(uses, random);
      hasMadeUp = true;
    } else if (!uses.front().hasData()) {
      StringRef nearest = findNearestName(name, names);
      InFlightDiagnostic diag = emitError(uses.front().op->getLoc());
      diag << "the weights '" << llvm::join(paths, "', '")
           << "' have no tensor for the resource '" << name << "'";
      if (!nearest.empty())
        diag << "; did you mean '" << nearest << "'?";
      return diag;
    }
  }
  if (!paths.empty() && !hasRead)
    return reportError("no tensor of the weights '" +
                       llvm::join(paths, "', '") +
                       "' has the name of a dense_resource of the payload");
  if (hasMadeUp && request.sources.empty())
    llvm::WithColor::note() << "the resources without data get random numbers; "
                               "--weights gives them others\n";
  return success();
}

namespace {

class FillPass : public PassWrapper<FillPass, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FillPass)

  explicit FillPass(WeightsRequest request) : request(std::move(request)) {}

  StringRef getName() const override { return "weights"; }
  StringRef getArgument() const override { return "weights"; }

  void runOnOperation() override {
    if (failed(fillResources(getOperation(), request)))
      signalPassFailure();
  }

private:
  WeightsRequest request;
};

} // namespace

void graft::addFillPass(const WeightsRequest &request, PassManager &manager) {
  manager.addPass(std::make_unique<FillPass>(request));
}
