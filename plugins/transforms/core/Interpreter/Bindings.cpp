#include "Interpreter/Bindings.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;
using transform::MappedValue;

static FailureOr<Operation *> findRoot(Operation *anchor, StringRef tag) {
  if (tag.empty())
    return anchor;
  StringRef key = transform::TransformDialect::kTargetTagAttrName;
  SmallVector<Operation *> tagged;
  anchor->walk([&](Operation *op) {
    if (auto value = op->getAttrOfType<StringAttr>(key); value && value == tag)
      tagged.push_back(op);
  });
  if (tagged.size() == 1)
    return tagged.front();

  InFlightDiagnostic diag = emitError(anchor->getLoc());
  diag << "expected one op with " << key << " = \"" << tag << "\", found "
       << tagged.size();
  for (Operation *op : tagged)
    diag.attachNote(op->getLoc()) << "tagged op";
  return diag;
}

static FailureOr<SmallVector<MappedValue>> bindRow(Operation *root,
                                                   StringRef text) {
  SmallVector<MappedValue> row;
  if (text.consume_front("#")) {
    for (StringRef word : llvm::split(text, ';')) {
      int64_t number = 0;
      if (word.getAsInteger(10, number))
        return emitError(root->getLoc(), "expected an integer in "
                                         "debug-bind-trailing-args, got '")
               << word << "'";
      row.push_back(Builder(root).getI64IntegerAttr(number));
    }
    return row;
  }
  bool wantsResults = text.consume_front("^");
  root->walk([&](Operation *op) {
    if (op->getName().getStringRef() != text)
      return;
    if (wantsResults)
      llvm::append_range(row, ValueRange(op->getResults()));
    else
      row.push_back(op);
  });
  return row;
}

FailureOr<Bindings> graft::bindArguments(Operation *anchor, StringRef tag,
                                         ArrayRef<std::string> trailing) {
  FailureOr<Operation *> root = findRoot(anchor, tag);
  if (failed(root))
    return failure();
  Bindings bindings;
  bindings.push_back(ArrayRef<Operation *>(*root));
  for (StringRef text : trailing) {
    FailureOr<SmallVector<MappedValue>> row = bindRow(*root, text);
    if (failed(row))
      return failure();
    bindings.push_back(*row);
  }
  return bindings;
}
