#include "Reference/Builders.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace graft;
using namespace graft::reference;

bool reference::hasTensors(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

void reference::replace(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

Value reference::getIndex(LocBuilder &b, int64_t number) {
  return arith::ConstantIndexOp::create(b, number);
}

Values reference::getIndices(LocBuilder &b, ArrayRef<OpFoldResult> numbers) {
  return llvm::map_to_vector(numbers, [&](OpFoldResult number) {
    auto value = dyn_cast<Value>(number);
    return value ? value
                 : getIndex(
                       b, cast<IntegerAttr>(cast<Attribute>(number)).getInt());
  });
}

Value reference::getExtent(LocBuilder &b, Value shaped, int64_t dim) {
  auto type = cast<ShapedType>(shaped.getType());
  if (!type.isDynamicDim(dim))
    return getIndex(b, type.getDimSize(dim));
  if (isa<TensorType>(type))
    return tensor::DimOp::create(b, shaped, dim);
  return memref::DimOp::create(b, shaped, dim);
}

Values reference::getExtents(LocBuilder &b, Value shaped) {
  Values extents;
  for (int64_t dim : llvm::seq(cast<ShapedType>(shaped.getType()).getRank()))
    extents.push_back(getExtent(b, shaped, dim));
  return extents;
}

SmallVector<OpFoldResult>
reference::mix(LocBuilder &b, ArrayRef<int64_t> declared, ValueRange values) {
  SmallVector<OpFoldResult> mixed;
  for (auto [number, value] : llvm::zip(declared, values))
    mixed.push_back(ShapedType::isDynamic(number) ? OpFoldResult(value)
                                                  : b.getIndexAttr(number));
  return mixed;
}

Value reference::createEmpty(LocBuilder &b, Type type, ValueRange extents) {
  Values dynamic;
  for (auto [dim, extent] : llvm::enumerate(extents))
    if (cast<ShapedType>(type).isDynamicDim(dim))
      dynamic.push_back(extent);
  if (auto buffer = dyn_cast<MemRefType>(type))
    return memref::AllocOp::create(b, buffer, dynamic);
  return tensor::EmptyOp::create(b, type, dynamic);
}

Values reference::createGeneric(LocBuilder &b, ValueRange inputs,
                                ValueRange inits, ArrayRef<AffineMap> maps,
                                Body body) {
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop : llvm::seq(maps.back().getNumDims()))
    iterators.push_back(maps.back().isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  SmallVector<Type> results;
  if (isa<TensorType>(inits.front().getType()))
    llvm::append_range(results, inits.getTypes());
  return linalg::GenericOp::create(
             b, results, inputs, inits, maps, iterators,
             [&](OpBuilder &nested, Location loc, ValueRange elements) {
               LocBuilder inner(loc, nested);
               linalg::YieldOp::create(inner, body(inner, elements));
             })
      ->getResults();
}

Values reference::createElementwise(LocBuilder &b, ValueRange inputs,
                                    ValueRange inits, Body body) {
  AffineMap identity = b.getMultiDimIdentityMap(
      cast<ShapedType>(inits.front().getType()).getRank());
  SmallVector<AffineMap> maps;
  for (Type type : inputs.getTypes())
    maps.push_back(
        isa<TensorType, MemRefType>(type)
            ? identity
            : AffineMap::get(identity.getNumDims(), 0, b.getContext()));
  maps.append(inits.size(), identity);
  return createGeneric(b, inputs, inits, maps, body);
}

Value reference::assign(LocBuilder &b, Value source, Value init) {
  Values results =
      createElementwise(b, source, init, [](LocBuilder &, ValueRange elements) {
        return Values{elements.front()};
      });
  return results.empty() ? Value() : results.front();
}

Values reference::forEachIndex(LocBuilder &b, ValueRange extents,
                               ValueRange carried, Body body) {
  Values zeros(extents.size(), getIndex(b, 0));
  Values ones(extents.size(), getIndex(b, 1));
  return scf::buildLoopNest(b, b.getLoc(), zeros, extents, ones, carried,
                            [&](OpBuilder &nested, Location loc,
                                ValueRange indices, ValueRange current) {
                              LocBuilder inner(loc, nested);
                              Values arguments(indices);
                              llvm::append_range(arguments, current);
                              return body(inner, arguments);
                            })
      .results;
}

SmallVector<LoopRange> reference::findLoopRanges(ValueRange operands,
                                                 ArrayRef<AffineMap> maps) {
  SmallVector<LoopRange> ranges(maps.front().getNumDims());
  for (auto [operand, map] : llvm::zip(operands, maps))
    for (auto [dim, index] : llvm::enumerate(map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && !ranges[loop.getPosition()].operand)
        ranges[loop.getPosition()] = {operand, static_cast<int64_t>(dim)};
  return ranges;
}

Values reference::evaluate(LocBuilder &b, AffineMap map, ValueRange indices) {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr index) {
    return affine::expandAffineExpr(b, b.getLoc(), index,
                                    indices.take_front(map.getNumDims()),
                                    indices.drop_front(map.getNumDims()));
  });
}
