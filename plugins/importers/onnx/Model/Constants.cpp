#include "Model/Constants.h"

#include "Limits.h"
#include "Tensors/Builder.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace graft::onnx {

static_assert(std::endian::native == std::endian::little,
              "ONNX's data is little-endian, and is used in place");

/// Of an element in the type that holds it.
static size_t getSize(DataType type) {
  return llvm::divideCeil(describe(describe(type).storage).bits, 8);
}

/// Zeroed and aligned for any element, with `data` pointing at it.
static Bytes allocate(size_t size, char *&data) {
  auto words = std::make_shared<std::vector<uint64_t>>(size / 8 + 1);
  data = reinterpret_cast<char *>(words->data());
  return {{data, size}, words};
}

/// The low `size` bytes of each number, one after another.
template <typename T>
static Bytes pack(const google::protobuf::RepeatedField<T> &numbers,
                  size_t size, const std::shared_ptr<const void> &owner) {
  if (size == sizeof(T))
    return {
        {reinterpret_cast<const char *>(numbers.data()), numbers.size() * size},
        owner};
  char *data = nullptr;
  Bytes bytes = allocate(numbers.size() * size, data);
  for (auto [i, number] : llvm::enumerate(numbers))
    std::memcpy(data + i * size, &number, size);
  return bytes;
}

/// From elements of 8 bits or fewer, which fill each byte from its low end.
static Bytes widen(StringRef packed, DataType type, size_t count) {
  const DataTypeInfo &info = describe(type);
  uint64_t table[256];
  for (unsigned code : llvm::seq(1U << info.bits)) {
    table[code] = isSigned(type) ? llvm::SignExtend64(code, info.bits) : code;
    if (!isFloat(type))
      continue;
    APFloat real(
        APFloat(info.getSemantics(), APInt(info.bits, code)).convertToDouble());
    bool losesInfo = false;
    real.convert(describe(info.storage).getSemantics(),
                 APFloat::rmNearestTiesToEven, &losesInfo);
    table[code] = real.bitcastToAPInt().getZExtValue();
  }
  char *data = nullptr;
  size_t size = getSize(type);
  Bytes bytes = allocate(count * size, data);
  for (size_t i = 0, bit = 0; i < count; ++i, bit += info.bits) {
    unsigned code = static_cast<unsigned char>(packed[bit / 8]) >> bit % 8;
    std::memcpy(data + i * size, &table[code & ((1U << info.bits) - 1)], size);
  }
  return bytes;
}

std::optional<Bytes> Constants::getBytes(const proto::TensorProto &tensor) {
  DataType type = toDataType(tensor.data_type());
  Shape shape = join(tensor.dims());
  if (!builder.getType(type, shape) ||
      !require(builder, !tensor.has_segment(), "segments are not supported"))
    return std::nullopt;
  uint64_t count = product(shape).getStatic();
  unsigned bits = type == DataType::Bool ? 8 : describe(type).bits;
  uint64_t size = llvm::divideCeil(count * bits, 8);

  Bytes bytes{tensor.raw_data(), model};
  if (tensor.data_location() == proto::TensorProto::EXTERNAL) {
    llvm::Expected<Bytes> mapped = files.read(tensor, size);
    if (!mapped) {
      fail(builder, llvm::toString(mapped.takeError()));
      return std::nullopt;
    }
    bytes = *mapped;
  } else if (bytes.data.empty()) {
    size_t each = llvm::divideCeil(bits, 8);
    bytes = type == DataType::Float    ? pack(tensor.float_data(), each, model)
            : type == DataType::Double ? pack(tensor.double_data(), each, model)
            : type == DataType::Int64  ? pack(tensor.int64_data(), each, model)
            : isUnsigned(type) && bits >= 32
                ? pack(tensor.uint64_data(), each, model)
                : pack(tensor.int32_data(), each, model);
  }
  if (!require(builder, bytes.data.size() == size,
               "expected " + Twine(size) + " bytes of data for " +
                   getName(type) + toString(shape) + ", got " +
                   Twine(bytes.data.size())))
    return std::nullopt;
  return describe(type).storage == type ? bytes
                                        : widen(bytes.data, type, count);
}

