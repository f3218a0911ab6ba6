// graft-tblgen: generates a plugin's registration, manifest and op reference.
// graft_add_plugin() runs it.

#include "Description.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/TableGen/Main.h"

using namespace llvm;
using namespace graft::tblgen;

enum class Backend { Ops, Description };
static cl::opt<Backend> backend(cl::values(
    clEnumValN(Backend::Ops, "gen-ops", "Define and register a file's ops"),
    clEnumValN(Backend::Description, "gen-description",
               "Describe a file's ops as JSON")));

static cl::SubCommand plugin("plugin", "Write a plugin's entry point and docs");
static cl::list<std::string> inputs(cl::Positional, cl::sub(plugin),
                                    cl::desc("<description.json>..."));
static cl::opt<std::string> name("name", cl::sub(plugin), cl::Required);
static cl::opt<std::string> version("plugin-version", cl::sub(plugin));
static cl::opt<std::string> mlir("mlir", cl::sub(plugin), cl::Required);
static cl::opt<std::string> compiler("compiler", cl::sub(plugin));
static cl::opt<std::string> hook("register", cl::sub(plugin));
static cl::opt<std::string> passesHook("register-passes", cl::sub(plugin));
static cl::opt<std::string> entryPath("entry", cl::sub(plugin), cl::Required);
static cl::opt<std::string> docsPath("docs", cl::sub(plugin), cl::Required);

static void writePlugin() {
  ExitOnError check("graft-tblgen: error: ");
  PluginDescription description{name, version,    mlir, compiler,
                                hook, passesHook, {}};
  StringSet<> opNames;
  for (const std::string &path : inputs) {
    auto text = check(errorOrToExpected(MemoryBuffer::getFile(path)));
    description.files.push_back(
        check(json::parse<FileDescription>(text->getBuffer())));
    for (const OpDescription &op : description.files.back().ops)
      if (!opNames.insert(op.name).second)
        check(createStringError("the plugin defines '" + op.name + "' twice"));
  }
  auto write = [&](StringRef path, auto emit) {
    check(writeToOutput(path, [&](raw_ostream &os) {
      emit(description, os);
      return Error::success();
    }));
  };
  write(entryPath, emitEntry);
  write(docsPath, emitReference);
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  if (plugin) {
    writePlugin();
    return 0;
  }
  return TableGenMain(
      argv[0], [](raw_ostream &os, const RecordKeeper &records) {
        (backend == Backend::Ops ? emitOps : emitDescription)(records, os);
        return false;
      });
}
