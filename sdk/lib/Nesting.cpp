#include "graft/Nesting.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Operation.h"

using namespace mlir;

constexpr size_t maxBrackets = 1000;
constexpr size_t maxRegions = 400;

/// The position of the quote that ends the string which starts at `start`.
static size_t skipString(StringRef text, size_t start) {
  // A string may hold all of a model's weights, and `find` is the fastest way
  // through it.
  size_t end = std::min(text.find('"', start + 1), text.size());
  if (StringRef inside = text.slice(start, end);
      !inside.contains('\\') && !inside.contains('\n'))
    return end;
  size_t i = start + 1;
  while (i < text.size() && text[i] != '"' && text[i] != '\n')
    i += text[i] == '\\' ? 2 : 1;
  return i;
}

/// The position of the first bracket past the limit, if there is one.
static std::optional<size_t> findTooDeep(StringRef text) {
  SmallString<64> open;
  for (size_t i = 0; i < text.size(); ++i) {
    switch (char c = text[i]) {
    case '"':
      i = skipString(text, i);
      break;
    case '/':
      if (text.substr(i).starts_with("//"))
        i = std::min(text.find('\n', i), text.size());
      break;
    case '<':
    case '(':
    case '[':
    case '{':
      open.push_back(c);
      if (open.size() > maxBrackets)
        return i;
      break;
    case '>':
      if (open.ends_with("<") && text[i - 1] != '-')
        open.pop_back();
      break;
    case ')':
    case ']':
    case '}':
      // A '<' that is still open was a comparison.
      open.truncate(open.str().rtrim('<').size());
      if (!open.empty())
        open.pop_back();
      break;
    default:
      break;
    }
  }
  return std::nullopt;
}

LogicalResult graft::checkTextNesting(llvm::MemoryBufferRef source) {
  std::optional<size_t> position =
      isBytecode(source) ? std::nullopt : findTooDeep(source.getBuffer());
  if (!position)
    return success();
  StringRef before = source.getBuffer().take_front(*position);
  llvm::errs() << source.getBufferIdentifier() << ":" << before.count('\n') + 1
               << ":" << *position - before.rfind('\n')
               << ": error: the IR nests deeper than the limit of "
               << maxBrackets << " brackets\n";
  return failure();
}

static LogicalResult checkDepth(Operation *op, size_t depth) {
  if (depth > maxRegions)
    return emitError(op->getLoc(), "the IR nests deeper than the limit of ")
           << maxRegions << " regions";
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      if (failed(checkDepth(&inner, depth + 1)))
        return failure();
  return success();
}

LogicalResult graft::checkRegionNesting(Operation *root) {
  return checkDepth(root, 0);
}
