#include "Tune/Inputs.h"

#include "graft/Files.h"
#include "graft/Inputs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace graft;

std::string graft::hashBytes(StringRef bytes) {
  return utohexstr(xxh3_64bits(bytes), /*LowerCase=*/true, 16);
}

std::string graft::hashFile(const std::string &path) {
  static FileHashes hashes;
  auto [entry, isNew] = hashes.try_emplace(path);
  if (isNew && sys::fs::is_regular_file(path))
    if (auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false))
      entry->second = hashBytes((*file)->getBuffer());
  return entry->second;
}

/// A third party's plugin may be installed among the bundled ones.
static bool isBundled(StringRef path) {
  return path.starts_with(getInstallPath("share/graft/configs/")) ||
         path.starts_with(getInstallPath("lib/graft/plugins/libGraft"));
}

FileHashes DeclaredInputs::get() const {
  FileHashes hashes;
  for (const std::string &recorded : getRecordedInputs()) {
    std::string path = makeAbsolute(recorded);
    if (excluded.contains(recorded) || excluded.contains(path) ||
        isBundled(path))
      continue;
    if (std::string contents = hashFile(path); !contents.empty())
      hashes[path] = contents;
  }
  return hashes;
}

std::string DeclaredInputs::takeHash() {
  std::set<std::string> contents;
  for (const auto &[path, hash] : get()) {
    excluded.insert(path);
    contents.insert(hash);
  }
  return contents.empty() ? "" : hashBytes(join(contents, ";"));
}
