#include "Weights/Safetensors.h"

#include "Support/Json.h"
#include "graft/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace graft;

/// The limit of the format's own library.
constexpr uint64_t maxHeaderBytes = 100'000'000;
/// Nothing for a name that is no type's. The format gains types, whose names
/// all hold their widths, as in "BF16" and "F8_E5M2".
static std::optional<uint64_t> getBits(StringRef type) {
  uint64_t bits = 8;
  StringRef rest = type.drop_while(isUpper);
  if (type != "BOOL" && (rest == type || rest.consumeInteger(10, bits)))
    return std::nullopt;
  return bits;
}

static bool readSizes(const json::Object &entry, StringRef key,
                      std::vector<int64_t> &sizes) {
  const json::Value *list = entry.get(key);
  json::Path::Root root;
  return list && fromJSON(*list, sizes, root) &&
         all_of(sizes, [](int64_t size) { return size >= 0; });
}

static Error readTensor(const json::Value &value, StringRef data,
                        StoredTensor &tensor) {
  auto refuse = [&](const Twine &problem) {
    return createStringError("the tensor '" + tensor.name + "' " + problem);
  };
  const json::Object *entry = value.getAsObject();
  if (!entry)
    return refuse("is not described by an object");
  tensor.type = entry->getString("dtype").value_or("");
  std::optional<uint64_t> bits = getBits(tensor.type);
  if (!bits)
    return refuse("has the unknown dtype '" + tensor.type + "'");
  if (!readSizes(*entry, "shape", tensor.shape))
    return refuse("needs a shape, as a list of numbers of 0 or more");
  std::vector<int64_t> offsets;
  if (!readSizes(*entry, "data_offsets", offsets) || offsets.size() != 2 ||
      offsets[0] > offsets[1])
    return refuse("needs data_offsets, as a start and an end");
  if (static_cast<uint64_t>(offsets[1]) > data.size())
    return refuse("ends at the offset " + Twine(offsets[1]) +
                  ", but there are " + Twine(data.size()) +
                  " bytes of data; is the file cut short?");
  tensor.bytes = data.slice(offsets[0], offsets[1]);
  for (int64_t extent : tensor.shape)
    bits = SaturatingMultiply<uint64_t>(*bits, extent);
  if (*bits != 8 * tensor.bytes.size())
    return refuse("has data_offsets " + Twine(tensor.bytes.size()) +
                  " bytes apart, but its shape and dtype take " +
                  Twine(divideCeil(*bits, 8)));
  return Error::success();
}

/// The format gives each byte to exactly one tensor.
static Error checkCover(MutableArrayRef<StoredTensor> tensors, StringRef data) {
  sort(tensors, [](const StoredTensor &a, const StoredTensor &b) {
    return std::tuple(a.bytes.begin(), a.bytes.end(), StringRef(a.name)) <
           std::tuple(b.bytes.begin(), b.bytes.end(), StringRef(b.name));
  });
  const char *end = data.begin();
  StringRef previous;
  for (const StoredTensor &tensor : tensors) {
    if (tensor.bytes.begin() < end)
      return createStringError("the data_offsets of the tensors '" + previous +
                               "' and '" + tensor.name + "' overlap");
    if (tensor.bytes.begin() > end)
      return createStringError("the data_offsets of the tensor '" +
                               tensor.name + "' leave a gap before it");
    end = tensor.bytes.end();
    previous = tensor.name;
  }
  if (end != data.end())
    return createStringError("no tensor's data_offsets cover the last " +
                             Twine(data.end() - end) + " bytes");
  return Error::success();
}

static Expected<std::vector<StoredTensor>> readTensors(const MappedFile &file) {
  StringRef rest = file->getBuffer();
  if (rest.size() < sizeof(uint64_t))
    return createStringError("it is too short to have a header");
  uint64_t length = support::endian::read64le(rest.data());
  rest = rest.drop_front(sizeof length);
  if (length > std::min<uint64_t>(rest.size(), maxHeaderBytes))
    return createStringError(
        "it starts with a header length of " + Twine(length) +
        ", which is more than " +
        (length > rest.size() ? "the file holds" : "the limit of 100 MB"));
  StringRef text = rest.take_front(length), data = rest.drop_front(length);
  Expected<json::Value> header = parseJson(text);
  if (!header)
    return createStringError("its header is not JSON: " +
                             toString(header.takeError()));
  if (!header->getAsObject())
    return createStringError("its header is not a JSON object");

  std::vector<StoredTensor> tensors;
  for (const auto &[name, entry] : *header->getAsObject()) {
    if (name == "__metadata__")
      continue;
    tensors.push_back({name.str(), "", {}, "", file});
    if (Error error = readTensor(entry, data, tensors.back()))
      return error;
  }
  if (Error error = checkCover(tensors, data))
    return error;
  return tensors;
}

FailureOr<std::vector<StoredTensor>> graft::readSafetensors(StringRef path) {
  ErrorOr<MappedFile> file = mapFile(path);
  if (!file)
    return reportError("cannot read the weights '" + path +
                       "': " + file.getError().message());
  Expected<std::vector<StoredTensor>> tensors = readTensors(*file);
  if (!tensors)
    return reportError("'" + path + "' is not a valid safetensors file: " +
                       toString(tensors.takeError()));
  return std::move(*tensors);
}
