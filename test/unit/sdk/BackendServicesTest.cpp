#include "graft/Backend/Plan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/JSON.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace graft;

namespace {

struct NoOptions : TargetOptions {
  StringRef getKind() const override { return "mine"; }
  StringRef getChip() const override { return ""; }
  std::optional<std::string> getParam(StringRef) const override { return {}; }
  LogicalResult reportError(const Twine &) const override { return failure(); }
};

class BackendServicesTest : public testing::Test {
protected:
  void SetUp() override {
    context.loadDialect<arith::ArithDialect, func::FuncDialect, gpu::GPUDialect,
                        memref::MemRefDialect>();
    module = parseSourceString<ModuleOp>(R"(
      module attributes {gpu.container_module} {
        gpu.module @m {
          gpu.func @k(%a: memref<?xf32>, %n: index) kernel { gpu.return }
        }
        func.func @other() { return }
        func.func @f(%a: memref<?xf32>) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %n = memref.dim %a, %c0 : memref<?xf32>
          gpu.launch_func @m::@k blocks in (%c1, %n, %c1)
              threads in (%c1, %c1, %c1) args(%a : memref<?xf32>, %n : index)
          return
        }
      })",
                                         &context);
    ASSERT_TRUE(module);
  }

  /// The HostProgram is gone by the time that this returns.
  FailureOr<Plan> plan(StringRef function, int64_t maxRows) {
    operand = Array::create(MemRefType::get({5}, builder.getF32Type()), {5});
    Call call{options, *module, function, *operand};
    FailureOr<HostProgram> host = readLaunches(call);
    if (failed(host))
      return failure();
    return planCall(call, *host, {1, maxRows, 1});
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  Builder builder{&context};
  OwningOpRef<ModuleOp> module;
  NoOptions options;
  FailureOr<Array> operand;
};

TEST_F(BackendServicesTest, ElementsTakeAPowerOfTwo) {
  EXPECT_EQ(getElementBytes(builder.getI1Type()), 1);
  EXPECT_EQ(getElementBytes(builder.getIntegerType(24)), 4);
  EXPECT_EQ(getElementBytes(builder.getIndexType()), 8);
  EXPECT_EQ(getElementBytes(ComplexType::get(builder.getF64Type())), 16);
  EXPECT_EQ(getElementBytes(VectorType::get({3}, builder.getF32Type())), 16);
}

TEST_F(BackendServicesTest, APlanKeepsItsProgramAlive) {
  FailureOr<Plan> planned = plan("f", 5);
  ASSERT_TRUE(succeeded(planned));
  PlannedLaunch step = planned->getLaunches().front();
  EXPECT_EQ(step.getGrid()[1], 5);
  EXPECT_EQ(step.getLaunch().getGrid()[1].print(), "arg0_dim0");
  EXPECT_EQ(step.getArguments()[0].getBuffer(), 0U);
  EXPECT_EQ(step.getArguments()[1].getValue(),
            StringRef("\5\0\0\0\0\0\0\0", 8));
  EXPECT_EQ(planned->getBuffers()[0].getNumBytes(), 20U);
}

TEST_F(BackendServicesTest, RefusesALargeGridAndAMissingFunction) {
  testing::internal::CaptureStderr();
  EXPECT_TRUE(failed(plan("f", 4)));
  EXPECT_TRUE(failed(plan("g", 5)));
  std::string errors = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(
      StringRef(errors).contains("expected at most [1, 4, 1], got [1, 5, 1]"));
  EXPECT_TRUE(StringRef(errors).contains("no function named 'g'"));
}

TEST_F(BackendServicesTest, TheLastValueOfAKeyCounts) {
  FailureOr<HostProgram> host = readLaunches(*module);
  ASSERT_TRUE(succeeded(host));
  host->getLaunches()[0].setKey("registers", 1);
  host->getLaunches()[0].setKey("registers", 2);
  std::string text = describeLaunches(*host, "mine", "");
  EXPECT_EQ(StringRef(text).count("registers"), 1U);
  EXPECT_TRUE(StringRef(text).contains("\"registers\": 2"));
}

} // namespace
