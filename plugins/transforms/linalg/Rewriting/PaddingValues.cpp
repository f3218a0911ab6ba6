#include "Rewriting/PaddingValues.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Values = SmallVector<Attribute>;

/// `value` as a constant of `type`, or as poison; null if it is neither.
static Attribute convertValue(Attribute value, Type type) {
  if (auto text = dyn_cast<StringAttr>(value)) {
    CapturedDiagnostics ignored(type.getContext());
    value = parseAttribute(text, type.getContext(), type);
  }
  if (!value || isa<ub::PoisonAttr>(value))
    return value;
  bool isConstant = isa<ComplexType>(type)
                        ? complex::ConstantOp::isBuildableWith(value, type)
                        : arith::ConstantOp::isBuildableWith(value, type);
  return isConstant ? value : nullptr;
}

Result<Values> graft::choosePaddingValues(ArrayAttr given, LinalgOp op,
                                          const PaddedLoops &loops,
                                          const Target &target) {
  SmallVector<Type> types = llvm::map_to_vector(
      op->getOperands(), [](Value v) { return getElementTypeOrSelf(v); });
  if (given.empty())
    return findNeutralPadding(op, loops, target)
        .value_or(llvm::map_to_vector(types, getZeroElement));

  Values values;
  for (auto [value, type] : llvm::zip(given, types))
    if (!values.emplace_back(convertValue(value, type)))
      return target.refuse("expected a padding value of type ")
             << type << " for operand #" << values.size() - 1 << ", got "
             << value;
  values.resize(types.size());
  return values;
}
