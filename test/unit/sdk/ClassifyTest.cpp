#include "Fixture.h"

#include "graft/Analysis/Classify.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace graft;

/// All that an op for a micro-kernel has to do: it checks nothing itself.
static Outcome replaceByCall(RewriterBase &rewriter, linalg::LinalgOp op,
                             const Target &target) {
  GRAFT_TRY(Gemm gemm, matchGemm(op, ArgumentAliasing::Distinct, target));
  std::string callee = {gemm.transposesA ? 't' : 'n',
                        gemm.transposesB ? 't' : 'n'};
  rewriter.replaceOpWithNewOp<func::CallOp>(op, callee, TypeRange(),
                                            ValueRange{gemm.a, gemm.b, gemm.c});
  return Outcome::success();
}

namespace {

class ClassifyTest : public IRTest {
protected:
  ClassifyTest() {
    context.loadDialect<func::FuncDialect, linalg::LinalgDialect>();
  }

  /// Runs replaceByCall on `text`. Gives the call, as its callee and the
  /// positions of its operands among the arguments, or else the refusal.
  std::string run(const std::string &text) {
    parse(R"(
      !m = memref<4x4xf32>
      !half = memref<4x4xf16>
      !sparse = memref<4x4xf32, strided<[8, 2]>>
      !batch = memref<2x4x4xf32>
      func.func @f(%a: !m, %b: !m, %c: !m, %h: !half, %s: !sparse, %in: !batch,
                   %out: !batch, %t: tensor<4x4xf32>) {
    )" + text +
          "\nreturn\n}");
    if (!module)
      return messages;
    linalg::LinalgOp op;
    module->walk([&](linalg::LinalgOp found) { op = found; });
    auto state = transform::detail::makeTransformStateForTesting(
        &module->getBodyRegion(), *module);
    Step step(*module, state, 1);
    IRRewriter rewriter(op);
    Outcome outcome = replaceByCall(rewriter, op, Target(step, op, 0));
    if (!outcome.succeeded()) {
      std::string refusal = outcome.getMessage();
      (void)outcome.silence();
      return refusal;
    }
    auto call = cast<func::CallOp>(find("func.call"));
    std::string summary = call.getCallee().str();
    for (Value operand : call.getOperands())
      summary += std::to_string(cast<BlockArgument>(operand).getArgNumber());
    return summary;
  }

  /// A generic on %a, %b and %c, whose body yields %r.
  static std::string generic(const std::string &a, const std::string &b,
                             const std::string &c, const std::string &body) {
    auto map = [](const std::string &indices) {
      return "affine_map<(k, m, n) -> (" + indices + ")>";
    };
    return "linalg.generic {indexing_maps = [" + map(a) + ", " + map(b) + ", " +
           map(c) +
           R"(], iterator_types = ["reduction", "parallel", "parallel"]}
        ins(%a, %b : !m, !m) outs(%c : !m) {
      ^bb0(%x: f32, %y: f32, %z: f32):
        %p = arith.mulf %x, %y : f32
      )" + body +
           "\nlinalg.yield %r : f32\n}";
  }

  const std::string sum = "%r = arith.addf %p, %z : f32";
};

TEST_F(ClassifyTest, FindsAGemmByItsStructure) {
  EXPECT_EQ(run("linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)"), "nn012");
  EXPECT_EQ(run("linalg.matmul ins(%a, %a : !m, !m) outs(%c : !m)"), "nn002");
  EXPECT_EQ(run(generic("m, k", "n, k", "m, n", sum)), "nt012");
  // The transpose of a product is the product of the transposes, swapped.
  EXPECT_EQ(run(generic("m, k", "k, n", "n, m", sum)), "tt102");
}

TEST_F(ClassifyTest, RefusesWhatAGemmWouldComputeOtherwise) {
  auto refuses = [&](const std::string &text, StringRef reason) {
    std::string outcome = run(text);
    EXPECT_TRUE(StringRef(outcome).contains(reason)) << outcome;
  };
  refuses("linalg.matmul ins(%a, %c : !m, !m) outs(%c : !m)",
          "its own element of the init");
  refuses(generic("m, k", "k, n", "m, n", sum + "\n\"x.effect\"() : () -> ()"),
          "its own element of the init");
  refuses(generic("m, k", "k, n", "m, n", "%r = arith.maxnumf %p, %z : f32"),
          "a body that adds a product");
  refuses(generic("m, k", "(k + 1) mod 4, n", "m, n", sum),
          "each indexed by two loops");
  refuses("linalg.matmul ins(%h, %h : !half, !half) outs(%c : !m)",
          "got a cast or other arithmetic");
  refuses("linalg.matmul ins(%a, %s : !m, !sparse) outs(%c : !m)",
          "matrices with contiguous rows");
  refuses("linalg.batch_matmul ins(%in, %in : !batch, !batch) "
          "outs(%out : !batch)",
          "one loop each for the rows");
  refuses("%r = linalg.matmul ins(%t, %t : tensor<4x4xf32>, tensor<4x4xf32>) "
          "outs(%t : tensor<4x4xf32>) -> tensor<4x4xf32>",
          "an op on buffers");
}

} // namespace
