#include "SizeTable.h"

using namespace mlir;
using namespace graft;

/// Of each SizeOp.
constexpr StringLiteral spellings[] = {"",    "",         "+",       "-",
                                       "*",   "==",       "!=",      "<",
                                       "<=",  "floordiv", "ceildiv", "mod",
                                       "min", "max"};

static bool isComparison(int64_t op) {
  return op >= SizeEqual && op <= SizeLessEqual;
}

SizeId SizeTable::intern(SizeNode node) {
  auto [entry, isNew] =
      positions.try_emplace({node.op, node.left, node.right}, nodes.size());
  if (isNew) {
    nodes.push_back(node);
    nonNegative.push_back(node.op == SizeConstant && node.left >= 0);
  }
  return entry->second;
}

SizeId SizeTable::addInput(int64_t position, std::string name,
                           bool isNonNegative) {
  SizeId size = intern({SizeInput, position, 0});
  names[size] = std::move(name);
  nonNegative[size] = isNonNegative;
  return size;
}

SizeId SizeTable::get(SizeOp op, SizeId left, SizeId right) {
  std::optional<int64_t> a = getValue(left), b = getValue(right);
  if (int64_t value = 0; a && b && applySizeOp(op, *a, *b, &value))
    return getConstant(value);
  if ((op == SizeAdd && a == 0) || (op == SizeMul && (a == 1 || b == 0)))
    return right;
  if (((op == SizeAdd || op == SizeSub) && b == 0) ||
      (op == SizeMul && (a == 0 || b == 1)) ||
      ((op == SizeFloorDiv || op == SizeCeilDiv) && b == 1))
    return left;
  if (left == right && isComparison(op))
    return getConstant(op == SizeEqual || op == SizeLessEqual);
  SizeId size = intern({op, left, right});
  nonNegative[size] =
      isComparison(op) || (op == SizeMod && nonNegative[right]) ||
      (op == SizeMax && (nonNegative[left] || nonNegative[right])) ||
      (op != SizeSub && nonNegative[left] && nonNegative[right]);
  return size;
}

std::optional<int64_t> SizeTable::getValue(SizeId size) const {
  if (nodes[size].op != SizeConstant)
    return std::nullopt;
  return nodes[size].left;
}

void SizeTable::print(raw_ostream &os, SizeId size, int outerPrecedence) const {
  auto [op, left, right] = nodes[size];
  if (op == SizeConstant) {
    os << left;
  } else if (op == SizeInput) {
    os << names.at(size);
  } else if (op >= SizeFloorDiv) {
    print(os << spellings[op] << "(", left, 0);
    print(os << ", ", right, 0);
    os << ")";
  } else {
    int precedence = isComparison(op) ? 0 : op == SizeMul ? 2 : 1;
    bool isEnclosed = precedence < outerPrecedence;
    print(os << (isEnclosed ? "(" : ""), left, std::max(precedence, 1));
    print(os << " " << spellings[op] << " ", right, precedence + 1);
    os << (isEnclosed ? ")" : "");
  }
}

std::string SizeTable::print(SizeId size) const {
  std::string text;
  llvm::raw_string_ostream os(text);
  print(os, size, 0);
  return text;
}

std::vector<std::string> SizeTable::printSteps(SizeId size) const {
  auto isLeaf = [&](SizeId id) { return nodes[id].op <= SizeInput; };
  if (isLeaf(size))
    return {print(size)};
  std::vector<bool> isNeeded(size + 1);
  isNeeded[size] = true;
  for (SizeId id = size; id >= 0; --id)
    if (isNeeded[id] && !isLeaf(id))
      isNeeded[nodes[id].left] = isNeeded[nodes[id].right] = true;

  std::vector<std::string> steps, operands(size + 1);
  for (SizeId id = 0; id <= size; ++id) {
    if (!isNeeded[id])
      continue;
    auto [op, left, right] = nodes[id];
    operands[id] = isLeaf(id) ? print(id) : "$" + std::to_string(steps.size());
    if (!isLeaf(id))
      steps.push_back(operands[left] + " " + spellings[op].str() + " " +
                      operands[right]);
  }
  return steps;
}
