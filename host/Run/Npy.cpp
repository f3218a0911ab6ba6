#include "Run/Npy.h"

#include "Run/Elements.h"
#include "graft/Report.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace graft;
namespace endian = llvm::support::endian;

constexpr StringLiteral magic = "\x93NUMPY";
constexpr size_t headerAlignment = 64;

namespace {
struct Contents {
  /// As NumPy spells it: a byte order, a kind and a size, as in "<f4".
  StringRef descr;
  bool isFortranOrder;
  SmallVector<int64_t> shape;
  StringRef data;
};
} // namespace

/// What the group in `pattern` matches after `key` in the header's dictionary.
static std::optional<StringRef> findValue(StringRef header, StringRef key,
                                          StringRef pattern) {
  SmallVector<StringRef> groups;
  if (!llvm::Regex(("['\"]" + key + "['\"] *: *" + pattern).str())
           .match(header, &groups))
    return std::nullopt;
  return groups[1];
}

static FailureOr<Contents> parse(StringRef path, StringRef file) {
  auto refuse = [&](const Twine &cause) {
    return reportError("cannot read '" + path + "': " + cause);
  };
  if (file.starts_with("PK"))
    return refuse("expected a .npy file, got an archive such as a .npz");
  if (!file.consume_front(magic) || file.size() < 6)
    return refuse("it does not begin like a .npy file");
  int version = static_cast<unsigned char>(file[0]);
  if (version < 1 || version > 3)
    return refuse("expected version 1, 2 or 3 of the .npy format, got " +
                  Twine(version));
  size_t length = version == 1 ? endian::read16le(file.data() + 2)
                               : endian::read32le(file.data() + 2);
  file = file.drop_front(version == 1 ? 4 : 6);
  if (length > file.size())
    return refuse("it ends within its header");

  StringRef header = file.take_front(length);
  auto descr = findValue(header, "descr", "['\"]([<>|=][^'\"]+)['\"]");
  auto order = findValue(header, "fortran_order", "(True|False)");
  auto shape = findValue(header, "shape", "\\(([0-9, ]*)\\)");
  if (!descr || !order || !shape)
    return refuse("expected a header with a plain dtype, an order and a shape");
  Contents contents{*descr, *order == "True", {}, file.drop_front(length)};
  for (StringRef word : llvm::split(*shape, ','))
    if (!word.trim().empty() &&
        word.trim().getAsInteger(10, contents.shape.emplace_back()))
      return refuse("the extent '" + word.trim() + "' is not a 64-bit integer");
  return contents;
}

/// NumPy's kind and size for `element`, as in "f4"; empty if it has none.
static std::string getDtype(Type element) {
  if (element.isInteger(1))
    return "b1";
  if (isa<FloatType>(element) &&
      !isa<Float16Type, Float32Type, Float64Type>(element))
    return "";
  char kind = isa<FloatType>(element)       ? 'f'
              : element.isUnsignedInteger() ? 'u'
                                            : 'i';
  return kind + std::to_string(getElementBytes(element));
}

/// The contents as MLIR would spell them, as in "4x8xf32".
static std::string describe(const Contents &contents) {
  std::string text;
  for (int64_t extent : contents.shape)
    text += std::to_string(extent) + "x";
  StringRef dtype = contents.descr.drop_front();
  unsigned bytes = 0;
  if (dtype == "b1")
    return text + "i1";
  if (!StringRef("fiu").contains(dtype.front()) ||
      dtype.drop_front().getAsInteger(10, bytes))
    return text + "'" + contents.descr.str() + "'";
  return text + (dtype.front() == 'u' ? "ui" : dtype.take_front().str()) +
         std::to_string(bytes * CHAR_BIT);
}

static bool fits(const Contents &contents, Type type) {
  Type element = getElementTypeOrSelf(type);
  std::string dtype = contents.descr.drop_front().str();
  if (element.isSignlessInteger() && dtype.front() == 'u')
    dtype.front() = 'i';
  auto shaped = dyn_cast<ShapedType>(type);
  return dtype == getDtype(element) &&
         succeeded(verifyCompatibleShape(
             contents.shape, shaped ? shaped.getShape() : ArrayRef<int64_t>()));
}

