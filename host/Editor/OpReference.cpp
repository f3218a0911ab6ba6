#include "Editor/OpReference.h"

#include "Plugins/PluginSet.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace graft;

static std::string findEntry(StringRef name) {
  for (const Manifest *manifest : PluginSet::get().getManifests()) {
    auto op = std::ranges::find(manifest->ops, name, &Manifest::Op::name);
    if (op == manifest->ops.end())
      continue;
    std::string heading = "## `" + op->name + "`\n";
    auto page = MemoryBuffer::getFile(
        sys::path::parent_path(PluginSet::get().getPath(*manifest)) + "/" +
        manifest->name + ".md");
    StringRef entry =
        page ? (*page)->getBuffer().split(heading).second.split("\n## `").first
             : "";
    return heading + (entry.empty() ? "\n" + op->summary : entry.str());
  }
  return "";
}

std::string graft::describeOp(StringRef name) {
  std::string entry = findEntry(name);
  if (!entry.empty() || !name.consume_front("transform."))
    return entry;
  entry = findEntry(("transform.graft." + name).str());
  return entry.empty()
             ? ""
             : "`graft-interpreter` runs this step as its twin.\n\n" + entry;
}
