#include "Gpu/Unroller.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace graft;
using Values = Kernel::Values;

static bool startsAligned(Value buffer) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  if (Operation *origin = buffer.getDefiningOp())
    return isa<memref::AllocOp, memref::GetGlobalOp>(origin);
  return buffer.getParentBlock()->isEntryBlock() &&
         isa<FunctionOpInterface>(buffer.getParentBlock()->getParentOp());
}

int64_t graft::getLaneBytes(Value buffer) {
  Type element = cast<MemRefType>(buffer.getType()).getElementType();
  unsigned bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 0;
  return llvm::isPowerOf2_32(bits) && startsAligned(buffer) ? bits / 8 : 0;
}

Unroller::Unroller(const IndexBuilder &index,
                   const llvm::SmallDenseSet<Value> &dense, Value position,
                   Value start, Values indices, int64_t count)
    : builder(index.builder), dense(dense), start(start),
      indices(std::move(indices)), lanes(count) {
  for (auto [number, lane] : llvm::enumerate(lanes))
    lane.map(position, index.add(start, index.get(number)));
}

bool Unroller::unroll(Operation &op) {
  builder.setInsertionPoint(&op);
  if (auto load = dyn_cast<memref::LoadOp>(op);
      load && isAlongRun(load.getMemRef(), load.getIndices())) {
    unrollLoad(load);
  } else if (auto store = dyn_cast<memref::StoreOp>(op);
             store && isAlongRun(store.getMemRef(), store.getIndices())) {
    unrollStore(store);
  } else if (op.getNumRegions() == 0 && !varies(op.getOperands()) &&
             wouldOpBeTriviallyDead(&op) &&
             !hasEffect<MemoryEffects::Allocate>(&op)) {
    return false;
  } else {
    for (IRMapping &lane : lanes)
      builder.clone(op, lane);
  }
  return true;
}

SmallVector<Values> Unroller::lookUp(ValueRange values) const {
  return llvm::map_to_vector(lanes, [&](const IRMapping &lane) -> Values {
    return llvm::map_to_vector(
        values, [&](Value value) { return lane.lookupOrDefault(value); });
  });
}

bool Unroller::varies(ValueRange values) const {
  return llvm::any_of(values,
                      [&](Value value) { return lanes[0].contains(value); });
}

bool Unroller::isAlongRun(Value buffer, ValueRange at) const {
  return dense.contains(buffer) &&
         llvm::equal(at.take_back(indices.size()), indices) &&
         !varies(at.drop_back(indices.size()));
}

std::pair<Value, Values> Unroller::locate(Location loc, Value buffer,
                                          ValueRange at, int64_t lane) {
  IndexBuilder index(builder, loc);
  Values place = at.drop_back(indices.size());
  place.push_back(index.add(start, index.get(lane)));
  if (indices.size() == 1)
    return {buffer, place};
  SmallVector<ReassociationIndices> groups(place.size());
  for (size_t dim : llvm::seq(at.size()))
    groups[std::min(dim, groups.size() - 1)].push_back(dim);
  return {memref::CollapseShapeOp::create(builder, loc, buffer, groups), place};
}

int64_t Unroller::getAccessBytes(Value buffer) const {
  return lanes.size() == 1 ? 0 : getLaneBytes(buffer) * lanes.size();
}

VectorType Unroller::getVectorOf(Type element) const {
  return VectorType::get(lanes.size(), element);
}

void Unroller::unrollLoad(memref::LoadOp load) {
  Location loc = load.getLoc();
  int64_t bytes = getAccessBytes(load.getMemRef());
  vector::LoadOp wide;
  for (auto [number, lane] : llvm::enumerate(lanes)) {
    if (!wide) {
      auto [view, place] =
          locate(loc, load.getMemRef(), load.getIndices(), number);
      if (bytes == 0) {
        lane.map(load.getResult(),
                 memref::LoadOp::create(builder, loc, view, place));
        continue;
      }
      wide = vector::LoadOp::create(builder, loc, getVectorOf(load.getType()),
                                    view, place);
      wide.setAlignment(bytes);
    }
    lane.map(load.getResult(),
             vector::ExtractOp::create(builder, loc, wide.getResult(),
                                       static_cast<int64_t>(number)));
  }
}

void Unroller::unrollStore(memref::StoreOp store) {
  Location loc = store.getLoc();
  Values values;
  for (IRMapping &lane : lanes)
    values.push_back(lane.lookupOrDefault(store.getValueToStore()));
  int64_t bytes = getAccessBytes(store.getMemRef());
  if (bytes != 0)
    values = {vector::FromElementsOp::create(
        builder, loc, getVectorOf(values.front().getType()), values)};
  for (auto [number, value] : llvm::enumerate(values)) {
    auto [view, place] =
        locate(loc, store.getMemRef(), store.getIndices(), number);
    if (bytes == 0)
      memref::StoreOp::create(builder, loc, value, view, place);
    else
      vector::StoreOp::create(builder, loc, value, view, place)
          .setAlignment(bytes);
  }
}
