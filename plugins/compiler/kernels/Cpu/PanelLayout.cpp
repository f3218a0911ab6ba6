#include "Cpu/PanelLayout.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

std::optional<PanelLayout> PanelLayout::get(LinalgOp op,
                                            const Contraction &contraction,
                                            int64_t width, int64_t columns,
                                            int64_t group) {
  int64_t columnCount = getStaticExtent(op, contraction.columns),
          stepCount = getStaticExtent(op, contraction.depth);
  if (ShapedType::isDynamic(columnCount) || ShapedType::isDynamic(stepCount) ||
      ShapedType::isDynamic(getStaticExtent(op, contraction.batch)))
    return std::nullopt;
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  for (unsigned loop : llvm::reverse(contraction.columns)) {
    if (extents[loop] == 1)
      continue;
    if (extents[loop] != columnCount && extents[loop] % width != 0)
      return std::nullopt;
    break;
  }

  Builder builder(op);
  auto linearize = [&](ArrayRef<unsigned> loops) {
    AffineExpr position = builder.getAffineConstantExpr(0);
    for (unsigned loop : loops)
      if (extents[loop] != 1)
        position = position * extents[loop] + builder.getAffineDimExpr(loop);
    return position;
  };
  PanelLayout layout;
  SmallVector<AffineExpr> indices;
  for (unsigned loop : contraction.batch) {
    layout.shape.push_back(extents[loop]);
    indices.push_back(builder.getAffineDimExpr(loop));
  }
  AffineExpr column = linearize(contraction.columns),
             step = linearize(contraction.depth);
  layout.shape.append({llvm::divideCeilSigned(columnCount, columns),
                       llvm::divideCeilSigned(stepCount, group), columns,
                       group});
  indices.append({column.floorDiv(columns), step.floorDiv(group),
                  column % columns, step % group});
  layout.map = AffineMap::get(extents.size(), 0, indices, op.getContext());
  return layout;
}

int64_t cpu::getPanelColumns(OpOperand &panels) {
  return cast<MemRefType>(panels.get().getType()).getShape().end()[-2];
}

OpOperand *cpu::findPanels(LinalgOp op, const Contraction &contraction,
                           int64_t width, int64_t group) {
  auto number = op->getAttrOfType<IntegerAttr>(panelsAttrName);
  if (!number || number.getValue().uge(op.getNumDpsInputs()))
    return nullptr;
  OpOperand &input = op->getOpOperand(number.getValue().getZExtValue());
  auto type = dyn_cast<MemRefType>(input.get().getType());
  if (!type || type.getRank() < 4 || !type.getLayout().isIdentity())
    return nullptr;
  int64_t columns = getPanelColumns(input);
  if (columns <= 0 || columns % width != 0)
    return nullptr;
  std::optional<PanelLayout> layout =
      PanelLayout::get(op, contraction, width, columns, group);
  return layout && type.getShape() == ArrayRef(layout->shape) &&
                 op.getMatchingIndexingMap(&input) == layout->map
             ? &input
             : nullptr;
}
