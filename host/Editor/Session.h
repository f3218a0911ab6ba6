// What Graft adds to the messages of MLIR's language server, which has no hooks
// of its own.

#ifndef GRAFT_HOST_EDITOR_SESSION_H
#define GRAFT_HOST_EDITOR_SESSION_H

#include "Editor/Findings.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

namespace graft {

/// The server answers each message before it reads the next.
class Session {
public:
  explicit Session(const mlir::DialectRegistry &registry) : checker(registry) {}

  /// Sees a message from the editor, before the server does.
  void observe(const llvm::json::Object &message);

  /// Adds to a message from the server.
  void amend(llvm::json::Object &message);

private:
  DocumentChecker checker;
  /// The text of each open document, by its path.
  llvm::StringMap<std::string> documents;
  /// If the last message asks about a plugin's op, the answer.
  std::optional<llvm::json::Object> hoverRange;
  std::string hoverText;
};

} // namespace graft

#endif // GRAFT_HOST_EDITOR_SESSION_H
