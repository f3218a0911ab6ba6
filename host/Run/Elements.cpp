#include "Run/Elements.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

bool graft::isElementType(Type type) {
  return type.isIndex() ||
         (type.isIntOrFloat() && type.getIntOrFloatBitWidth() <= 64);
}

namespace {

/// Reads and writes the elements of one array, on a little-endian host.
class Codec {
public:
  explicit Codec(const Array &array)
      : data(array.getBytes().data()), element(array.getElementType()),
        bytes(getElementBytes(element)),
        width(element.isIndex() ? 64 : element.getIntOrFloatBitWidth()),
        isSigned(width > 1 && !element.isUnsignedInteger()) {
    if (auto type = dyn_cast<FloatType>(element))
      semantics = &type.getFloatSemantics();
  }

  uint64_t getBits(int64_t position) const {
    uint64_t bits = 0;
    std::memcpy(&bits, data + position * bytes, bytes);
    return bits & llvm::maxUIntN(width);
  }
  void setBits(int64_t position, uint64_t bits) const {
    std::memcpy(data + position * bytes, &bits, bytes);
  }

  int64_t getInteger(int64_t position) const {
    uint64_t bits = getBits(position);
    return isSigned ? llvm::SignExtend64(bits, width) : bits;
  }
  APFloat getFloat(int64_t position) const {
    return {*semantics, APInt(width, getBits(position))};
  }
  double getDouble(int64_t position) const {
    if (semantics == &APFloat::IEEEsingle())
      return std::bit_cast<float>(static_cast<uint32_t>(getBits(position)));
    return getFloat(position).convertToDouble();
  }

  uint64_t encode(double value) const {
    if (semantics == &APFloat::IEEEsingle())
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    APFloat number(value);
    bool isInexact = false;
    number.convert(*semantics, APFloat::rmNearestTiesToEven, &isInexact);
    return number.bitcastToAPInt().getZExtValue();
  }

  char *data;
  Type element;
  size_t bytes;
  unsigned width;
  bool isSigned;
  /// Null for integers.
  const llvm::fltSemantics *semantics = nullptr;
};

} // namespace

std::vector<double> graft::readFloats(const Array &array) {
  Codec codec(array);
  std::vector<double> values(array.getNumElements());
  for (auto [position, value] : llvm::enumerate(values))
    value = codec.getDouble(position);
  return values;
}

std::vector<int64_t> graft::readIntegers(const Array &array) {
  Codec codec(array);
  std::vector<int64_t> values(array.getNumElements());
  for (auto [position, value] : llvm::enumerate(values))
    value = codec.getInteger(position);
  return values;
}

// The standard fixes the engine's numbers, but not those of its distributions.
void graft::fillRandomly(const Array &array, std::mt19937_64 &random,
                         RandomRange range) {
  Codec codec(array);
  bool isPositive = range == RandomRange::Positive;
  bool hasNegatives = codec.isSigned && !isPositive && !codec.element.isIndex();
  for (int64_t i = 0, end = array.getNumElements(); i < end; ++i) {
    uint64_t bits = random();
    if (codec.semantics) {
      double number = std::ldexp(static_cast<int64_t>(bits), -63);
      bits = codec.encode(isPositive ? std::abs(number) : number);
    } else if (codec.width != 1 && range != RandomRange::Whole) {
      bits = (1 + bits % 7) * (hasNegatives && bits >> 63 ? -1 : 1);
    }
    codec.setBits(i, bits & llvm::maxUIntN(codec.width));
  }
}

LogicalResult graft::fillWithNumber(const Array &array, StringRef text) {
  Codec codec(array);
  double real = 0;
  int64_t negative = 0;
  uint64_t bits = 0;
  if (codec.semantics && llvm::to_float(text, real)) {
    bits = codec.encode(real);
    // Only `inf` and `nan` stand for those; a number in digits must fit.
    if (llvm::any_of(text, llvm::isDigit) &&
        !APFloat(*codec.semantics, APInt(codec.width, bits)).isFinite())
      return failure();
  } else if (llvm::to_integer(text, negative, 10) && negative < 0 &&
             codec.isSigned && llvm::isIntN(codec.width, negative))
    bits = negative;
  else if (!llvm::to_integer(text, bits, 10) ||
           !llvm::isUIntN(codec.width - codec.element.isSignedInteger(), bits))
    return failure();
  for (int64_t i = 0, end = array.getNumElements(); i < end; ++i)
    codec.setBits(i, bits & llvm::maxUIntN(codec.width));
  return success();
}

std::string graft::printElement(const Array &array, int64_t position) {
  Codec codec(array);
  if (!codec.semantics)
    return codec.isSigned ? std::to_string(codec.getInteger(position))
                          : std::to_string(codec.getBits(position));
  SmallString<32> text;
  codec.getFloat(position).toString(text);
  return std::string(text);
}
