#include "Tensors/Extent.h"

#include "Tensors/Symbols.h"

#include "llvm/ADT/StringExtras.h"

namespace graft::onnx {

using Function = Symbols::Function;

/// A larger polynomial becomes a variable, so that none grows without bound.
constexpr size_t maxTerms = 16;
constexpr size_t maxDegree = 8;

static int64_t add(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + b);
}

static int64_t multiply(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * b);
}

static Terms getTerms(Extent extent) {
  return extent.isStatic() ? Terms{{{}, extent.getStatic()}}
                           : extent.getPolynomial()->terms;
}

static Symbols &getSymbols(Extent a, Extent b) {
  return *(a.isStatic() ? b : a).getPolynomial()->symbols;
}

/// `terms`, which are `function` of `a` and `b`.
static Extent getOrApply(Terms terms, Function function, Extent a, Extent b) {
  if (terms.size() <= maxTerms && llvm::all_of(terms, [](const auto &term) {
        return term.first.size() <= maxDegree;
      }))
    return getSymbols(a, b).get(std::move(terms));
  return getSymbols(a, b).apply(function, {a, b},
                                a.isNonNegative() && b.isNonNegative());
}

bool Extent::isNonNegative() const {
  return polynomial ? polynomial->isNonNegative : value >= 0;
}

bool Extent::isOfInputs() const {
  return llvm::all_of(getTerms(*this), [&](const auto &term) {
    return llvm::all_of(term.first, [&](unsigned number) {
      return !polynomial->symbols->getVariable(number).name.empty();
    });
  });
}

Extent operator+(Extent a, Extent b) {
  if (a.isStatic() && b.isStatic())
    return add(a.getStatic(), b.getStatic());
  Terms sum = getTerms(a);
  for (const auto &[monomial, coefficient] : getTerms(b))
    sum[monomial] = add(sum[monomial], coefficient);
  return getOrApply(std::move(sum), Function::Add, a, b);
}

Extent operator-(Extent a, Extent b) { return a + b * -1; }

Extent operator*(Extent a, Extent b) {
  if (a.isStatic() && b.isStatic())
    return multiply(a.getStatic(), b.getStatic());
  Terms result;
  for (const auto &[left, x] : getTerms(a))
    for (const auto &[right, y] : getTerms(b)) {
      Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both));
      result[both] = add(result[both], multiply(x, y));
    }
  return getOrApply(std::move(result), Function::Mul, a, b);
}

static int64_t divide(int64_t a, int64_t b) {
  return b == 0 ? a : b == -1 ? multiply(a, -1) : a / b;
}

/// Long division, if it leaves no remainder.
static std::optional<Terms> divideExactly(Terms rest, const Terms &divisor) {
  auto getLeading = [](const Terms &terms) {
    return *llvm::max_element(terms, [](const auto &a, const auto &b) {
      return a.first.size() != b.first.size() ? a.first.size() < b.first.size()
                                              : a.first < b.first;
    });
  };
  auto [factors, scale] = getLeading(divisor);
  Terms quotient;
  while (!rest.empty()) {
    auto [monomial, coefficient] = getLeading(rest);
    int64_t times = divide(coefficient, scale);
    if (quotient.size() == maxTerms || multiply(times, scale) != coefficient ||
        !std::ranges::includes(monomial, factors))
      return std::nullopt;
    Monomial others;
    std::ranges::set_difference(monomial, factors, std::back_inserter(others));
    if (!quotient.try_emplace(others, times).second)
      return std::nullopt;
    for (const auto &[part, factor] : divisor) {
      Monomial both;
      std::ranges::merge(part, others, std::back_inserter(both));
      rest[both] = add(rest[both], multiply(multiply(times, -1), factor));
    }
    std::erase_if(rest, [](const auto &term) { return term.second == 0; });
  }
  return quotient;
}

Extent operator/(Extent a, Extent b) {
  if (a.isStatic() && b.isStatic())
    return divide(a.getStatic(), b.getStatic());
  if (a == 0 || b == 0)
    return a;
  bool isNonNegative = a.isNonNegative() && b.isNonNegative();
  if (std::optional<Terms> exact = divideExactly(getTerms(a), getTerms(b)))
    return getSymbols(a, b).get(std::move(*exact));
  return getSymbols(a, b).apply(Function::Div, {a, select(b, b, 1)},
                                isNonNegative);
}

/// Whether a <= b for every input.
static bool isAtMost(Extent a, Extent b) {
  if (a.isStatic() && b.isStatic())
    return a.getStatic() <= b.getStatic();
  if (a == INT64_MIN || b == INT64_MAX ||
      (a.isStatic() && a.getStatic() <= 0 && b.isNonNegative()))
    return true;
  // Their difference must not wrap.
  auto isSmall = [](Extent x) { return llvm::isInt<48>(getTerms(x)[{}]); };
  return isSmall(a) && isSmall(b) && (b - a).isNonNegative();
}

Extent min(Extent a, Extent b) {
  if (isAtMost(a, b))
    return a;
  if (isAtMost(b, a))
    return b;
  return getSymbols(a, b).apply(Function::Min, {a, b},
                                a.isNonNegative() && b.isNonNegative());
}

Extent max(Extent a, Extent b) {
  if (isAtMost(a, b))
    return b;
  if (isAtMost(b, a))
    return a;
  return getSymbols(a, b).apply(Function::Max, {a, b},
                                a.isNonNegative() || b.isNonNegative());
}

Extent isLess(Extent a, Extent b) {
  if (isAtMost(b, a))
    return 0;
  if (a != INT64_MAX && isAtMost(a + 1, b))
    return 1;
  return getSymbols(a, b).apply(Function::Less, {a, b}, true);
}

Extent isEqual(Extent a, Extent b) {
  if (a == b)
    return 1;
  if (isLess(a, b) == 1 || isLess(b, a) == 1)
    return 0;
  return getSymbols(a, b).apply(Function::Equal, {a, b}, true);
}

Extent select(Extent condition, Extent a, Extent b) {
  if (condition.isStatic() || a == b)
    return condition == 0 ? b : a;
  return getSymbols(condition, a)
      .apply(Function::Select, {condition, a, b},
             a.isNonNegative() && b.isNonNegative());
}

Extent product(ArrayRef<Extent> extents) {
  Extent result = 1;
  for (Extent extent : extents)
    result = result * extent;
  return result;
}

bool isStatic(ArrayRef<Extent> extents) {
  return llvm::all_of(extents, [](Extent x) { return x.isStatic(); });
}

static std::string toString(Extent extent) {
  if (!extent.isOfInputs())
    return "?";
  SmallVector<std::string> terms;
  for (const auto &[monomial, coefficient] : getTerms(extent)) {
    SmallVector<std::string> factors;
    if (coefficient != 1 || monomial.empty())
      factors.push_back(std::to_string(coefficient));
    for (unsigned number : monomial)
      factors.push_back(
          extent.getPolynomial()->symbols->getVariable(number).name);
    terms.push_back(llvm::join(factors, "*"));
  }
  return llvm::join(terms, "+");
}

std::string toString(ArrayRef<Extent> extents) {
  return "[" +
         llvm::join(
             llvm::map_range(extents, [](Extent x) { return toString(x); }),
             ", ") +
         "]";
}

} // namespace graft::onnx
