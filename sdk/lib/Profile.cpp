#include "graft/Profile.h"

#include "graft/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/CastInterfaces.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

int64_t graft::countArithmetic(Block &body) {
  return llvm::count_if(body, [](Operation &op) {
    return op.hasTrait<OpTrait::Elementwise>() && !isa<CastOpInterface>(op) &&
           !op.getResult(0).getType().isIndex();
  });
}

namespace {

/// A sum of products of extents, as an f64. Constant ones take no ops.
class Total {
public:
  Total(OpBuilder &builder, Location loc) : b(builder), loc(loc) {}

  void add(int64_t weight, ArrayRef<OpFoldResult> extents) {
    auto factor = static_cast<double>(weight);
    SmallVector<Value> dynamic;
    for (OpFoldResult extent : extents) {
      if (std::optional<int64_t> known = getConstantIntValue(extent))
        factor *= static_cast<double>(*known);
      else
        dynamic.push_back(cast<Value>(extent));
    }
    if (dynamic.empty()) {
      constant += factor;
      return;
    }
    Value term = getReal(factor);
    for (Value extent : dynamic) {
      extent = arith::IndexCastOp::create(b, loc, b.getI64Type(), extent);
      term = arith::MulFOp::create(
          b, loc, term,
          arith::SIToFPOp::create(b, loc, term.getType(), extent));
    }
    terms.push_back(term);
  }

  Value get() {
    Value sum = getReal(constant);
    for (Value term : terms)
      sum = arith::AddFOp::create(b, loc, sum, term);
    return sum;
  }

private:
  Value getReal(double value) {
    return arith::ConstantOp::create(b, loc, b.getF64FloatAttr(value));
  }

  OpBuilder &b;
  Location loc;
  double constant = 0;
  SmallVector<Value> terms;
};

} // namespace

static func::FuncOp declare(ModuleOp module, StringRef name, TypeRange inputs,
                            TypeRange results) {
  if (auto function = module.lookupSymbol<func::FuncOp>(name))
    return function;
  auto b = OpBuilder::atBlockBegin(module.getBody());
  auto function = func::FuncOp::create(b, module.getLoc(), name,
                                       b.getFunctionType(inputs, results));
  function.setPrivate();
  return function;
}

/// As in " 64x?x32".
static std::string formatLoops(LinalgOp op) {
  std::string text;
  for (int64_t extent : op.getStaticLoopRanges())
    text += (text.empty() ? " " : "x") +
            (ShapedType::isDynamic(extent) ? "?" : llvm::itostr(extent));
  return text;
}

void graft::markKernel(Operation *call, StringRef name,
                       ArrayRef<Operation *> members) {
  auto module = call->getParentOfType<ModuleOp>();
  if (!module || !module->hasAttr(profileAttrName))
    return;
  SmallVector<LinalgOp> ops;
  for (Operation *member : members)
    if (auto op = dyn_cast<LinalgOp>(member))
      ops.push_back(op);
  // The op with the most loops, and of those the last, stands for the kernel.
  LinalgOp principal;
  for (LinalgOp op : ops)
    if (!principal || std::pair(op.getNumLoops(), op.getNumReductionLoops()) >=
                          std::pair(principal.getNumLoops(),
                                    principal.getNumReductionLoops()))
      principal = op;
  Location loc = (principal ? principal.getOperation() : call)->getLoc();

  OpBuilder b(call);
  Total operations(b, loc), bytes(b, loc);
  for (LinalgOp op : ops)
    operations.add(countArithmetic(*op.getBlock()),
                   llvm::map_to_vector(op.createLoopRanges(b, loc),
                                       [](Range range) { return range.size; }));
  for (Value operand :
       SetVector<Value>(call->operand_begin(), call->operand_end()))
    if (auto type = dyn_cast<MemRefType>(operand.getType());
        type && type.getElementType().isIntOrIndexOrFloat())
      bytes.add(getElementBytes(type.getElementType()),
                memref::getMixedSizes(b, loc, operand));
  SmallVector<Value> arguments = {arith::ConstantIntOp::create(b, loc, 0, 64),
                                  nullptr, operations.get(), bytes.get()};
  arguments[1] =
      func::CallOp::create(
          b, loc, declare(module, profileStartName, {}, b.getI64Type()))
          .getResult(0);
  b.setInsertionPointAfter(call);
  func::CallOp::create(
      b, loc,
      declare(module, profileStopName, ValueRange(arguments).getTypes(), {}),
      arguments)
      ->setAttr(
          kernelNameAttrName,
          b.getStringAttr(name + (principal ? formatLoops(principal) : "")));
}
