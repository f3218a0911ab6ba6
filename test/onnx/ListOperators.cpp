// Prints the last section of docs/onnx.md, from the importer's tables.

#include "Operators/Table.h"

#include "llvm/Support/raw_ostream.h"

using namespace graft::onnx;

int main() {
  llvm::raw_ostream &os = llvm::outs();
  os << "## Operators\n\n`./dev docs` generates this list. An operator that "
        "came after opset 6 has its first opset in\nbrackets.\n\n"
        "| Family | Operators |\n|---|---|\n";
  for (const Family &family : getFamilies()) {
    os << "| " << family.name << " | ";
    llvm::interleaveComma(family.operators, os, [&](const Operator &row) {
      os << row.name;
      if (row.since > 6)
        os << " (" << row.since << ")";
    });
    os << " |\n";
  }
  os << "\n| Operator | Note |\n|---|---|\n";
  for (const Family &family : getFamilies())
    for (const Operator &row : family.operators)
      if (!row.note.empty())
        os << "| " << row.name << " | " << row.note << " |\n";
}
