#include "graft/Spelling.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;

StringRef graft::findNearestName(StringRef name, ArrayRef<StringRef> known) {
  StringRef nearest;
  unsigned limit = std::max<size_t>(2, name.size() / 3);
  unsigned least = limit + 1;
  for (StringRef candidate : known) {
    unsigned distance = name.edit_distance_insensitive(candidate, true, limit);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string graft::suggestName(StringRef name, ArrayRef<StringRef> known) {
  if (StringRef nearest = findNearestName(name, known); !nearest.empty())
    return ("; did you mean '" + nearest + "'?").str();
  if (known.empty())
    return "";
  return "; expected one of '" + llvm::join(known, "', '") + "'";
}

/// If `diag` is MLIR's error for an unknown op of ours, adds a hint to it.
static void addOpNameHint(Diagnostic &diag) {
  constexpr StringLiteral prefix = "transform.graft.";
  std::string message = diag.str();
  StringRef text = message;
  bool isUnknownOp =
      (text.starts_with("custom op '") && text.contains("' is unknown")) ||
      text.starts_with("unregistered operation '");
  StringRef name = text.split('\'').second.split('\'').first;
  if (!isUnknownOp || !name.consume_front(prefix))
    return;

  MLIRContext *context = diag.getLocation().getContext();
  SmallVector<StringRef> known;
  for (OperationName op : context->getRegisteredOperations())
    if (StringRef rest = op.getStringRef(); rest.consume_front(prefix))
      known.push_back(rest);

  std::string upstream = ("transform." + name).str();
  StringRef nearest = findNearestName(name, known);
  if (RegisteredOperationName::lookup(upstream, context))
    diag << "; no loaded plugin has a twin of '" << Twine(upstream) << "'";
  else if (!nearest.empty())
    diag << "; did you mean '" << prefix + nearest << "'?";
  else
    diag << "; no loaded plugin has an op of this name or a similar one";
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
