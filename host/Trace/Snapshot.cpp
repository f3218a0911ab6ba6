#include "Trace/Snapshot.h"

#include "Trace/TextDiff.h"

#include "mlir/IR/SymbolTable.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace graft;

/// A root that is no symbol table, such as a function, is one part.
static SmallVector<Operation *> getParts(Operation *root) {
  if (!root->hasTrait<OpTrait::SymbolTable>())
    return {root};
  return llvm::to_vector(llvm::make_pointer_range(root->getRegion(0).getOps()));
}

Snapshot::Snapshot(Operation *root, ArrayRef<Operation *> targets)
    : root(root), rootAttributes(root->getAttrDictionary()) {
  DenseSet<Operation *> touched;
  for (Operation *op : targets) {
    while (op && op != root && op->getParentOp() != root)
      op = op->getParentOp();
    touched.insert(op);
  }
  bool isWhole = targets.empty() || touched.contains(root);
  for (Operation *op : getParts(root)) {
    if (isWhole || op == root || touched.contains(op))
      parts[op] = print(op);
    else
      untouched.insert(op);
  }
}

Snapshot::Part Snapshot::print(Operation *op) {
  Part part = {op->getName().getStringRef().str(), ""};
  if (auto name =
          op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName()))
    part.title = "@" + name.str();
  llvm::raw_string_ostream os(part.text);
  op->print(os, OpPrintingFlags().useLocalScope().elideLargeElementsAttrs());
  printedBytes += part.text.size();
  return part;
}

std::string Snapshot::diff() {
  std::string text;
  auto add = [&](StringRef title, StringRef before, StringRef after) {
    if (std::string lines = diffIR(before, after); !lines.empty())
      text += ("@@ " + title + "\n" + lines).str();
  };
  if (!parts.contains(root))
    add(root->getName().getStringRef(), debugString(rootAttributes),
        debugString(root->getAttrDictionary()));

  // A step may replace a function by another of its name.
  llvm::StringMap<Part *> bySymbol;
  for (auto &[op, part] : parts)
    if (part.title.starts_with("@"))
      bySymbol[part.title] = &part;
  for (Operation *op : getParts(root)) {
    if (untouched.contains(op))
      continue;
    Part now = print(op);
    Part *before = bySymbol.lookup(now.title);
    if (auto same = parts.find(op);
        !before && same != parts.end() && same->second.title == now.title)
      before = &same->second;
    add(now.title, before ? std::exchange(before->text, "") : "", now.text);
  }
  for (auto &[op, gone] : parts)
    add(gone.title, gone.text, "");
  return text;
}
