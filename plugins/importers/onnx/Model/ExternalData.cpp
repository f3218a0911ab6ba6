#include "Model/ExternalData.h"

#include "Model/Node.h"
#include "graft/Inputs.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace llvm::sys;

namespace graft::onnx {

ExternalData::ExternalData(StringRef modelPath)
    : folder(path::parent_path(modelPath)) {}

Expected<std::shared_ptr<MemoryBuffer>> ExternalData::open(StringRef location) {
  auto refuse = [&](const Twine &cause) {
    return createStringError("cannot read its external data " +
                             quote(location) + ": " + cause);
  };
  if (location.empty() || location.contains('\0') ||
      path::is_absolute(location) ||
      is_contained(make_range(path::begin(location), path::end(location)),
                   ".."))
    return refuse("expected a relative path without '..'");
  SmallString<128> given(folder), root, real;
  path::append(given, location);
  std::error_code error = fs::real_path(folder.empty() ? "." : folder, root);
  if (!error)
    error = fs::real_path(given, real);
  if (error)
    return refuse(error.message());
  if (!real.starts_with(root == "/" ? "/" : (root + "/").str()))
    return refuse("a link leads out of the model's folder");
  if (!fs::is_regular_file(real))
    return refuse("it is not a regular file");

  std::shared_ptr<MemoryBuffer> &file = files[real];
  if (!file) {
    auto opened = MemoryBuffer::getFile(real, /*IsText=*/false,
                                        /*RequiresNullTerminator=*/false);
    if (!opened)
      return refuse(opened.getError().message());
    file = std::move(*opened);
  }
  recordInput(given);
  return file;
}

Expected<Bytes> ExternalData::read(const proto::TensorProto &tensor,
                                   uint64_t size) {
  StringRef location;
  uint64_t offset = 0;
  for (const proto::StringStringEntryProto &entry : tensor.external_data()) {
    StringRef key = entry.key(), value = entry.value();
    if (key == "location")
      location = value;
    else if ((key == "offset" || key == "length") &&
             value.getAsInteger(10, key == "offset" ? offset : size))
      return createStringError("expected a number as the " + key +
                               " of its external data, got " + quote(value));
  }
  Expected<std::shared_ptr<MemoryBuffer>> file = open(location);
  if (!file)
    return file.takeError();
  StringRef data = (*file)->getBuffer();
  if (offset > data.size() || size > data.size() - offset)
    return createStringError("expected " + Twine(size) + " bytes at " +
                             Twine(offset) + " in " + quote(location) +
                             ", which has " + Twine(data.size()));
  return Bytes{data.substr(offset, size), *file};
}

} // namespace graft::onnx
