#include "Fixture.h"

#include "graft/Analysis/MemoryAccesses.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using enum ArgumentAliasing;

namespace {

class AliasTest : public IRTest {
protected:
  AliasTest() {
    context
        .loadDialect<bufferization::BufferizationDialect,
                     cf::ControlFlowDialect, func::FuncDialect, gpu::GPUDialect,
                     memref::MemRefDialect, scf::SCFDialect>();
  }

  /// Parses a function with `body`, which may name ops "x.NAME".
  void parseBody(const std::string &body) {
    parse(R"(
      !m = memref<4xf32>
      !shared = memref<4xf32, #gpu.address_space<workgroup>>
      memref.global @g : !m
      memref.global @h : !m
      memref.global @s : !shared
      func.func @f(%a: !m, %b: !m, %t: tensor<4xf32>, %c: i1, %i: index, %x: f32) {
        %new = memref.alloc() : !m
        %g = memref.get_global @g : !m
    )" + body +
          "\nreturn\n}");
  }

  Value get(StringRef name, unsigned index) {
    return find(("x." + name).str())->getOperand(index);
  }

  /// Whether the two operands of "x.NAME" may alias. The answer must be the
  /// same in either order, and from an AliasSet.
  bool alias(StringRef name, ArgumentAliasing arguments = NoAlias) {
    bool answer = mayAlias(get(name, 0), get(name, 1), arguments);
    EXPECT_EQ(mayAlias(get(name, 1), get(name, 0), arguments), answer);
    for (unsigned member : {0U, 1U}) {
      AliasSet set(arguments);
      set.insert(get(name, member));
      EXPECT_EQ(set.mayAlias(get(name, 1 - member)), answer);
    }
    return answer;
  }
};

TEST_F(AliasTest, ArgumentsAreApartOnlyIfAssumed) {
  ASSERT_NO_FATAL_FAILURE(parseBody(R"(
    "x.arguments"(%a, %b) : (!m, !m) -> ()
    "x.global"(%a, %g) : (!m, !m) -> ()
    "x.allocation"(%a, %new) : (!m, !m) -> ()
    %s = memref.get_global @s : !shared
    "x.workgroup"(%a, %s) : (!m, !shared) -> ())"));
  EXPECT_TRUE(alias("arguments", Unknown));
  EXPECT_FALSE(alias("arguments", Distinct));
  EXPECT_TRUE(alias("global", Distinct));
  EXPECT_FALSE(alias("global", NoAlias));
  EXPECT_FALSE(alias("allocation", Unknown));
  EXPECT_FALSE(alias("workgroup", Unknown));
}

TEST_F(AliasTest, GlobalsGoByTheirSymbols) {
  ASSERT_NO_FATAL_FAILURE(parseBody(R"(
    %again = memref.get_global @g : !m
    %h = memref.get_global @h : !m
    "x.same"(%g, %again) : (!m, !m) -> ()
    "x.other"(%g, %h) : (!m, !m) -> ()
    "x.allocation"(%g, %new) : (!m, !m) -> ())"));
  EXPECT_TRUE(alias("same"));
  EXPECT_FALSE(alias("other", Unknown));
  EXPECT_FALSE(alias("allocation", Unknown));
}

TEST_F(AliasTest, SeesThroughAnyNumberOfViews) {
  std::string body = R"(
    %turned = memref.transpose %new (i) -> (i) : !m to memref<4xf32, strided<[1]>>
    %v0 = memref.cast %turned : memref<4xf32, strided<[1]>> to !m
  )";
  for (int i = 0; i < 20; ++i)
    body += "%v" + std::to_string(i + 1) + " = memref.cast %v" +
            std::to_string(i) + " : !m to !m\n";
  ASSERT_NO_FATAL_FAILURE(parseBody(body + R"(
    "x.source"(%v20, %new) : (!m, !m) -> ()
    "x.other"(%v20, %a) : (!m, !m) -> ())"));
  EXPECT_EQ(getUnderlyingBuffer(get("source", 0)), get("source", 1));
  EXPECT_TRUE(alias("source"));
  EXPECT_FALSE(alias("other"));
}

TEST_F(AliasTest, AReallocationMayStayInPlace) {
  ASSERT_NO_FATAL_FAILURE(parseBody(R"(
    %grown = memref.realloc %new : !m to memref<8xf32>
    "x.source"(%grown, %new) : (memref<8xf32>, !m) -> ())"));
  EXPECT_TRUE(alias("source"));
}

TEST_F(AliasTest, FollowsSelectsAndBranches) {
  ASSERT_NO_FATAL_FAILURE(parseBody(R"(
    %either = arith.select %c, %a, %new : !m
    %chosen = scf.if %c -> !m { scf.yield %either : !m } else { scf.yield %g : !m }
    cf.br ^next(%chosen : !m)
  ^next(%passed: !m):
    "x.argument"(%passed, %a) : (!m, !m) -> ()
    "x.allocation"(%passed, %new) : (!m, !m) -> ()
    "x.global"(%passed, %g) : (!m, !m) -> ()
    "x.other"(%passed, %b) : (!m, !m) -> ())"));
  EXPECT_TRUE(alias("argument"));
  EXPECT_TRUE(alias("allocation"));
  EXPECT_TRUE(alias("global"));
  EXPECT_FALSE(alias("other"));
}

TEST_F(AliasTest, ACarriedBufferMayBeThatOfAnotherIteration) {
  ASSERT_NO_FATAL_FAILURE(parseBody(R"(
    scf.for %k = %i to %i step %i iter_args(%old = %a) -> !m {
      %fresh = memref.alloc() : !m
      "x.fresh"(%old, %fresh) : (!m, !m) -> ()
      "x.other"(%old, %b) : (!m, !m) -> ()
      scf.yield %fresh : !m
    })"));
  EXPECT_TRUE(alias("fresh"));
  EXPECT_FALSE(
      mayAliasInSameIteration(get("fresh", 0), get("fresh", 1), Unknown));
  EXPECT_FALSE(alias("other"));
}

TEST_F(AliasTest, AnOpaqueBufferIsApartOnlyFromLaterAllocations) {
  ASSERT_NO_FATAL_FAILURE(parseBody(R"(
    %opaque = "x.make"() : () -> !m
    %later = memref.alloc() : !m
    "x.earlier"(%opaque, %new) : (!m, !m) -> ()
    "x.later"(%opaque, %later) : (!m, !m) -> ()
    "x.argument"(%opaque, %a) : (!m, !m) -> ())"));
  EXPECT_TRUE(alias("earlier"));
  EXPECT_FALSE(alias("later"));
  EXPECT_TRUE(alias("argument"));
}

TEST_F(AliasTest, ATensorCountsAsItsBuffer) {
  ASSERT_NO_FATAL_FAILURE(parseBody(R"(
    %in = bufferization.to_buffer %t : tensor<4xf32> to !m
    %again = bufferization.to_buffer %t : tensor<4xf32> to !m
    %wrapped = bufferization.to_tensor %new : !m to tensor<4xf32>
    %back = bufferization.to_buffer %wrapped : tensor<4xf32> to !m
    %computed = arith.negf %wrapped : tensor<4xf32>
    %result = bufferization.to_buffer %computed : tensor<4xf32> to !m
    "x.argument"(%in, %new) : (!m, !m) -> ()
    "x.twice"(%in, %again) : (!m, !m) -> ()
    "x.back"(%back, %new) : (!m, !m) -> ()
    "x.computed"(%result, %new) : (!m, !m) -> ())"));
  EXPECT_FALSE(alias("argument", Unknown));
  EXPECT_TRUE(alias("twice"));
  EXPECT_TRUE(alias("back"));
  EXPECT_TRUE(alias("computed"));
}

TEST_F(AliasTest, FindsTheWriteBetweenTwoOps) {
  ASSERT_NO_FATAL_FAILURE(parseBody(R"(
    "x.from"(%a, %b, %new, %g) : (!m, !m, !m, !m) -> ()
    memref.store %x, %a[%i] : !m
    scf.for %k = %i to %i step %i {
      %loaded = memref.load %b[%k] : !m
      memref.dealloc %new : !m
    })"));
  Operation *from = find("x.from"), *store = find("memref.store");
  Operation *loop = find("scf.for"), *load = find("memref.load");
  EXPECT_EQ(findWriteBetween(from, load, get("from", 0), Distinct), store);
  EXPECT_EQ(findWriteBetween(from, load, get("from", 1), Distinct), nullptr);
  EXPECT_EQ(findWriteBetween(from, load, get("from", 2), Distinct), loop);
  EXPECT_EQ(findWriteBetween(from, loop, get("from", 2), Distinct), nullptr);
  EXPECT_EQ(findWriteBetween(from, load, get("from", 3), Distinct), store);
  EXPECT_EQ(findWriteBetween(loop, store, get("from", 1), Distinct), store);

  SmallVector<MemoryAccess> inLoop = collectAccesses(loop);
  ASSERT_EQ(inLoop.size(), 2U);
  EXPECT_TRUE(!inLoop[0].writes && inLoop[0].buffer == get("from", 1));
  EXPECT_TRUE(inLoop[1].writes && inLoop[1].frees);
  EXPECT_FALSE(mayConflict(inLoop, collectAccesses(store), Distinct));
  EXPECT_TRUE(mayConflict(inLoop, collectAccesses(store), Unknown));
  EXPECT_TRUE(mayConflict(collectAccesses(from), inLoop[0], NoAlias));
  EXPECT_FALSE(mayConflict(inLoop[0], inLoop[0], Unknown));
}

} // namespace
