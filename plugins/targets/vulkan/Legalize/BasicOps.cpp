// Ops that say nothing which plainer ones cannot, so that the shaders' writer
// and its analysis of indices need not know them.

#include "Legalize/Steps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

/// One thread runs the iterations in order. Gives the loop's results.
static SmallVector<Value> runInOrder(ImplicitLocOpBuilder &builder,
                                     scf::ParallelOp loop) {
  auto writeIteration = [&](OpBuilder &inner, Location, ValueRange indices,
                            ValueRange partial) {
    IRMapping mapping;
    auto cloneBody = [&](Block &body, ValueRange arguments) {
      mapping.map(body.getArguments(), arguments);
      for (Operation &op : body.without_terminator())
        inner.clone(op, mapping);
      return llvm::map_to_vector(
          body.getTerminator()->getOperands(),
          [&](Value value) { return mapping.lookupOrDefault(value); });
    };
    SmallVector<Value> terms = cloneBody(*loop.getBody(), indices);
    scf::ValueVector next;
    for (auto [combiner, soFar, term] : llvm::zip(
             loop.getBody()->getTerminator()->getRegions(), partial, terms))
      next.push_back(cloneBody(combiner.front(), {soFar, term}).front());
    return next;
  };
  return scf::buildLoopNest(builder, loop.getLoc(), loop.getLowerBound(),
                            loop.getUpperBound(), loop.getStep(),
                            loop.getInitVals(), writeIteration)
      .results;
}

/// The index dialect's casts also take integers that have a sign.
template <typename CastOp>
static Value castIndex(ImplicitLocOpBuilder &builder, Value value, Type to) {
  auto getSignless = [&](Type type) -> Type {
    return type.isIndex()
               ? type
               : builder.getIntegerType(type.getIntOrFloatBitWidth());
  };
  auto retype = [&](Value integer, Type type) -> Value {
    if (integer.getType() == type)
      return integer;
    return UnrealizedConversionCastOp::create(builder, type, integer)
        .getResult(0);
  };
  Value signless = retype(value, getSignless(value.getType()));
  return retype(CastOp::create(builder, getSignless(to), signless), to);
}

static Value convertToArith(ImplicitLocOpBuilder &builder, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<index::ConstantOp, index::BoolConstantOp>([&](auto constant) {
        return arith::ConstantOp::create(
            builder, cast<TypedAttr>(Attribute(constant.getValueAttr())));
      })
      .Case([&](index::SizeOfOp) {
        return arith::ConstantIndexOp::create(
            builder, IndexType::kInternalStorageBitWidth);
      })
      .Case([&](index::CmpOp compare) {
        return arith::CmpIOp::create(
            builder,
            *arith::symbolizeCmpIPredicate(stringifyEnum(compare.getPred())),
            compare.getLhs(), compare.getRhs());
      })
      .Case([&](index::CastSOp cast) {
        return castIndex<arith::IndexCastOp>(builder, cast.getInput(),
                                             cast.getType());
      })
      .Case([&](index::CastUOp cast) {
        return castIndex<arith::IndexCastUIOp>(builder, cast.getInput(),
                                               cast.getType());
      })
      .Default([&](Operation *) {
        // The others are binary, and named alike: `divs` is arith's `divsi`.
        OperationState twin(
            op->getLoc(), ("arith." + op->getName().stripDialect() + "i").str(),
            op->getOperands(), op->getResultTypes());
        return builder.insert(Operation::create(twin))->getResult(0);
      });
}

void vulkan::lowerToBasicOps(Operation *root) {
  root->walk([](Operation *op) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    if (auto loop = dyn_cast<scf::ParallelOp>(op))
      op->replaceAllUsesWith(runInOrder(builder, loop));
    else if (isa_and_present<index::IndexDialect>(op->getDialect()))
      op->getResult(0).replaceAllUsesWith(convertToArith(builder, op));
    else
      return;
    op->erase();
  });
}
