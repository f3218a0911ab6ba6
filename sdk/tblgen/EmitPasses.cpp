// What is generated from a .td file of passes, beside mlir-tblgen's classes.

#include "Description.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/TableGen/Record.h"

using namespace llvm;
using namespace graft::tblgen;

static std::string getReference(const Record *pass) {
  std::string text;
  raw_string_ostream os(text);
  os << formatv("## `{0}`\n\n{1}.\n", getText(pass, "argument"),
                getText(pass, "summary"));
  if (std::string body = reindent(getText(pass, "description")); !body.empty())
    os << "\n" << body;
  std::vector<const Record *> options = pass->getValueAsListOfDefs("options");
  if (!options.empty())
    os << "\n| Option | Default | Meaning |\n|---|---|---|\n";
  for (const Record *option : options) {
    StringRef initial = getText(option, "defaultValue").trim('"');
    os << formatv("| `{0}` | {1} | {2} |\n", getText(option, "argument"),
                  initial.empty() ? "" : "`" + initial.str() + "`",
                  getText(option, "description"));
  }
  return text;
}

FileDescription graft::tblgen::describePasses(const RecordKeeper &records) {
  FileDescription file;
  for (const Record *pass :
       records.getAllDerivedDefinitionsIfDefined("PassBase")) {
    json::Array pipelines;
    if (pass->isSubClassOf("Graft_Pass"))
      pipelines = json::Array(pass->getValueAsListOfStrings("pipelineOptions"));
    file.definitions.push_back(
        {"pass", getText(pass, "argument").str(),
         getText(pass, "summary").str(),
         json::Object{{"pipeline_options", std::move(pipelines)}},
         getReference(pass), ""});
  }
  return file;
}
