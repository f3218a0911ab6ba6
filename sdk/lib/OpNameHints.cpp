// What the error for an unknown transform op adds to MLIR's words.

#include "Admitted.h"
#include "graft/Files.h"
#include "graft/Spelling.h"
#include "graft/Version.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace graft;

constexpr StringLiteral transformPrefix = "transform.";
constexpr StringLiteral twinPrefix = "transform.graft.";

static std::optional<Manifest> readManifest(StringRef path) {
  using llvm::expectedToOptional;
  auto file =
      expectedToOptional(llvm::object::ObjectFile::createObjectFile(path));
  if (!file)
    return std::nullopt;
  for (llvm::object::SectionRef section : file->getBinary()->sections())
    if (expectedToOptional(section.getName()) == manifestSection)
      if (std::optional<StringRef> text =
              expectedToOptional(section.getContents()))
        return expectedToOptional(Manifest::parse(text->split('\0').first));
  return std::nullopt;
}

/// Says which plugin in the usual folders defines the op; empty if none does.
static std::string suggestPlugin(StringRef name) {
  std::string searchPath =
      llvm::sys::Process::GetEnv("GRAFT_PLUGIN_PATH").value_or("");
  std::string bundled = getBundledFolder();
  SmallVector<StringRef> folders;
  StringRef(searchPath).split(folders, ':', -1, /*KeepEmpty=*/false);
  folders.push_back(bundled);
  for (StringRef folder : folders) {
    llvm::ErrorOr<std::vector<std::string>> paths = listFiles(folder, ".so");
    if (!paths)
      continue;
    for (const std::string &path : *paths)
      if (auto manifest = isStream(path) ? std::nullopt : readManifest(path);
          manifest &&
          std::ranges::count(manifest->ops, name, &Manifest::Op::name))
        return "; it is in the plugin '" + manifest->name +
               "', which is not loaded: add --load-dialect-plugin=" + path;
  }
  return "";
}

/// Compares what follows `prefix`, which would otherwise make any two alike.
static std::string suggestOp(StringRef name, StringRef prefix,
                             MLIRContext *context) {
  SmallVector<StringRef> known;
  for (OperationName op : context->getRegisteredOperations())
    if (StringRef rest = op.getStringRef();
        rest.consume_front(prefix) && !rest.starts_with("graft_"))
      known.push_back(rest);
  StringRef nearest = findNearestName(name.drop_front(prefix.size()), known);
  if (nearest.empty())
    return "";
  return ("; did you mean '" + prefix + nearest + "'?").str();
}

static std::string getHint(StringRef name, MLIRContext *context) {
  if (std::string hint = suggestPlugin(name); !hint.empty())
    return hint;
  bool isTwin = name.starts_with(twinPrefix);
  if (std::string upstream =
          (transformPrefix + name.substr(twinPrefix.size())).str();
      isTwin && context->isOperationRegistered(upstream))
    return "; no loaded plugin has a twin of '" + upstream + "'";
  std::string hint =
      suggestOp(name, isTwin ? twinPrefix : transformPrefix, context);
  return hint.empty()
             ? "; no loaded plugin has an op of this name or a similar one"
             : hint;
}

/// If `diag` is MLIR's error for an unknown transform op, adds a hint to it.
static void addOpNameHint(Diagnostic &diag) {
  std::string message = diag.str();
  StringRef text = message;
  bool isUnknownOp =
      (text.starts_with("custom op '") && text.contains("' is unknown")) ||
      text.starts_with("unregistered operation '");
  StringRef name = text.split('\'').second.split('\'').first;
  if (isUnknownOp && name.starts_with(transformPrefix))
    diag << Twine(getHint(name, diag.getLocation().getContext()));
}

void graft::registerOpNameHints(DialectRegistry &registry) {
  // The dialect loads when the parser meets its first op, so this handler is
  // newer than the one that prints, and sees each diagnostic first.
  registry.addExtension(
      +[](MLIRContext *context, transform::TransformDialect *) {
        context->getDiagEngine().registerHandler([](Diagnostic &diag) {
          if (diag.getSeverity() == DiagnosticSeverity::Error)
            addOpNameHint(diag);
          return failure();
        });
      });
}
