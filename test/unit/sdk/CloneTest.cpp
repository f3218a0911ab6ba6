#include "Fixture.h"

#include "graft/Clone.h"

using namespace mlir;
using namespace graft;

namespace {

class CloneTest : public IRTest {
protected:
  void SetUp() override {
    parse(R"(
      %a, %b = "x.source"() : () -> (i32, i32)
      %sum = arith.addi %a, %a overflow<nsw> {note = "kept"} : i32
      %r = "x.holder"(%a) ({
      ^bb0(%argument: i32):
        "x.user"(%argument, %a) : (i32, i32) -> ()
      }) : (i32) -> i32
    )");
    mapping.map(find("x.source")->getResult(0), getB());
  }

  Value getB() { return find("x.source")->getResult(1); }

  IRMapping mapping;
  SmallVector<Type> twoTypes = {builder.getF32Type(), builder.getI1Type()};
};

TEST_F(CloneTest, WithoutTypesIsAPlainClone) {
  Operation *op = find("x.holder");
  OwningOpRef<Operation *> clone =
      cloneWithResultTypes(op, std::nullopt, mapping);
  EXPECT_EQ(TypeRange(clone->getResultTypes()),
            TypeRange(op->getResultTypes()));
  EXPECT_EQ(mapping.lookupOrNull(op->getResult(0)), clone->getResult(0));
}

TEST_F(CloneTest, TakesOtherTypesAndLeavesTheResultsUnmapped) {
  Operation *op = find("x.holder");
  OwningOpRef<Operation *> clone = cloneWithResultTypes(op, twoTypes, mapping);
  EXPECT_EQ(TypeRange(clone->getResultTypes()), TypeRange(twoTypes));
  EXPECT_FALSE(mapping.contains(op->getResult(0)));
  EXPECT_EQ(mapping.lookupOrNull(op), *clone);
  EXPECT_EQ(clone->getOperand(0), getB());

  Block &body = clone->getRegion(0).front();
  EXPECT_EQ(body.front().getOperand(0), body.getArgument(0));
  EXPECT_EQ(body.front().getOperand(1), getB());
}

TEST_F(CloneTest, AnEmptyListOfTypesDropsTheResults) {
  OwningOpRef<Operation *> clone =
      cloneWithResultTypes(find("x.holder"), TypeRange(), mapping);
  EXPECT_EQ(clone->getNumResults(), 0U);
}

TEST_F(CloneTest, KeepsAttributesAndProperties) {
  OwningOpRef<Operation *> clone =
      cloneWithResultTypes(find("arith.addi"), twoTypes, mapping);
  EXPECT_EQ(clone->getDiscardableAttr("note"), builder.getStringAttr("kept"));
  EXPECT_TRUE(cast<arith::AddIOp>(*clone).hasNoSignedWrap());
}

TEST_F(CloneTest, FollowsTheOptions) {
  OwningOpRef<Operation *> clone = cloneWithResultTypes(
      find("x.holder"), twoTypes, mapping, Operation::CloneOptions());
  EXPECT_EQ(clone->getNumOperands(), 0U);
  ASSERT_EQ(clone->getNumRegions(), 1U);
  EXPECT_TRUE(clone->getRegion(0).empty());
}

} // namespace
