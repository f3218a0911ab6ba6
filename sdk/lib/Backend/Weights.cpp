// The list of weights, and its forms as bytes.

#include "WeightsImpl.h"
#include "graft/Backend/Backend.h"
#include "graft/Backend/Launches.h"
#include "graft/Types.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace graft;
namespace json = llvm::json;

constexpr int64_t minWeightBytes = 1024;
constexpr StringLiteral weightsVersion = "1";
/// No tensor of a payload gets a name that starts with one of these.
constexpr StringLiteral metadataKey = "__metadata__";
constexpr StringLiteral paddingPrefix = "graft.padding.";

StringRef graft::getSafetensorsType(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return complex.getElementType().isF32() ? "C64" : "";
  if (element.isIndex())
    return "I64";
  if (auto integer = dyn_cast<IntegerType>(element)) {
    bool isUnsigned = integer.isUnsigned();
    switch (integer.getWidth()) {
    case 1:
      return "BOOL";
    case 8:
      return isUnsigned ? "U8" : "I8";
    case 16:
      return isUnsigned ? "U16" : "I16";
    case 32:
      return isUnsigned ? "U32" : "I32";
    case 64:
      return isUnsigned ? "U64" : "I64";
    default:
      return "";
    }
  }
  const std::pair<bool, StringRef> floats[] = {
      {element.isF64(), "F64"},
      {element.isF32(), "F32"},
      {element.isF16(), "F16"},
      {element.isBF16(), "BF16"},
      {isa<Float8E5M2Type>(element), "F8_E5M2"},
      {isa<Float8E4M3FNType>(element), "F8_E4M3"},
      {isa<Float8E8M0FNUType>(element), "F8_E8M0"}};
  for (auto [matches, name] : floats)
    if (matches)
      return name;
  return "";
}

// MLIR stores a splat once, packs i1, and does not pad an odd width.
StringRef graft::getStoredBytes(TypedAttr contents,
                                llvm::BumpPtrAllocator &copies) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(contents))
    return {resource.getData().data(), resource.getData().size()};
  auto dense = dyn_cast<DenseElementsAttr>(contents);
  if (!dense)
    dense = DenseElementsAttr::get(
        RankedTensorType::get({}, contents.getType()), Attribute(contents));
  size_t count = dense.isSplat() ? 1 : dense.getNumElements();
  size_t stride = getElementBytes(dense.getElementType());
  ArrayRef<char> raw = dense.getRawData();
  bool isBool = dense.getElementType().isInteger(1);
  if (!isBool && raw.size() == count * stride)
    return {raw.data(), raw.size()};

  char *bytes = copies.Allocate<char>(count * stride);
  std::fill_n(bytes, count * stride, 0);
  if (isBool)
    std::copy_n(dense.value_begin<bool>(), count, bytes);
  else
    for (size_t i = 0; i < count; ++i)
      llvm::copy(raw.slice(i * (raw.size() / count), raw.size() / count),
                 bytes + i * stride);
  return {bytes, count * stride};
}

bool WeightsImpl::admits(Attribute contents) {
  if (!isa_and_present<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(
          contents) ||
      isa<SplatElementsAttr>(contents))
    return false;
  ShapedType type = cast<ElementsAttr>(contents).getShapedType();
  int64_t size = type.getNumElements() * getElementBytes(type.getElementType());
  auto resource = dyn_cast<DenseResourceElementsAttr>(contents);
  return size >= minWeightBytes &&
         (!resource || std::ssize(resource.getData()) == size);
}

size_t WeightsImpl::add(Attribute contents, uint64_t alignment) {
  auto [known, isNew] = positions.try_emplace(contents);
  if (isNew) {
    // One resource may serve as tensors of several shapes.
    StringRef bytes = getStoredBytes(cast<TypedAttr>(contents), copies);
    size_t &position =
        positionsOfData.try_emplace(bytes.data(), tensors.size()).first->second;
    if (position < tensors.size() &&
        tensors[position].bytes.size() != bytes.size())
      position = tensors.size();
    known->second = position;
    if (position == tensors.size()) {
      std::string name = "constant." + std::to_string(position);
      if (auto resource = dyn_cast<DenseResourceElementsAttr>(contents))
        name = json::fixUTF8(resource.getRawHandle().getKey());
      while (name == metadataKey ||
             StringRef(name).starts_with(paddingPrefix) ||
             !names.insert(name).second)
        name.insert(0, "_");
      tensors.push_back({name, cast<ElementsAttr>(contents).getShapedType(),
                         bytes, llvm::alignTo(getNumBytes(), weightAlignment),
                         1});
    }
  }
  Tensor &tensor = tensors[known->second];
  tensor.alignment = std::max(tensor.alignment, alignment);
  return known->second;
}

