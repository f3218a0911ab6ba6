// The scalar code of a group of rows.

#include "RowGroup.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;
using Values = Kernel::Values;

RowValues RowValues::at(Values full) const {
  RowValues values(builder, group, std::move(full));
  values.row = this;
  return values;
}

Value RowValues::find(Key key) const {
  Value element = known.lookup(key);
  return element || !row ? element : row->find(key);
}

void RowValues::set(Value buffer, Value element) {
  known[{buffer, AffineMap()}] = element;
}

Value RowValues::get(Value buffer) {
  if (!find({buffer, AffineMap()}))
    run(group.members[group.producers.at(buffer)]);
  return find({buffer, AffineMap()});
}

Values RowValues::emit(LinalgOp op, AffineMap loops, ValueRange wanted,
                       ValueRange accumulators) {
  Location loc = op.getLoc();
  IRMapping arguments;
  arguments.map(op.getRegionOutputArgs(), accumulators);
  DenseSet<Value> needed = getSourcesOf(op, wanted);
  for (OpOperand *input : op.getDpsInputOperands()) {
    Value buffer = input->get(), argument = op.getMatchingBlockArgument(input);
    if (!isa<MemRefType>(buffer.getType()) || !needed.contains(argument))
      continue;
    if (group.written.contains(buffer) || find({buffer, AffineMap()})) {
      arguments.map(argument, get(buffer));
      continue;
    }
    Key key(buffer, op.getMatchingIndexingMap(input).compose(loops));
    if (!find(key))
      known[key] = memref::LoadOp::create(
          builder, loc, buffer, emitIndices(builder, loc, key.second, point));
    arguments.map(argument, find(key));
  }
  return emitValues(builder, op, emitIndices(builder, loc, loops, point),
                    wanted, arguments);
}

Values RowValues::emitTerms(const RowGroup::Member &member) {
  return emit(member.op, member.loops,
              llvm::map_to_vector(member.reduction->combiners,
                                  [](const Combiner &combiner) {
                                    return combiner.contribution->get();
                                  }));
}

Values RowValues::emitStep(const RowGroup::Member &member, ValueRange sofar) {
  LinalgOp op = member.op;
  return emit(op, member.loops, op.getBlock()->getTerminator()->getOperands(),
              sofar);
}

void RowValues::emitStores(ValueRange buffers) {
  for (Value buffer : buffers) {
    Location loc = buffer.getLoc();
    Value element = get(buffer);
    memref::StoreOp::create(
        builder, loc, element, buffer,
        emitIndices(builder, loc, group.written.lookup(buffer), point));
  }
}

void RowValues::run(const RowGroup::Member &member) {
  Values elements = emitStep(member, {});
  for (auto [init, element] :
       llvm::zip(LinalgOp(member.op).getDpsInits(), elements))
    set(init, element);
}

void RowValues::runAll(function_ref<Values(const RowGroup::Pass &)> emitPass) {
  const RowGroup::Pass *pass = group.passes.begin();
  for (const RowGroup::Member &member : group.members) {
    if (!member.hasColumns)
      run(member);
    if (!member.reduction)
      continue;
    Values inits(LinalgOp(member.op).getDpsInits());
    Values totals = emitPass(*pass++);
    Values starts =
        llvm::map_to_vector(inits, [&](Value init) { return get(init); });
    for (auto [init, value] :
         llvm::zip(inits, member.reduction->emitMerge(builder, starts, totals)))
      set(init, value);
  }
  if (pass != group.passes.end())
    emitPass(*pass);
}
