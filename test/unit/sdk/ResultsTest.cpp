#include "Fixture.h"

#include "graft/Checks.h"

#include <random>

using namespace mlir;
using namespace graft;

namespace {

class ResultsTest : public IRTest {
protected:
  void SetUp() override {
    parse(R"(
      %r:3 = "x.step"() : () -> (!transform.any_op, !transform.any_param, !transform.any_value)
      "x.outer"() ({
        "x.middle"() ({ "x.inner"() : () -> () }) : () -> ()
        %c = arith.constant 1 : i32
      }) : () -> ()
    )");
    step = find("x.step");
    op = find("arith.constant");
    list.push_back(op);
    list.push_back(builder.getUnitAttr());
    list.push_back(op->getResult(0));
  }

  /// The diagnostics of checkResults, which are empty just if it succeeds.
  std::string check() {
    messages.clear();
    Outcome outcome = checkResults(step, op->getLoc(), list);
    EXPECT_EQ(outcome.isDefiniteFailure(), !messages.empty());
    return messages;
  }

  static std::string failure(const std::string &problem) {
    return "application of x.step " + problem + " | when applied to this op";
  }

  Operation *step = nullptr;
  Operation *op = nullptr;
  ResultList list;
};

TEST_F(ResultsTest, HoldsOpsAttributesAndValues) {
  ASSERT_EQ(list.size(), 3U);
  EXPECT_EQ(cast<Operation *>(list[0][0]), op);
  EXPECT_EQ(cast<Attribute>(list[1][0]), builder.getUnitAttr());
  EXPECT_EQ(cast<Value>(list[2][0]), op->getResult(0));
  EXPECT_EQ(std::distance(list.begin(), list.end()), 3);
  EXPECT_EQ(check(), "");
}

TEST_F(ResultsTest, AnOpClassStandsForTheOp) {
  list[0] = cast<arith::ConstantOp>(op);
  EXPECT_EQ(cast<Operation *>(list[0][0]), op);
}

TEST_F(ResultsTest, AssignReplacesAndReserveKeeps) {
  list.reserve(100);
  EXPECT_EQ(list.size(), 3U);
  list.assign(step->getResults());
  EXPECT_EQ(cast<Value>(list[1][0]), step->getResult(1));
  list.assign(2, nullptr);
  ASSERT_EQ(list.size(), 2U);
  EXPECT_TRUE(list[1].isNull());
}

TEST_F(ResultsTest, AnEntryHoldsSeveralOrNone) {
  list[0] = ResultList::Entry::of(ArrayRef{op, step});
  list[1] = ResultList::Entry();
  EXPECT_EQ(list[0].size(), 2U);
  EXPECT_TRUE(list[1].empty());
  EXPECT_FALSE(list[1].isNull());
  EXPECT_EQ(check(), "");
}

TEST_F(ResultsTest, RejectsAnotherCount) {
  list.push_back(op);
  EXPECT_EQ(check(),
            failure("expected to produce 3 results (actually produced 4)"));
}

TEST_F(ResultsTest, AllowsNullsOnlyThroughout) {
  std::string mixed = failure("produces both null and non null results");
  list[0] = ResultList::Entry::of(ArrayRef<Operation *>{op, nullptr});
  EXPECT_EQ(check(), mixed);
  list.assign(3, Value());
  EXPECT_EQ(check(), "");
  list[1] = ResultList::Entry();
  EXPECT_EQ(check(), mixed);
}

TEST_F(ResultsTest, RejectsAnotherKind) {
  list[2] = op;
  EXPECT_EQ(check(), failure("expected to produce a Value for result #2"));
  list[1] = op;
  EXPECT_EQ(check(), failure("expected to produce an Attribute for result #1"));
  list[0] = op->getResult(0);
  EXPECT_EQ(check(),
            failure("expected to produce an Operation * for result #0"));
}

TEST_F(ResultsTest, NamesAnAncestorBeforeItsDescendant) {
  EXPECT_TRUE(checkNestedConsumption(step, {find("x.outer"), find("x.inner")})
                  .isDefiniteFailure());
  EXPECT_EQ(messages,
            "transform operation consumes a handle pointing to an ancestor "
            "payload operation before its descendant | ancestor payload op | "
            "descendant payload op");
}

TEST_F(ResultsTest, NestedConsumptionAgreesWithComparingAllPairs) {
  SmallVector<Operation *> all;
  module->walk([&](Operation *any) { all.push_back(any); });
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 2000; ++round) {
    SmallVector<Operation *> targets(random() % 5);
    bool isSafe = true;
    for (auto [i, target] : llvm::enumerate(targets)) {
      target = all[random() % all.size()];
      for (Operation *earlier : ArrayRef(targets).take_front(i))
        isSafe &= !earlier->isAncestor(target);
    }
    ASSERT_EQ(checkNestedConsumption(step, targets).succeeded(), isSafe)
        << round;
  }
}

} // namespace
