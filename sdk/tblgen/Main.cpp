// graft-tblgen: generates a plugin's registration, manifest and reference.
// graft_add_plugin() runs it.

#include "Description.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/TableGen/Main.h"

using namespace llvm;
using namespace graft::tblgen;

enum class Backend {
  Ops,
  Factories,
  DescribeOps,
  DescribePasses,
  DescribeProvided
};
static cl::opt<Backend> backend(cl::values(
    clEnumValN(Backend::Ops, "gen-ops", "Define and register a file's ops"),
    clEnumValN(
        Backend::Factories, "gen-factories",
        "Declare the factories of a file's targets, devices and importers"),
    clEnumValN(Backend::DescribeOps, "gen-description",
               "Describe a file's ops as JSON"),
    clEnumValN(Backend::DescribePasses, "gen-pass-description",
               "Describe a file's passes as JSON"),
    clEnumValN(Backend::DescribeProvided, "gen-provided-description",
               "Describe a file's targets, devices and importers as JSON")));

static cl::SubCommand plugin("plugin", "Write a plugin's entry point and docs");
static cl::list<std::string> inputs(cl::Positional, cl::sub(plugin),
                                    cl::desc("<description.json>..."));
static cl::opt<std::string> name("name", cl::sub(plugin), cl::Required);
static cl::opt<std::string> version("plugin-version", cl::sub(plugin));
static cl::opt<std::string> mlir("mlir", cl::sub(plugin), cl::Required);
static cl::opt<std::string> compiler("compiler", cl::sub(plugin));
static cl::opt<std::string> hook("register", cl::sub(plugin));
static cl::opt<std::string> passesHook("register-passes", cl::sub(plugin));
static cl::list<std::string> loads("loads", cl::sub(plugin));
static cl::opt<std::string> partOf("part-of", cl::sub(plugin));
static cl::opt<std::string> entryPath("entry", cl::sub(plugin), cl::Required);
static cl::opt<std::string> docsPath("docs", cl::sub(plugin), cl::Required);

static void writePlugin() {
  ExitOnError check("graft-tblgen: error: ");
  PluginDescription description{name,
                                version,
                                mlir,
                                compiler,
                                hook,
                                passesHook,
                                {loads.begin(), loads.end()},
                                partOf,
                                {}};
  StringSet<> names;
  for (const std::string &path : inputs) {
    auto text = check(errorOrToExpected(MemoryBuffer::getFile(path)));
    description.files.push_back(
        check(json::parse<FileDescription>(text->getBuffer())));
    for (const Definition &one : description.files.back().definitions)
      if (!names.insert(one.kind + " " + one.name).second)
        check(createStringError("the plugin defines '" + one.name + "' twice"));
  }
  if (!description.getAll("pass").empty() && passesHook.empty())
    check(createStringError("a plugin with PASSES needs REGISTER_PASSES"));
  auto write = [&](StringRef path, auto emit) {
    // LLVM's writeToOutput fails on a path that holds a `%`.
    std::error_code error;
    ToolOutputFile file(path, error, sys::fs::OF_None);
    if (!error) {
      emit(description, file.os());
      file.os().flush();
      error = file.os().error();
    }
    if (error)
      check(createFileError(path, error));
    file.keep();
  };
  write(entryPath, emitEntry);
  write(docsPath, emitReference);
}

static bool generate(raw_ostream &os, const RecordKeeper &records) {
  switch (backend.getValue()) {
  case Backend::Ops:
    emitOps(records, os);
    break;
  case Backend::Factories:
    emitFactories(describeProvided(records).definitions, os);
    break;
  case Backend::DescribeOps:
    os << toJSON(describeOps(records));
    break;
  case Backend::DescribePasses:
    os << toJSON(describePasses(records));
    break;
  case Backend::DescribeProvided:
    os << toJSON(describeProvided(records));
    break;
  }
  return false;
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  if (plugin) {
    writePlugin();
    return 0;
  }
  return TableGenMain(argv[0], generate);
}
