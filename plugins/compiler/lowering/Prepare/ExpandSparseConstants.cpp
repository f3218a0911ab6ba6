// Every target stores a constant whole. MLIR would expand a sparse one late,
// with a search through its indices for each element.

#include "Passes.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTEXPANDSPARSECONSTANTS
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// The compiler holds several copies of each constant.
constexpr uint64_t maxMebibytes = 256;

/// The bytes of an element in an attribute's raw data, or of a `bool` for i1.
/// 0 if it is no number.
static uint64_t getRawBytes(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * getRawBytes(complex.getElementType());
  if (element.isIndex())
    return IndexType::kInternalStorageBitWidth / CHAR_BIT;
  return element.isIntOrFloat()
             ? llvm::divideCeil(element.getIntOrFloatBitWidth(), CHAR_BIT)
             : 0;
}

/// Calls `store` for each value, with its place in row-major order. If an index
/// is repeated, the first value counts, so it comes last.
static void scatter(SparseElementsAttr sparse,
                    function_ref<void(int64_t from, int64_t to)> store) {
  ArrayRef<int64_t> shape = sparse.getType().getShape();
  auto indices = sparse.getIndices().getValues<int64_t>();
  int64_t count = sparse.getIndices().getType().getDimSize(0);
  for (int64_t entry : llvm::reverse(llvm::seq(count))) {
    int64_t place = 0;
    for (auto [dim, extent] : llvm::enumerate(shape))
      place = place * extent + indices[entry * shape.size() + dim];
    store(sparse.getValues().isSplat() ? 0 : entry, place);
  }
}

static DenseElementsAttr expand(SparseElementsAttr sparse) {
  ShapedType type = sparse.getType();
  DenseElementsAttr values = sparse.getValues();
  if (type.getElementType().isInteger(1)) {
    SmallVector<bool> bits(type.getNumElements());
    scatter(sparse, [&](int64_t from, int64_t to) {
      bits[to] = values.getValues<bool>()[from];
    });
    return DenseElementsAttr::get(type, bits);
  }
  uint64_t size = getRawBytes(type.getElementType());
  std::vector<char> bytes(size * type.getNumElements());
  scatter(sparse, [&](int64_t from, int64_t to) {
    llvm::copy(values.getRawData().slice(from * size, size), &bytes[to * size]);
  });
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

/// The bytes that `sparse` would take, saturated; 0 if it is to stay.
static uint64_t getDenseBytes(SparseElementsAttr sparse) {
  auto tensor = dyn_cast<RankedTensorType>(sparse.getType());
  if (tensor && tensor.getEncoding())
    return 0;
  uint64_t bytes = getRawBytes(sparse.getElementType());
  for (int64_t extent : sparse.getType().getShape())
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent);
  return bytes;
}

namespace {

struct ExpandSparseConstants
    : graft::impl::GraftExpandSparseConstantsBase<ExpandSparseConstants> {
  void runOnOperation() override {
    DenseMap<Attribute, Attribute> expanded;
    uint64_t total = 0;
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      if (!op->hasTrait<OpTrait::ConstantLike>() && !isa<SymbolOpInterface>(op))
        return success();
      for (NamedAttribute named : op->getAttrDictionary()) {
        auto sparse = dyn_cast<SparseElementsAttr>(named.getValue());
        if (!sparse || getDenseBytes(sparse) == 0)
          continue;
        Attribute &dense = expanded[sparse];
        if (!dense) {
          total = llvm::SaturatingAdd(total, getDenseBytes(sparse));
          if (total > maxMebibytes << 20)
            return emitError(op->getLoc(), "the sparse constant of ")
                   << sparse.getType() << " is too large to store whole; "
                   << "expected at most " << maxMebibytes
                   << " MiB for all sparse constants together";
          dense = expand(sparse);
        }
        op->setAttr(named.getName(), dense);
      }
      return success();
    });
    if (result.wasInterrupted())
      signalPassFailure();
    if (expanded.empty())
      markAllAnalysesPreserved();
  }
};

} // namespace