/// Copies elements that lie with the first index varying fastest.
static void copyFromFortranOrder(StringRef source, const Array &array) {
  size_t bytes = getElementBytes(array.getElementType());
  for (int64_t from = 0, end = array.getNumElements(); from < end; ++from) {
    int64_t rest = from, to = 0;
    for (int64_t extent : array.getShape()) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&array.getBytes()[to * bytes], source.begin() + from * bytes,
                bytes);
  }
}

FailureOr<Array> graft::readNpy(StringRef path, Type type, const Twine &role) {
  Type element = getElementTypeOrSelf(type);
  if (getDtype(element).empty())
    return reportError(role + " is a " + debugString(type) +
                       ", and a .npy file cannot hold " + debugString(element) +
                       "; use --input=random");
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return reportError("cannot read '" + path +
                       "': " + file.getError().message());
  FailureOr<Contents> contents = parse(path, (*file)->getBuffer());
  if (failed(contents))
    return failure();
  if (!fits(*contents, type))
    return reportError("expected " + debugString(type) + " for " + role +
                       ", but '" + path + "' holds " + describe(*contents));

  size_t bytes = getElementBytes(element), size = bytes;
  for (int64_t extent : contents->shape)
    size = llvm::SaturatingMultiply<size_t>(size, extent);
  if (contents->data.size() < size)
    return reportError("cannot read '" + path + "': expected " + Twine(size) +
                       " bytes of data for " + describe(*contents) + ", got " +
                       Twine(contents->data.size()));
  FailureOr<Array> array = Array::create(type, contents->shape);
  if (failed(array))
    return failure();
  char *start = array->getBytes().data();
  if (contents->isFortranOrder)
    copyFromFortranOrder(contents->data, *array);
  else
    std::memcpy(start, contents->data.data(), size);
  if (contents->descr.front() == '>')
    for (char *word = start; word < start + size; word += bytes)
      std::reverse(word, word + bytes);
  // To NumPy any byte but 0 is true, while compiled code relies on a 1.
  if (element.isInteger(1))
    for (char &byte : array->getBytes())
      byte = static_cast<char>(byte != 0);
  return array;
}

std::string graft::writeNpy(const Array &array) {
  Type element = array.getElementType();
  std::string dtype = getDtype(element);
  std::string data(array.getBytes().begin(), array.getBytes().end());
  if (dtype.empty()) {
    dtype = "f4";
    data.resize(array.getNumElements() * sizeof(float));
    for (auto [index, value] : llvm::enumerate(readFloats(array))) {
      auto narrow = static_cast<float>(value);
      std::memcpy(&data[index * sizeof narrow], &narrow, sizeof narrow);
    }
  } else if (size_t bytes = getElementBytes(element);
             element.isInteger() &&
             element.getIntOrFloatBitWidth() < CHAR_BIT * bytes) {
    // The bits above such an element are undefined in a buffer.
    for (auto [index, value] : llvm::enumerate(readIntegers(array)))
      std::memcpy(&data[index * bytes], &value, bytes);
  }

  ArrayRef<int64_t> shape = array.getShape();
  std::string header = llvm::formatv(
      "{{'descr': '{0}{1}', 'fortran_order': False, 'shape': ({2}{3}), }",
      dtype.back() == '1' ? '|' : '<', dtype,
      llvm::make_range(shape.begin(), shape.end()),
      shape.size() == 1 ? "," : "");
  std::string file = (magic + "\x01").str() + std::string(3, '\0');
  header.resize(
      llvm::alignTo(file.size() + header.size() + 1, headerAlignment) -
          file.size(),
      ' ');
  header.back() = '\n';
  endian::write16le(&file[file.size() - 2], header.size());
  return file + header + data;
}
