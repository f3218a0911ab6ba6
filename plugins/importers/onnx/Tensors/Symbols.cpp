#include "Tensors/Symbols.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace graft::onnx {

ImplicitLocOpBuilder Symbols::getBuilderAfter(unsigned leaf) {
  ImplicitLocOpBuilder builder(ends[leaf].getLoc(), ends[leaf].getContext());
  builder.setInsertionPointAfterValue(ends[leaf]);
  return builder;
}

Extent Symbols::addVariable(Variable variable) {
  variables.push_back(std::move(variable));
  return get({{{static_cast<unsigned>(variables.size() - 1)}, 1}});
}

Extent Symbols::addLeaf(Value value, bool isNonNegative, StringRef name) {
  ends.push_back(value);
  return addVariable({value, getNumLeaves() - 1, isNonNegative, name.str()});
}

static Value build(ImplicitLocOpBuilder &b, Symbols::Function function,
                   ArrayRef<Value> x) {
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  auto choose = [&](arith::CmpIPredicate predicate, Value left, Value right,
                    Value yes, Value no) -> Value {
    Value condition = arith::CmpIOp::create(b, predicate, left, right);
    return arith::SelectOp::create(b, condition, yes, no);
  };
  switch (function) {
  case Symbols::Function::Add:
    return arith::AddIOp::create(b, x[0], x[1]);
  case Symbols::Function::Mul:
    return arith::MulIOp::create(b, x[0], x[1]);
  case Symbols::Function::Div:
    return arith::DivSIOp::create(b, x[0], x[1]);
  case Symbols::Function::Min:
    return arith::MinSIOp::create(b, x[0], x[1]);
  case Symbols::Function::Max:
    return arith::MaxSIOp::create(b, x[0], x[1]);
  case Symbols::Function::Less:
  case Symbols::Function::Equal: {
    Value one = constant(1);
    return choose(function == Symbols::Function::Less
                      ? arith::CmpIPredicate::slt
                      : arith::CmpIPredicate::eq,
                  x[0], x[1], one, constant(0));
  }
  case Symbols::Function::Select:
    return choose(arith::CmpIPredicate::ne, x[0], constant(0), x[1], x[2]);
  }
  llvm_unreachable("unknown function");
}

Extent Symbols::apply(Function function, ArrayRef<Extent> operands,
                      bool isNonNegative) {
  std::vector<int64_t> key{static_cast<int64_t>(function)};
  unsigned leaf = 0;
  for (Extent operand : operands) {
    key.push_back(operand.getStatic());
    key.push_back(reinterpret_cast<intptr_t>(operand.getPolynomial()));
    if (!operand.isStatic())
      leaf = std::max(leaf, operand.getPolynomial()->newestLeaf);
  }
  auto [entry, isNew] = applications.try_emplace(std::move(key));
  if (!isNew)
    return entry->second;

  ImplicitLocOpBuilder builder = getBuilderAfter(leaf);
  SmallVector<Value> values;
  for (Extent operand : operands)
    values.push_back(operand.isStatic() ? arith::ConstantIndexOp::create(
                                              builder, operand.getStatic())
                                        : operand.getPolynomial()->value);
  ends[leaf] = build(builder, function, values);
  return entry->second = addVariable({ends[leaf], leaf, isNonNegative, ""});
}

Extent Symbols::get(Terms terms) {
  std::erase_if(terms, [](const auto &term) { return term.second == 0; });
  if (terms.empty())
    return 0;
  if (terms.size() == 1 && terms.begin()->first.empty())
    return terms.begin()->second;
  auto [entry, isNew] = polynomials.try_emplace(terms);
  Polynomial &result = entry->second;
  if (!isNew)
    return Extent(&result);

  result = {this, std::move(terms), nullptr, 0, true};
  for (const auto &[monomial, coefficient] : result.terms) {
    result.isNonNegative &= coefficient > 0;
    for (unsigned number : monomial) {
      result.isNonNegative &= variables[number].isNonNegative;
      result.newestLeaf =
          std::max(result.newestLeaf, variables[number].newestLeaf);
    }
  }
  ImplicitLocOpBuilder builder = getBuilderAfter(result.newestLeaf);
  auto combine = [&](Function function, Value &total, Value value) {
    if (total)
      value = ends[result.newestLeaf] =
          build(builder, function, {total, value});
    total = value;
  };
  for (const auto &[monomial, coefficient] : llvm::reverse(result.terms)) {
    Value term;
    for (unsigned number : monomial)
      combine(Function::Mul, term, variables[number].value);
    if (coefficient != 1 || !term)
      combine(Function::Mul, term,
              arith::ConstantIndexOp::create(builder, coefficient));
    combine(Function::Add, result.value, term);
  }
  byValue[result.value] = &result;
  return Extent(&result);
}

std::optional<Extent> Symbols::lookup(Value value) const {
  if (Polynomial *polynomial = byValue.lookup(value))
    return Extent(polynomial);
  return std::nullopt;
}

} // namespace graft::onnx
