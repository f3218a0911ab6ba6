#include "Editor/Findings.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/ToolUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;
namespace json = llvm::json;

StringRef graft::getLine(StringRef text, size_t number) {
  for (; number != 0 && !text.empty(); --number)
    text = text.split('\n').second;
  return text.split('\n').first;
}

StringRef graft::getWordAt(StringRef line, size_t column) {
  auto isOfName = [](char c) {
    return llvm::isAlnum(c) || c == '_' || c == '.';
  };
  size_t start = std::min(column, line.size());
  while (start != 0 && isOfName(line[start - 1]))
    --start;
  return line.substr(start).take_while(isOfName);
}

json::Object graft::getRange(size_t lineNumber, StringRef line,
                             StringRef word) {
  auto at = [&](const char *place) {
    return json::Object{{"line", lineNumber},
                        {"character", place - line.begin()}};
  };
  return json::Object{{"start", at(word.begin())}, {"end", at(word.end())}};
}

namespace {

/// What lies between two of MLIR's split markers.
struct Chunk {
  json::Object locate(Location location) const {
    auto place = location->findInstanceOf<FileLineColLoc>();
    if (!place || place.getFilename() != uri || place.getLine() == 0)
      return getRange(firstLine, text, text.take_front(0));
    StringRef line = getLine(text, place.getLine() - 1);
    return getRange(firstLine + place.getLine() - 1, line,
                    getWordAt(line, place.getColumn() - 1));
  }

  json::Object convert(Diagnostic &diag) const {
    constexpr int error = 1, warning = 2;
    json::Array notes;
    for (const Diagnostic &note : diag.getNotes())
      notes.push_back(json::Object{
          {"location", json::Object{{"uri", uri.str()},
                                    {"range", locate(note.getLocation())}}},
          {"message", json::fixUTF8(note.str())}});
    return json::Object{
        {"range", locate(diag.getLocation())},
        {"severity",
         diag.getSeverity() == DiagnosticSeverity::Error ? error : warning},
        {"source", "graft"},
        {"message", json::fixUTF8(diag.str())},
        {"relatedInformation", std::move(notes)}};
  }

  StringRef uri, text;
  size_t firstLine;
};

} // namespace

/// The handler is older than the one that adds hints to unknown ops, which
/// comes with the transform dialect, and so it sees them.
DocumentChecker::DocumentChecker(const DialectRegistry &registry)
    : context(registry, MLIRContext::Threading::DISABLED) {
  context.getDiagEngine().registerHandler(
      [this](Diagnostic &diag) { said.push_back(std::move(diag)); });
}

/// The server has reported the error, but with a hint only in the first part
/// that has a step.
static void addHint(const Diagnostic &error, json::Array &diagnostics) {
  std::string message = json::fixUTF8(error.str());
  for (json::Value &other : diagnostics)
    if (StringRef(message).starts_with(
            (*other.getAsObject()->getString("message") + ";").str()))
      (*other.getAsObject())["message"] = message;
}

void DocumentChecker::check(StringRef uri, StringRef text,
                            json::Array &diagnostics) {
  const PassInfo *pass = PassInfo::lookup("graft-check-schedule");
  PassManager manager(&context);
  manager.enableVerifier(false);
  if (!pass || failed(pass->addToPipeline(
                   manager, "", [](const Twine &) { return failure(); })))
    return;
  size_t nextLine = 0;
  for (StringRef part : llvm::split(text, kDefaultSplitMarker)) {
    Chunk chunk{uri, part, nextLine};
    nextLine += part.count('\n');
    if (!part.contains("transform."))
      continue;
    // A name is known to be wrong only if its dialect is loaded.
    context.loadAllAvailableDialects();
    auto module = parseSourceString<ModuleOp>(part.str(), &context, uri);
    for (const Diagnostic &error : std::exchange(said, {}))
      addHint(error, diagnostics);
    if (module)
      std::ignore = manager.run(*module);
    for (Diagnostic &found : std::exchange(said, {}))
      diagnostics.push_back(chunk.convert(found));
  }
}
