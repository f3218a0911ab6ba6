// The ops of the vector dialect on registers. Most only choose among scalars,
// and so cost no instruction.

#include "KernelWriter.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;
using namespace graft::vulkan;

using Point = SmallVector<int64_t>;

static ArrayRef<int64_t> getShape(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

/// The coordinates of the elements of `value`, row-major.
static SmallVector<Point> getPoints(Value value) {
  Point strides = computeStrides(getShape(value));
  return llvm::map_to_vector(
      llvm::seq(getParts(value.getType()).second),
      [&](int64_t position) { return delinearize(position, strides); });
}

/// The position of an element, with `point` broadcast to the shape of `value`.
static int64_t getPosition(Value value, ArrayRef<int64_t> point) {
  ArrayRef<int64_t> shape = getShape(value);
  int64_t position = 0;
  for (auto [extent, index] : llvm::zip(shape, point.take_back(shape.size())))
    position = position * extent + index % extent;
  return position;
}

static Point addOffsets(ArrayRef<int64_t> point, ArrayAttr offsets) {
  Point sum(point);
  for (auto [index, offset] : llvm::zip(sum, getI64SubArray(offsets)))
    index += offset;
  return sum;
}

static Scalar combine(const Numbers &numbers, vector::CombiningKind kind,
                      Type type, Scalar a, Scalar b) {
  std::string name = stringifyEnum(kind).str();
  if (name.size() <= 3)
    name += isa<FloatType>(type) ? "f" : "i";
  return *numbers.compute(name, type, {a, b});
}

bool KernelWriter::writeVectorOp(Operation *op) {
  using namespace vector;
  if (op->getNumResults() == 0)
    return false;
  Value result = op->getResult(0);
  Type type = getParts(result.getType()).first;
  Scalars all;
  auto at = [&](Value value, ArrayRef<int64_t> point) {
    return values.at(value)[getPosition(value, point)];
  };
  auto generate = [&](function_ref<Scalar(const Point &)> element) {
    all = Scalars(llvm::map_range(getPoints(result), element));
  };
  // Calls `visit` for each part of `whole` that an extract or an insert may
  // mean, with its first position and, if that is not certain, a condition.
  auto forEachPart = [&](auto access, Value whole, int64_t count, auto visit) {
    if (!access.hasDynamicPosition()) {
      Point first(access.getStaticPosition());
      first.resize(getShape(whole).size());
      // A negative position gives poison, for which any part will do.
      return visit(std::max<int64_t>(getPosition(whole, first), 0),
                   std::nullopt);
    }
    SmallVector<Point> points = getPoints(whole);
    for (size_t first = 0; first < points.size(); first += count) {
      Scalar isMeant = builder.getConstant(Kind::Bool, 1);
      for (auto [index, wanted] :
           llvm::zip(points[first], access.getMixedPosition()))
        isMeant = isMeant & (getIndex(wanted) == index);
      visit(first, isMeant);
    }
  };
  TypeSwitch<Operation *>(op)
      .Case<ShapeCastOp, FromElementsOp, ToElementsOp>(
          [&](auto) { all = get(op->getOperands()); })
      .Case([&](BroadcastOp broadcast) {
        generate([&](const Point &p) { return at(broadcast.getSource(), p); });
      })
      .Case([&](TransposeOp transpose) {
        Point inverse = invertPermutationVector(transpose.getPermutation());
        generate([&](const Point &p) {
          return at(transpose.getVector(), applyPermutation(p, inverse));
        });
      })
      .Case([&](ExtractOp extract) {
        all = getZeros(result.getType());
        ArrayRef<Scalar> source = values.at(extract.getSource());
        forEachPart(extract, extract.getSource(), all.size(),
                    [&](size_t first, std::optional<Scalar> isMeant) {
                      for (auto [to, from] :
                           llvm::zip(all, source.slice(first)))
                        to = isMeant ? isMeant->select(from, to) : from;
                    });
      })
      .Case([&](InsertOp insert) {
        all = values.at(insert.getDest());
        ArrayRef<Scalar> source = values.at(insert.getValueToStore());
        forEachPart(insert, result, source.size(),
                    [&](size_t first, std::optional<Scalar> isMeant) {
                      for (auto [to, from] :
                           llvm::zip(llvm::drop_begin(all, first), source))
                        to = isMeant ? isMeant->select(from, to) : from;
                    });
      })
      .Case([&](ExtractStridedSliceOp slice) {
        generate([&](const Point &p) {
          return at(slice.getSource(), addOffsets(p, slice.getOffsets()));
        });
      })
      .Case([&](InsertStridedSliceOp slice) {
        all = values.at(slice.getDest());
        Value source = slice.getValueToStore();
        for (const Point &p : getPoints(source)) {
          Point target(getShape(result).size() - p.size());
          target.append(p);
          all[getPosition(result, addOffsets(target, slice.getOffsets()))] =
              at(source, p);
        }
      })
      .Case([&](ShuffleOp shuffle) {
        Scalars both = get(op->getOperands());
        int64_t row =
            getParts(result.getType()).second / shuffle.getMask().size();
        for (int64_t chosen : shuffle.getMask())
          llvm::append_range(all, ArrayRef(both).slice(
                                      std::max<int64_t>(chosen, 0) * row, row));
      })
      .Case([&](StepOp) {
        generate([&](const Point &p) {
          return builder.getConstant(numbers.getKind(type), p[0]);
        });
      })
      .Case([&](ConstantMaskOp mask) {
        generate([&](const Point &p) {
          return builder.getConstant(Kind::Bool,
                                     llvm::all_of_zip(p.empty() ? Point(1) : p,
                                                      mask.getMaskDimSizes(),
                                                      std::less()));
        });
      })
      .Case([&](CreateMaskOp) {
        generate([&](const Point &p) {
          Scalar isSet = builder.getConstant(Kind::Bool, 1);
          for (auto [dim, end] : llvm::enumerate(get(op->getOperands())))
            isSet = isSet & end.compare(Opcode::OpSGreaterThan,
                                        end.like(p.empty() ? 0 : p[dim]));
          return isSet;
        });
      })
      .Case([&](FMAOp fma) {
        generate([&](const Point &p) {
          return *numbers.compute(
              "fma", type,
              {at(fma.getLhs(), p), at(fma.getRhs(), p), at(fma.getAcc(), p)});
        });
      })
      .Case([&](OuterProductOp outer) {
        generate([&](const Point &p) {
          Scalar a = at(outer.getLhs(), p.front()),
                 b = at(outer.getRhs(), p.back());
          Value sums = outer.getAcc();
          if (sums && isa<FloatType>(type) &&
              outer.getKind() == CombiningKind::ADD)
            return *numbers.compute("fma", type, {a, b, at(sums, p)});
          Scalar product = combine(numbers, CombiningKind::MUL, type, a, b);
          return sums ? combine(numbers, outer.getKind(), type, product,
                                at(sums, p))
                      : product;
        });
      })
      .Case([&](ReductionOp reduction) {
        Scalars terms =
            reduction.getAcc() ? get(reduction.getAcc()) : Scalars();
        terms.append(get(reduction.getVector()));
        all = {terms.front()};
        for (Scalar term : llvm::drop_begin(terms))
          all[0] = combine(numbers, reduction.getKind(), type, all[0], term);
      })
      .Case([&](MultiDimReductionOp reduction) {
        all = values.at(reduction.getAcc());
        for (const Point &p : getPoints(reduction.getSource())) {
          Point kept;
          for (auto [dim, index] : llvm::enumerate(p))
            if (!reduction.isReducedDim(dim))
              kept.push_back(index);
          Scalar &sum = all[getPosition(result, kept)];
          sum = combine(numbers, reduction.getKind(), type, sum,
                        at(reduction.getSource(), p));
        }
      });
  if (all.empty())
    return false;
  bind(op->getResults(), all);
  return true;
}
