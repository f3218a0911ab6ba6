// Lowers the ops of the nvgpu dialect that MLIR's conversion to NVVM misses.

#include "Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft {
#define GEN_PASS_DEF_GRAFTPREPARENVVM
#include "Passes.h.inc"
} // namespace graft

using namespace mlir;

/// Each row of a fragment of bf16, as the word that the instruction takes.
static SmallVector<Value> getWords(ImplicitLocOpBuilder &builder,
                                   TypedValue<VectorType> fragment) {
  SmallVector<Value> words;
  for (int64_t row : llvm::seq(fragment.getType().getDimSize(0)))
    words.push_back(LLVM::BitcastOp::create(
        builder, builder.getI32Type(),
        vector::ExtractOp::create(builder, fragment, row)));
  return words;
}

template <typename OpType>
static LogicalResult rewrite(OpType op) {
  if (!getElementTypeOrSelf(op.getMatrixA()).isBF16())
    return success();
  VectorType type = op.getMatrixC().getType();
  if (!type.getElementType().isF32())
    return emitError(op.getLoc(), "expected products of bf16 to be summed in "
                                  "f32, got ")
           << type.getElementType();

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> left = getWords(builder, op.getMatrixA()),
                     right = getWords(builder, op.getMatrixB()), sums;
  for (int64_t row : llvm::seq(type.getDimSize(0)))
    for (int64_t column : llvm::seq(type.getDimSize(1)))
      sums.push_back(vector::ExtractOp::create(builder, op.getMatrixC(),
                                               ArrayRef{row, column}));
  Type all = LLVM::LLVMStructType::getLiteral(
      op.getContext(), SmallVector<Type>(sums.size(), type.getElementType()));
  std::array<int64_t, 3> shape = op.getMmaShapeAsArray();
  std::array kinds = {NVVM::MMATypes::bf16, NVVM::MMATypes::bf16};
  Value result;
  if constexpr (std::is_same_v<OpType, nvgpu::MmaSyncOp>) {
    result = NVVM::MmaOp::create(
        builder, all, left, right, sums, shape, std::nullopt, std::nullopt,
        kinds, std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  } else {
    Type word = builder.getI32Type();
    Value metadata =
        LLVM::BitcastOp::create(builder, word, op.getSparseMetadata());
    Value selector =
        LLVM::ConstantOp::create(builder, word, op.getSparsitySelector());
    result = NVVM::MmaSpOp::create(builder, all, left, right, sums, metadata,
                                   selector, shape, std::nullopt, kinds);
  }
  for (auto [i, sum] : llvm::enumerate(sums))
    sum =
        LLVM::ExtractValueOp::create(builder, result, static_cast<int64_t>(i));
  op.getResult().replaceAllUsesWith(
      vector::FromElementsOp::create(builder, type, sums));
  op.erase();
  return success();
}

namespace {

struct PrepareNVVM : graft::impl::GraftPrepareNVVMBase<PrepareNVVM> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *any) {
      TypeSwitch<Operation *>(any)
          .Case<nvgpu::MmaSyncOp, nvgpu::MmaSparseSyncOp>([&](auto op) {
            if (failed(rewrite(op)))
              signalPassFailure();
          });
    });
  }
};

} // namespace
