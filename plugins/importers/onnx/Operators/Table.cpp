#include "Operators/Table.h"

#include "llvm/ADT/StringMap.h"

namespace graft::onnx {

Family getArithmetic();
Family getActivations();
Family getGenerators();
Family getShapes();
Family getSlicing();
Family getGathers();
Family getScatters();
Family getSelections();
Family getReductions();
Family getOrdering();
Family getProducts();
Family getConvolutions();
Family getPooling();
Family getNorms();
Family getAttention();
Family getQuantization();
Family getResizing();
Family getSampling();
Family getRecurrent();
Family getLosses();
Family getSignals();
Family getControlFlow();
Family getSequences();

ArrayRef<Family> getFamilies() {
  static const Family families[] = {
      getArithmetic(), getActivations(), getGenerators(), getShapes(),
      getSlicing(),    getGathers(),     getScatters(),   getSelections(),
      getReductions(), getOrdering(),    getProducts(),   getConvolutions(),
      getPooling(),    getNorms(),       getAttention(),  getQuantization(),
      getResizing(),   getSampling(),    getRecurrent(),  getLosses(),
      getSignals(),    getControlFlow(), getSequences()};
  return families;
}

const Operator *findOperator(StringRef name) {
  static const llvm::StringMap<const Operator *> byName = [] {
    llvm::StringMap<const Operator *> all;
    for (const Family &family : getFamilies())
      for (const Operator &row : family.operators)
        all[row.name] = &row;
    return all;
  }();
  return byName.lookup(name);
}

} // namespace graft::onnx
