// The mistakes of a schedule that MLIR's verifier does not find.

#ifndef GRAFT_HOST_EDITOR_FINDINGS_H
#define GRAFT_HOST_EDITOR_FINDINGS_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/JSON.h"

namespace graft {

class DocumentChecker {
public:
  explicit DocumentChecker(const mlir::DialectRegistry &registry);

  /// Adds to the protocol's `diagnostics`, which MLIR's server gave, what
  /// graft-check-schedule says of each part of the document that parses.
  void check(llvm::StringRef uri, llvm::StringRef text,
             llvm::json::Array &diagnostics);

private:
  mlir::MLIRContext context;
  /// What the context has said of the current part.
  std::vector<mlir::Diagnostic> said;
};

/// The run of characters around `column` that could be an op's name.
llvm::StringRef getWordAt(llvm::StringRef line, size_t column);

/// The protocol's range of `word`, which points into `line`.
llvm::json::Object getRange(size_t lineNumber, llvm::StringRef line,
                            llvm::StringRef word);

/// Lines count from 0. One past the end is empty.
llvm::StringRef getLine(llvm::StringRef text, size_t number);

} // namespace graft

#endif // GRAFT_HOST_EDITOR_FINDINGS_H
