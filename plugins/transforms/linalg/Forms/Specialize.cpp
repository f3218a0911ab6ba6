#include "Forms/Equivalence.h"
#include "Rewriting/Trial.h"

#include "mlir/Dialect/Linalg/TransformOps/Syntax.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

#include "Specialize.ops.inc"

using namespace mlir;
using namespace mlir::linalg;
using namespace graft;

/// Whether a named op could cast the inputs to the init's type and compute in
/// that. MLIR aborts where it cannot.
static bool hasNamedArithmetic(GenericOp op) {
  if (op.getNumDpsInits() != 1)
    return false;
  Block *body = op.getBody();
  if (body->without_terminator().empty())
    return true;
  Type computed = body->getArguments().back().getType();
  return llvm::all_of(body->getArgumentTypes(), [&](Type type) {
    if (auto complex = dyn_cast<ComplexType>(type))
      return isa<ComplexType>(computed) &&
             isa<FloatType>(complex.getElementType());
    return type.isSignlessIntOrFloat();
  });
}

/// Gives a matmul the maps of `generic`, whose transposes MLIR drops.
static void restoreMaps(RewriterBase &rewriter, LinalgOp matmul,
                        LinalgOp generic) {
  FailureOr<ContractionDimensions> dims = inferContractionDims(generic);
  if (failed(dims))
    return;
  auto loops = llvm::to_vector(
      llvm::concat<unsigned>(dims->batch, dims->m, dims->n, dims->k));
  if (loops.size() != generic.getNumLoops() ||
      loops.size() != matmul.getNumLoops())
    return;
  AffineMap toGeneric = inversePermutation(
      AffineMap::getPermutationMap(loops, rewriter.getContext()));
  SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
  for (AffineMap &map : maps)
    map = map.compose(toGeneric);
  rewriter.modifyOpInPlace(matmul, [&] {
    matmul->setAttr("indexing_maps", rewriter.getAffineMapArrayAttr(maps));
  });
}

/// Replaces a matmul with one that takes its integers as unsigned.
template <typename Matmul>
static LinalgOp castAsUnsigned(RewriterBase &rewriter, Matmul op) {
  rewriter.setInsertionPoint(op);
  NamedAttribute cast(op.getCastAttrName(),
                      TypeFnAttr::get(op.getContext(), TypeFn::cast_unsigned));
  auto fresh =
      Matmul::create(rewriter, op.getLoc(), op.getResultTypes(), op.getInputs(),
                     op.getOutputs(), ArrayRef<NamedAttribute>(cast));
  fresh.setIndexingMapsAttr(op.getIndexingMaps());
  rewriter.replaceOp(op, fresh);
  return fresh;
}

/// `named`, or a variant in its place, if that computes what `generic` does.
static LinalgOp confirm(RewriterBase &rewriter, LinalgOp named,
                        GenericOp generic) {
  if (computeAlike(named, generic))
    return named;
  LinalgOp variant;
  if (auto matmul = dyn_cast<MatmulOp>(*named))
    variant = castAsUnsigned(rewriter, matmul);
  else if (auto batch = dyn_cast<BatchMatmulOp>(*named))
    variant = castAsUnsigned(rewriter, batch);
  return variant && computeAlike(variant, generic) ? variant : LinalgOp();
}

Outcome ops::SpecializeOp::applyToOne(TransformRewriter &rewriter, LinalgOp op,
                                      ResultList &results, Target &target) {
  auto generic = dyn_cast<GenericOp>(*op);
  if (!generic) {
    results.push_back(op);
    return Outcome::success();
  }
  Trial trial(rewriter, target, "given a named form");
  if (!hasNamedArithmetic(generic))
    return trial.refuse();
  FailureOr<LinalgOp> guess =
      specializeGenericOp(rewriter, trial.getCopy<GenericOp>());
  if (failed(guess))
    return trial.refuse();
  if (isa<MatmulOp, BatchMatmulOp>(*guess))
    restoreMaps(rewriter, *guess, generic);
  if (failed(trial.verify()))
    return trial.refuse();

  OperationName name = (*guess)->getName();
  LinalgOp named =
      target.checksMeaning() ? confirm(rewriter, *guess, generic) : *guess;
  if (!named)
    return target.refuse("expected a generic that computes what '")
           << name << "' does, got one that only resembles it";
  results.push_back(named);
  return trial.commit();
}
