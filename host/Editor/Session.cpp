#include "Editor/Session.h"

#include "Editor/OpReference.h"

#include "llvm/Support/LSP/Protocol.h"

using namespace llvm;
using namespace graft;

/// The value at a path of keys; null if there is none.
static const json::Value &at(const json::Object &object,
                             ArrayRef<StringRef> keys) {
  static const json::Value null = nullptr;
  const json::Value *value = object.get(keys.front());
  for (StringRef key : keys.drop_front())
    value = value && value->getAsObject() ? value->getAsObject()->get(key)
                                          : nullptr;
  return value ? *value : null;
}

/// The server may spell a URI otherwise than the editor did.
static std::string getPath(const json::Value &uri) {
  std::optional<lsp::URIForFile> file = expectedToOptional(
      lsp::URIForFile::fromURI(uri.getAsString().value_or("")));
  return file ? file->file().str() : "";
}

void Session::observe(const json::Object &message) {
  hoverRange.reset();
  StringRef method = message.getString("method").value_or("");
  if (!method.consume_front("textDocument/"))
    return;
  std::string path = getPath(at(message, {"params", "textDocument", "uri"}));
  if (method == "didOpen") {
    documents[path] = at(message, {"params", "textDocument", "text"})
                          .getAsString()
                          .value_or("");
  } else if (method == "didChange") {
    // The server asks for whole documents.
    const json::Array *changes =
        at(message, {"params", "contentChanges"}).getAsArray();
    if (changes && changes->size() == 1 && changes->front().getAsObject())
      documents[path] =
          changes->front().getAsObject()->getString("text").value_or("");
  } else if (method == "didClose") {
    documents.erase(path);
  } else if (method == "hover" && documents.contains(path)) {
    auto get = [&](StringRef key) {
      return at(message, {"params", "position", key}).getAsUINT64().value_or(0);
    };
    StringRef line = getLine(documents[path], get("line"));
    StringRef word = getWordAt(line, get("character"));
    hoverText = json::fixUTF8(describeOp(word));
    if (!hoverText.empty())
      hoverRange = getRange(get("line"), line, word);
  }
}

void Session::amend(json::Object &message) {
  if (hoverRange && message.get("result")) {
    if (std::optional<StringRef> own =
            at(message, {"result", "contents", "value"}).getAsString())
      hoverText += "\n\n---\n\n" + own->str();
    message["result"] = json::Object{
        {"contents", json::Object{{"kind", "markdown"}, {"value", hoverText}}},
        {"range", std::move(*hoverRange)}};
    hoverRange.reset();
  }
  if (message.getString("method") != "textDocument/publishDiagnostics")
    return;
  const json::Value &uri = at(message, {"params", "uri"});
  auto document = documents.find(getPath(uri));
  if (document != documents.end())
    checker.check(*uri.getAsString(), document->second,
                  *message.getObject("params")->getArray("diagnostics"));
}
