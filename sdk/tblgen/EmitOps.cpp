// What is generated from a .td file of ops.

#include "Description.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/Record.h"

using namespace llvm;
using namespace graft::tblgen;

static std::vector<const Record *> getOps(const RecordKeeper &records) {
  std::vector<const Record *> ops =
      records.getAllDerivedDefinitionsIfDefined("Op");
  for (const Record *op : ops)
    if (!op->isSubClassOf("Graft_Op"))
      PrintFatalError(op, "expected an op derived from Graft_Op or "
                          "Graft_EachOp, which graft/Op.td defines");
  return ops;
}

static std::string getOpName(const Record *op) {
  return "transform." + op->getValueAsString("opName").str();
}

/// As in mlir-tblgen, a prefix up to the first underscore is not part of it.
static std::string getClassName(const Record *op) {
  auto [prefix, rest] = op->getName().split('_');
  StringRef name = prefix.empty() || rest.empty() ? op->getName() : rest;
  return (op->getValueAsString("cppNamespace") + "::" + name).str();
}

static std::string getStem(const RecordKeeper &records) {
  return sys::path::stem(records.getInputFilename()).str();
}

/// If no source file includes X.ops.inc, the linker says that this is missing.
static std::string getRegistrar(const RecordKeeper &records) {
  std::string name = "someSourceMustInclude_" + getStem(records) + "_ops_inc";
  std::ranges::replace_if(name, std::not_fn(isAlnum), '_');
  return name;
}

void graft::tblgen::emitOps(const RecordKeeper &records, raw_ostream &os) {
  os << formatv(
      R"(// Generated. Include it in one source file, after the payload's headers.
#include "graft/Op.h"
#include "graft/PluginEntry.h"
#define GET_OP_CLASSES
#include "{0}.h.inc"
#define GET_OP_CLASSES
#include "{0}.cpp.inc"

void {1}(::mlir::Dialect &dialect);
void {1}(::mlir::Dialect &dialect) {{
  (void)dialect;
)",
      getStem(records), getRegistrar(records));
  for (const Record *op : getOps(records)) {
    for (StringRef dialect : op->getValueAsListOfStrings("generates"))
      os << formatv("  ::graft::detail::loadGeneratedDialect(dialect, \"{0}\", "
                    "\"{1}\");\n",
                    dialect, getOpName(op));
    os << formatv(
        "  if (::graft::detail::isOpNameFree(dialect, \"{0}\"))\n"
        "    ::mlir::RegisteredOperationName::insert<{1}>(dialect);\n",
        getOpName(op), getClassName(op));
  }
  os << "}\n";
}

/// A table row for each operand, attribute or result in the dag `field`.
static void emitRows(const Record *op, StringRef field, raw_ostream &os) {
  const DagInit *dag = op->getValueAsDag(field);
  std::vector<StringRef> params = op->getValueAsListOfStrings("paramNames");
  for (auto [init, name] : zip(dag->getArgs(), dag->getArgNames())) {
    if (!name || is_contained({"params", "param_names"}, name->getValue()))
      continue;
    const Record *constraint = cast<DefInit>(init)->getDef();
    if (constraint->isSubClassOf("OpVariable"))
      constraint = constraint->getValueAsDef("constraint");

    std::string role = field == "results" ? "result" : "operand";
    if (constraint->isSubClassOf("Optional"))
      role.insert(0, "optional ");
    if (constraint->isSubClassOf("Property"))
      role = "property";
    if (constraint->isSubClassOf("Attr"))
      role = constraint->getValueAsBit("isOptional") ||
                     !getText(constraint, "defaultValue").empty()
                 ? "optional attribute"
                 : "attribute";
    if (is_contained(params, name->getValue()))
      role += ", or in `params`";

    std::string holds = getText(constraint, "summary").str();
    for (auto [from, to] :
         {std::pair{"TransformHandleTypeInterface instance", "handle"},
          {"TransformParamTypeInterface instance", "param"},
          {"TransformValueHandleTypeInterface instance", "value handle"}})
      holds = join(split(holds, from), to);
    os << formatv("| `{0}` | {1} | {2} |\n", name->getValue(), role, holds);
  }
}

static std::string getReference(const Record *op) {
  std::string text;
  raw_string_ostream os(text);
  os << formatv("## `{0}`\n\n{1}.\n\n", getOpName(op), getText(op, "summary"));
  if (std::string body = reindent(getText(op, "description")); !body.empty())
    os << body << "\n";
  if (StringRef format = getText(op, "assemblyFormat"); !format.empty())
    os << "```\n" << reindent(format) << "```\n\n";

  os << "| Name | Role | Holds |\n|---|---|---|\n";
  emitRows(op, "arguments", os);
  emitRows(op, "results", os);

  std::vector<StringRef> refusals = op->getValueAsListOfStrings("refuses");
  if (!refusals.empty())
    os << "\nIt refuses:\n\n- " << join(refusals, "\n- ") << "\n";

  if (StringRef steps = getText(op, "exampleSteps"); !steps.empty())
    os << "\n```mlir\n!op = !transform.any_op\n"
       << reindent(getText(op, "examplePayload"))
       << "module attributes {transform.with_named_sequence} {\n"
          "  transform.named_sequence @__transform_main(%root: !op) {\n"
       << reindent(steps, 4) << "    transform.yield\n  }\n}\n```\n";
  return text;
}

FileDescription graft::tblgen::describeOps(const RecordKeeper &records) {
  FileDescription file{getRegistrar(records), {}, {}};
  for (const Record *op : getOps(records)) {
    file.definitions.push_back({"op", getOpName(op),
                                getText(op, "summary").str(), json::Object(),
                                getReference(op), ""});
    if (op->getValueAsBit("keepsMeaning"))
      file.keepMeaning.push_back(getOpName(op));
  }
  return file;
}
