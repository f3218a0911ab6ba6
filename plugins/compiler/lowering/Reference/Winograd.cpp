// The Winograd transforms, with matrices derived as Toom and Cook did: a filter
// is evaluated at a few points as a polynomial, and the product interpolated.

#include "Reference/Decompose.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;
using namespace graft::reference;
using Fmr = linalg::WinogradConv2DFmr;

namespace {

/// The ops leave open the points, and how each one's weight is split among the
/// three transforms. These are the choices that MLIR's own lowering shows.
struct Point {
  double x;
  double filterScale;
  double outputScale;
};

using Row = SmallVector<double>;
using Matrix = SmallVector<Row>;

/// The transform along one axis of the image.
struct Axis {
  Matrix filter = {{1}};
  Matrix input = {{1}};
  Matrix output = {{1}};
  /// The distance between tiles.
  int64_t step = 1;
};

} // namespace

constexpr double infinity = std::numeric_limits<double>::infinity();

static SmallVector<Point> getPoints(Fmr fmr) {
  switch (fmr) {
  case Fmr::F_2_3:
    return {{0, -1, 1}, {-1, 0.5, 1}, {1, 0.5, 1}, {infinity, 1, 1}};
  case Fmr::F_4_3:
    return {{0, 1, 4},         {-1, -1.0 / 3, 8}, {1, -1.0 / 3, 8},
            {-2, 1.0 / 12, 4}, {2, 1.0 / 12, 4},  {infinity, 1, 16}};
  case Fmr::F_2_5:
    return {{0, 1, 8},         {-1, 1.0 / 6, 16},
            {1, -1.0 / 6, 16}, {-0.5, -4.0 / 15, 32},
            {2, 1.0 / 60, 16}, {infinity, 1, 8}};
  }
  llvm_unreachable("every size has a case");
}

/// The weights that evaluate a polynomial of `count` terms at `x`. Its value at
/// infinity is its leading coefficient.
static Row getPowers(double x, int64_t count, double scale) {
  Row powers(count, 0);
  if (x == infinity)
    powers.back() = scale;
  else
    for (int64_t power : llvm::seq(count))
      powers[power] = scale * std::pow(x, power);
  return powers;
}

/// The coefficients of Lagrange's polynomial for `point`, without its scales.
static Row interpolate(const Point &point, ArrayRef<Point> points) {
  Row terms(points.size(), 0);
  terms[0] = 1 / (point.filterScale * point.outputScale);
  for (const Point &root : points) {
    if (root.x == point.x || root.x == infinity)
      continue;
    double distance = point.x == infinity ? 1 : point.x - root.x;
    for (size_t power : llvm::reverse(llvm::seq(terms.size())))
      terms[power] =
          ((power ? terms[power - 1] : 0) - root.x * terms[power]) / distance;
  }
  return terms;
}

/// An axis along which the `transformed` tensor has one element is left as it
/// is.
static Axis getAxis(Fmr fmr, Value transformed, int64_t dim) {
  if (cast<ShapedType>(transformed.getType()).getDimSize(dim) == 1)
    return {};
  auto [outputs, taps] = linalg::getFmrFromWinogradConv2DFmr(fmr);
  Axis axis{{}, {}, Matrix(outputs), outputs};
  SmallVector<Point> points = getPoints(fmr);
  for (const Point &point : points) {
    axis.filter.push_back(getPowers(point.x, taps, point.filterScale));
    axis.input.push_back(interpolate(point, points));
    for (auto [row, weight] :
         llvm::zip(axis.output, getPowers(point.x, outputs, point.outputScale)))
      row.push_back(weight);
  }
  return axis;
}

static Value createMatrix(LocBuilder &b, const Matrix &matrix, Type element) {
  SmallVector<Attribute> numbers;
  for (const Row &row : matrix)
    for (double number : row)
      numbers.push_back(b.getFloatAttr(element, number));
  auto type = RankedTensorType::get(
      {std::ssize(matrix), std::ssize(matrix.front())}, element);
  return arith::ConstantOp::create(b, DenseElementsAttr::get(type, numbers));
}

namespace {

/// Builds `init[to] += left[p, i] * source[from] * right[q, j]`. The loops h
/// and w count tiles, and n and c the two dimensions that are only carried.
struct Sandwich {
  explicit Sandwich(LocBuilder &b) : b(b) {
    bindDims(b.getContext(), p, q, n, c, i, j, h, w);
  }

  Value build(const Matrix &left, const Matrix &right, Value source,
              ArrayRef<AffineExpr> from, Value init, ArrayRef<AffineExpr> to) {
    Type element = getElementTypeOrSelf(source);
    Values inputs = {createMatrix(b, left, element), source,
                     createMatrix(b, right, element)};
    return createGeneric(
        b, inputs, init,
        AffineMap::inferFromExprList({{p, i}, from, {q, j}, to},
                                     b.getContext()),
        [](LocBuilder &inner, ValueRange x) {
          Value term = arith::MulFOp::create(
              inner, arith::MulFOp::create(inner, x[0], x[1]), x[2]);
          return Values{arith::AddFOp::create(inner, x[3], term)};
        })[0];
  }

  Value clear(Value init) {
    Value zero =
        arith::ConstantOp::create(b, b.getZeroAttr(getElementTypeOrSelf(init)));
    return assign(b, zero, init);
  }

  Value define(linalg::WinogradFilterTransformOp op) {
    Axis rows = getAxis(op.getFmr(), op.getOutput(), 0);
    Axis columns = getAxis(op.getFmr(), op.getOutput(), 1);
    return build(rows.filter, columns.filter, op.getFilter(), {n, i, j, c},
                 clear(op.getOutput()), {p, q, c, n});
  }

  Value define(linalg::WinogradInputTransformOp op) {
    Axis rows = getAxis(op.getFmr(), op.getOutput(), 0);
    Axis columns = getAxis(op.getFmr(), op.getOutput(), 1);
    return build(rows.input, columns.input, op.getInput(),
                 {n, h * rows.step + i, w * columns.step + j, c},
                 clear(op.getOutput()), {p, q, h, w, n, c});
  }

  /// Like the convolution that it ends, it adds to its init.
  Value define(linalg::WinogradOutputTransformOp op) {
    Axis rows = getAxis(op.getFmr(), op.getValue(), 0);
    Axis columns = getAxis(op.getFmr(), op.getValue(), 1);
    return build(rows.output, columns.output, op.getValue(), {i, j, h, w, n, c},
                 op.getOutput(),
                 {n, h * rows.step + p, w * columns.step + q, c});
  }

  LocBuilder &b;
  AffineExpr p, q, n, c, i, j, h, w;
};

} // namespace

Value reference::defineWinograd(LocBuilder &b, Operation *op) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<linalg::WinogradFilterTransformOp, linalg::WinogradInputTransformOp,
            linalg::WinogradOutputTransformOp>([&](auto transform) {
        return isa<FloatType>(getElementTypeOrSelf(transform.getOutput()))
                   ? Sandwich(b).define(transform)
                   : Value();
      })
      .Default([](Operation *) { return Value(); });
}