static uint64_t readBits(StringRef data, size_t position, size_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, data.data() + position * size, size);
  return bits;
}

Tensor Constants::create(DataType type, ArrayRef<Extent> shape, Bytes bytes,
                         StringRef name) {
  RankedTensorType result = builder.getType(type, shape);
  int64_t count = result.getNumElements();
  size_t size = getSize(type);
  bool isMaskOrIndex =
      type == DataType::Bool || (isInteger(type) && size >= sizeof(int32_t));
  if (count <= limits::plainElements ||
      (isMaskOrIndex && builder.folder.reserve(count, count))) {
    const DataTypeInfo &held = describe(describe(type).storage);
    std::vector<Element> elements;
    for (int64_t i : llvm::seq(count)) {
      uint64_t bits = readBits(bytes.data, i, size);
      if (isFloat(type))
        elements.push_back(
            fromReal(APFloat(held.getSemantics(), APInt(held.bits, bits))
                         .convertToDouble()));
      else
        elements.emplace_back(type == DataType::Bool ? bits != 0 : bits);
    }
    return builder.createConstant(type, shape, std::move(elements));
  }
  if (type == DataType::Bool) {
    // MLIR defines no layout for a resource of i1.
    SmallVector<bool> flags(bytes.data.begin(), bytes.data.end());
    return builder.wrap(
        builder.materialize(DenseElementsAttr::get(result, flags)), type,
        shape);
  }
  if (!llvm::isAddrAligned(llvm::Align(size), bytes.data.data())) {
    char *data = nullptr;
    Bytes aligned = allocate(bytes.data.size(), data);
    llvm::copy(bytes.data, data);
    bytes = aligned;
  }
  AsmResourceBlob blob = UnmanagedAsmResourceBlob::allocateWithAlign(
      ArrayRef(bytes.data.data(), bytes.data.size()), size,
      [owner = bytes.owner](void *, size_t, size_t) {});
  return builder.wrap(
      builder.materialize(DenseResourceElementsAttr::get(
          result, name.empty() ? "weight" : name, std::move(blob))),
      type, shape);
}

Tensor Constants::read(const proto::TensorProto &tensor, StringRef name) {
  if (Tensor known = converted.lookup(&tensor))
    return known;
  std::optional<Bytes> bytes = getBytes(tensor);
  if (!bytes)
    return {};
  return converted[&tensor] =
             create(toDataType(tensor.data_type()), join(tensor.dims()), *bytes,
                    tensor.name().empty() ? name : tensor.name());
}

Tensor Constants::read(const proto::SparseTensorProto &sparse, StringRef name) {
  if (Tensor known = converted.lookup(&sparse))
    return known;
  DataType type = toDataType(sparse.values().data_type());
  Shape shape = join(sparse.dims());
  std::optional<Bytes> values = getBytes(sparse.values());
  std::optional<Bytes> indices = getBytes(sparse.indices());
  if (!values || !indices || !builder.getType(type, shape))
    return {};
  int64_t count = product(shape).getStatic();
  size_t size = getSize(type), numValues = values->data.size() / size;
  // An index is a position in the flat tensor, or has one for each dimension.
  Shape extents = sparse.indices().dims_size() == 1 ? Shape{count} : shape;
  numSparseBytes += count * size;
  require(builder, numSparseBytes <= limits::sparseBytes,
          "the sparse tensors have more than 256 MiB, once stored whole");
  if (!require(builder,
               sparse.indices().data_type() == proto::TensorProto::INT64 &&
                   indices->data.size() == numValues * extents.size() * 8,
               "expected an int64 index for each value of a sparse tensor"))
    return {};

  char *data = nullptr;
  Bytes dense = allocate(count * size, data);
  for (size_t i = 0, next = 0; i < numValues; ++i) {
    uint64_t position = 0;
    for (Extent extent : extents) {
      uint64_t at = readBits(indices->data, next++, 8);
      if (at >= static_cast<uint64_t>(extent.getStatic()))
        return fail(builder, "an index of a sparse tensor is outside of " +
                                 toString(shape));
      position = position * extent.getStatic() + at;
    }
    std::memcpy(data + position * size, values->data.data() + i * size, size);
  }
  return converted[&sparse] = create(type, shape, dense, name);
}

} // namespace graft::onnx
