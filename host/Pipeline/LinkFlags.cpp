#include "Pipeline/LinkFlags.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace graft;

std::string graft::formatResponseFile(ArrayRef<std::string> flags) {
  std::string text;
  for (StringRef flag : flags) {
    text += '"';
    for (char c : flag)
      text.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
    text += "\"\n";
  }
  return text;
}

std::string graft::formatLinkFlags(const Config &config) {
  std::vector<std::string> flags;
  for (const Setting &file : config.link) {
    file_magic magic;
    if (!identify_magic(file.text, magic) &&
        magic == file_magic::elf_shared_object)
      flags.insert(flags.end(),
                   {"-Xlinker", file.text, "-Xlinker",
                    "-rpath=" + sys::path::parent_path(file.text).str()});
  }
  if (flags.empty())
    return "";
  // The flags may come before the object that needs them.
  flags.insert(flags.begin(), "-Wl,--push-state,--no-as-needed");
  flags.emplace_back("-Wl,--pop-state");
  return formatResponseFile(flags);
}
