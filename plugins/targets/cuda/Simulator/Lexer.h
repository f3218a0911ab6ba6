// The tokens of PTX.

#ifndef GRAFT_CUDA_SIMULATOR_LEXER_H
#define GRAFT_CUDA_SIMULATOR_LEXER_H

#include "llvm/ADT/StringExtras.h"

namespace graft::sim::ptx {

/// A token is a word with its dots, a number, a string or one other character.
class Lexer {
public:
  explicit Lexer(llvm::StringRef text) : rest(text) { next(); }

  /// Gives the current token, and moves on.
  llvm::StringRef next() {
    skipSpace();
    size_t length = 0;
    if (rest.starts_with("\"")) {
      for (length = 1; length < rest.size() && rest[length] != '"'; ++length)
        length += rest[length] == '\\';
      ++length;
    } else {
      while (length < rest.size() && isInWord(rest[length]))
        length += rest.substr(length + 1).starts_with("::") ? 3 : 1;
    }
    llvm::StringRef last = token;
    token = rest.take_front(std::max<size_t>(length, 1));
    rest = rest.substr(token.size());
    return last;
  }

  bool consume(llvm::StringRef wanted) {
    if (token != wanted)
      return false;
    next();
    return true;
  }

  /// Ends the tokens early.
  void stop() { rest = token = ""; }

  static bool isInWord(char c) {
    return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%' || c == '.';
  }

  /// Empty at the end.
  llvm::StringRef token;
  unsigned line = 1;

private:
  void skipSpace() {
    for (size_t length = 1; length != 0; rest = rest.substr(length)) {
      if (rest.starts_with("//"))
        length = rest.find('\n');
      else if (rest.starts_with("/*"))
        length = std::min(rest.find("*/", 2), rest.size()) + 2;
      else
        length = !rest.empty() && llvm::isSpace(rest.front());
      line += rest.take_front(length).count('\n');
    }
  }

  llvm::StringRef rest;
};

} // namespace graft::sim::ptx

#endif // GRAFT_CUDA_SIMULATOR_LEXER_H
