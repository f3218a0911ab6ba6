#include "Reduction.h"

#include "Neutral.h"

#include "graft/Analysis/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Values = Kernel::Values;

/// The indices of the largest input, but for those of dimensions of extent 1.
static SmallVector<AffineExpr> findMainIndices(LinalgOp op) {
  constexpr double dynamicExtent = 1024;
  SmallVector<AffineExpr> main;
  double largest = 0;
  for (OpOperand *input : op.getDpsInputOperands()) {
    SmallVector<AffineExpr> indices;
    double size = 1;
    for (auto [index, extent] :
         llvm::zip(op.getMatchingIndexingMap(input).getResults(),
                   op.getShape(input))) {
      size *= ShapedType::isStatic(extent) ? static_cast<double>(extent)
                                           : dynamicExtent;
      if (extent != 1)
        indices.push_back(index);
    }
    if (size > largest && isElementUsed(input)) {
      largest = size;
      main = std::move(indices);
    }
  }
  return main;
}

Result<Reduction> Reduction::match(const Kernel &kernel, const Target &target) {
  Reduction reduction;
  reduction.op = kernel.root;
  GRAFT_TRY(reduction.combiners,
            matchReduction(kernel.root, Kernel::arguments, target));

  SmallVector<AffineExpr> indices = findMainIndices(reduction.op);
  // How many dimensions lie after the last that a loop indexes.
  auto findDistance = [&](unsigned loop) {
    return llvm::find_if(
               llvm::reverse(indices),
               [&](AffineExpr index) { return index.isFunctionOfDim(loop); }) -
           indices.rbegin();
  };
  reduction.outputs = kernel.parallelLoops;
  reduction.depth = kernel.serialLoops;
  for (auto *loops : {&reduction.outputs, &reduction.depth})
    llvm::sort(*loops, [&](unsigned a, unsigned b) {
      return std::pair(findDistance(b), a) < std::pair(findDistance(a), b);
    });
  reduction.isByColumns = !indices.empty() && !reduction.outputs.empty() &&
                          findDistance(reduction.outputs.back()) == 0;
  return reduction;
}

Values Reduction::emitNeutral(OpBuilder &builder) const {
  return llvm::map_to_vector(combiners, [&](const Combiner &combiner) {
    return emitNeutralElement(builder, op->getLoc(), combiner.op);
  });
}

Values Reduction::emitTerms(OpBuilder &builder, ValueRange point) const {
  Values terms = llvm::map_to_vector(combiners, [](const Combiner &combiner) {
    return combiner.contribution->get();
  });
  IRMapping known;
  return emitValues(builder, op, point, terms, known);
}

Values Reduction::emitMerge(OpBuilder &builder, ValueRange left,
                            ValueRange right) const {
  Values merged;
  for (auto [combiner, a, b] : llvm::zip_equal(combiners, left, right)) {
    Operation *merge = builder.clone(*combiner.op);
    merge->setOperands({a, b});
    // A part may overflow where the whole, in order, does not.
    if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(merge))
      merge->setAttr(flags.getIntegerOverflowAttrName(),
                     builder.getAttr<arith::IntegerOverflowFlagsAttr>(
                         arith::IntegerOverflowFlags::none));
    merged.push_back(merge->getResult(0));
  }
  return merged;
}
