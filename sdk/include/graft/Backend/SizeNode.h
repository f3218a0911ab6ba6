// The arithmetic of sizes. This file is C, since emitted code includes it too.
// For that reason the layout of a node and the numbers of the ops are final.

#ifndef GRAFT_BACKEND_SIZENODE_H
#define GRAFT_BACKEND_SIZENODE_H

#include <stdbool.h>
#include <stdint.h>

enum SizeOp {
  SizeConstant,
  SizeInput,
  SizeAdd,
  SizeSub,
  SizeMul,
  SizeEqual,
  SizeNotEqual,
  SizeLess,
  SizeLessEqual,
  SizeFloorDiv,
  SizeCeilDiv,
  SizeMod,
  SizeMin,
  SizeMax,
};

/// `left` is a constant's value, or an input's position among the parameters of
/// the C function. Otherwise, `left` and `right` are positions of earlier
/// nodes.
struct SizeNode {
  int64_t op, left, right;
};

/// False on overflow and on division by zero.
static inline bool applySizeOp(int64_t op, int64_t a, int64_t b, int64_t *out) {
  switch (op) {
  case SizeAdd:
    return !__builtin_add_overflow(a, b, out);
  case SizeSub:
    return !__builtin_sub_overflow(a, b, out);
  case SizeMul:
    return !__builtin_mul_overflow(a, b, out);
  case SizeEqual:
  case SizeNotEqual:
    *out = (a == b) == (op == SizeEqual);
    return true;
  case SizeLess:
  case SizeLessEqual:
    *out = op == SizeLess ? a < b : a <= b;
    return true;
  case SizeMin:
  case SizeMax:
    *out = (a < b) == (op == SizeMin) ? a : b;
    return true;
  default:
    break;
  }
  if (b == 0 || (a == INT64_MIN && b == -1))
    return false;
  int64_t rest = a % b;
  bool isRoundedUp = rest != 0 && (rest < 0) != (b < 0);
  if (op == SizeMod)
    *out = isRoundedUp ? rest + b : rest;
  else if (op == SizeFloorDiv)
    *out = a / b - isRoundedUp;
  else
    *out = a / b + (rest != 0 && !isRoundedUp);
  return true;
}

/// Gives each node its value. Returns how many have one: `count` on success.
static inline int64_t evaluateSizes(const struct SizeNode *nodes, int64_t count,
                                    const int64_t *inputs, int64_t *values) {
  for (int64_t i = 0; i < count; ++i) {
    struct SizeNode node = nodes[i];
    if (node.op == SizeConstant)
      values[i] = node.left;
    else if (node.op == SizeInput)
      values[i] = inputs[node.left];
    else if (!applySizeOp(node.op, values[node.left], values[node.right],
                          &values[i]))
      return i;
  }
  return count;
}

#endif // GRAFT_BACKEND_SIZENODE_H