uint64_t WeightsImpl::getNumBytes() const {
  return tensors.empty() ? 0
                         : tensors.back().offset + tensors.back().bytes.size();
}

void WeightsImpl::writeData(raw_ostream &os) const {
  uint64_t end = 0;
  for (const Tensor &tensor : tensors) {
    os.write_zeros(tensor.offset - end);
    writeInPieces(tensor.bytes, os);
    end = tensor.offset + tensor.bytes.size();
  }
}

std::string WeightsImpl::getSafetensorsHeader() const {
  std::string text(sizeof(uint64_t), '\0');
  llvm::raw_string_ostream os(text);
  json::OStream out(os);
  uint64_t end = 0;
  auto describe = [&](StringRef name, StringRef type, ArrayRef<int64_t> shape,
                      uint64_t size) {
    out.attributeObject(name, [&] {
      out.attribute("dtype", type.empty() ? "U8" : type);
      out.attribute("shape",
                    type.empty() ? json::Array{size} : json::Array(shape));
      out.attribute("data_offsets", json::Array{end, end + size});
    });
    end += size;
  };
  out.object([&] {
    out.attributeObject(
        metadataKey, [&] { out.attribute("graft_version", weightsVersion); });
    for (auto [position, tensor] : llvm::enumerate(tensors)) {
      // The format allows no gap between tensors.
      if (tensor.offset != end)
        describe((paddingPrefix + Twine(position)).str(), "", {},
                 tensor.offset - end);
      describe(tensor.name, getSafetensorsType(tensor.type.getElementType()),
               tensor.type.getShape(), tensor.bytes.size());
    }
  });
  text.resize(llvm::alignTo(text.size(), weightAlignment), ' ');
  llvm::support::endian::write64le(text.data(), text.size() - sizeof(uint64_t));
  return text;
}

Weights Weights::collect(const HostProgram &program) {
  auto impl = std::make_shared<WeightsImpl>();
  for (HostFunction function : program.getFunctions())
    for (Operand operand : function.getOperands())
      if (WeightsImpl::admits(operand.getAttribute()))
        impl->add(operand.getAttribute(), /*alignment=*/1);
  return Weights(std::move(impl));
}

size_t Weights::size() const { return getImpl().tensors.size(); }

std::optional<size_t> Weights::find(Attribute contents) const {
  auto found = getImpl().positions.find(contents);
  if (found == getImpl().positions.end())
    return std::nullopt;
  return found->second;
}

size_t Weights::getNumBytes(size_t position) const {
  return getImpl().tensors[position].bytes.size();
}

LogicalResult Weights::writeBeside(Artifacts &artifacts) const {
  if (artifacts.getWeightsFile().empty())
    return success();
  return artifacts.writeWeights([&](raw_ostream &os) {
    os << getImpl().getSafetensorsHeader();
    getImpl().writeData(os);
  });
}

std::vector<const char *> Weights::getAddresses() const {
  std::vector<const char *> addresses;
  for (WeightsImpl::Tensor &tensor : getImpl().tensors) {
    if (!llvm::isAddrAligned(llvm::Align(tensor.alignment),
                             tensor.bytes.data())) {
      auto *copy = static_cast<char *>(
          getImpl().copies.Allocate(tensor.bytes.size(), weightAlignment));
      char *next = copy;
      forEachPiece(tensor.bytes,
                   [&](StringRef piece) { next = llvm::copy(piece, next); });
      tensor.bytes = {copy, tensor.bytes.size()};
    }
    addresses.push_back(tensor.bytes.data());
  }
  return addresses;
}
