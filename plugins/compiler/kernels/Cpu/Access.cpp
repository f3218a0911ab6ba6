#include "Cpu/Access.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

/// What `index` gains with each iteration of `loop`, if that is constant.
static std::optional<int64_t> getCoefficient(AffineExpr index, unsigned loop) {
  if (!index.isFunctionOfDim(loop))
    return 0;
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  if (!binary)
    return 1;
  std::optional<int64_t> left = getCoefficient(binary.getLHS(), loop);
  std::optional<int64_t> right = getCoefficient(binary.getRHS(), loop);
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (left && right && index.getKind() == AffineExprKind::Add)
    return *left + *right;
  if (left && factor && index.getKind() == AffineExprKind::Mul)
    return *left * factor.getValue();
  return std::nullopt;
}

std::optional<int64_t> Access::getStride(unsigned loop) const {
  if (!map.isFunctionOfDim(loop))
    return 0;
  if (!buffer)
    return std::nullopt;
  int64_t sum = 0;
  for (auto [index, stride] : llvm::zip(
           map.getResults(),
           cast<MemRefType>(buffer.getType()).getStridesAndOffset().first)) {
    std::optional<int64_t> coefficient = getCoefficient(index, loop);
    if (coefficient == 0)
      continue;
    if (!coefficient || ShapedType::isDynamic(stride))
      return std::nullopt;
    sum += *coefficient * stride;
  }
  return sum;
}

Address Access::getAddress(Emitter &e, ValueRange point) const {
  return e.getAddress(buffer, emitIndices(e.builder, e.loc, map, point));
}

int64_t Access::getElementBytes() const {
  return graft::getElementBytes(getElementTypeOrSelf(buffer));
}

/// Appends the accesses of `op` that `isWanted` takes. `loops` maps the root's
/// loops to its own.
static void collect(LinalgOp op, AffineMap loops, Accesses &accesses,
                    function_ref<bool(Value)> isWanted) {
  for (OpOperand &operand : op->getOpOperands()) {
    bool hasArgument =
        operand.getOperandNumber() < op.getBlock()->getNumArguments();
    if (isa<MemRefType>(operand.get().getType()) &&
        isWanted(hasArgument ? op.getMatchingBlockArgument(&operand) : Value()))
      accesses.push_back({operand.get(),
                          op.getMatchingIndexingMap(&operand).compose(loops),
                          &operand});
  }
  op->walk([&](linalg::IndexOp index) {
    if (isWanted(index))
      accesses.push_back({nullptr, loops.getSubMap(index.getDim())});
  });
}

static AffineMap getIdentity(LinalgOp op) {
  return AffineMap::getMultiDimIdentityMap(op.getNumLoops(), op.getContext());
}

Accesses cpu::getAccessesOf(LinalgOp op, Value value) {
  DenseSet<Value> needed = {value};
  for (Operation &step : llvm::reverse(*op.getBlock()))
    if (llvm::any_of(step.getResults(),
                     [&](Value result) { return needed.contains(result); }))
      step.walk(
          [&](Operation *part) { needed.insert_range(part->getOperands()); });
  Accesses accesses;
  collect(op, getIdentity(op), accesses,
          [&](Value source) { return needed.contains(source); });
  return accesses;
}

Accesses cpu::getInputAccesses(const Kernel &kernel) {
  LinalgOp root = kernel.root;
  Accesses accesses;
  collect(root, getIdentity(root), accesses,
          [](Value source) { return source && !source.use_empty(); });
  llvm::erase_if(accesses, [&](const Access &access) {
    return access.operand && root.isDpsInit(access.operand);
  });
  return accesses;
}

Accesses cpu::getOutputAccesses(const Kernel &kernel) {
  LinalgOp root = kernel.root;
  Accesses accesses;
  for (OpOperand &init : root.getDpsInitsMutable())
    accesses.push_back({init.get(), root.getMatchingIndexingMap(&init), &init});
  for (const Kernel::Neighbour &neighbour :
       llvm::concat<const Kernel::Neighbour>(kernel.prologues,
                                             ArrayRef(kernel.epilogue)))
    if (neighbour)
      collect(neighbour.op, neighbour.loops, accesses,
              [](Value) { return true; });
  return accesses;
}

bool cpu::isContiguous(ArrayRef<Access> accesses, unsigned loop) {
  bool moves = false;
  for (const Access &access : accesses) {
    std::optional<int64_t> stride = access.buffer ? access.getStride(loop) : 0;
    if (stride != 0 && stride != 1)
      return false;
    moves |= stride == 1;
  }
  return moves;
}

/// Whether one iteration of `outer` goes as far as all of `inner`.
static bool continues(const Access &access, unsigned outer, unsigned inner,
                      OpFoldResult innerSize) {
  std::optional<int64_t> far = access.getStride(outer),
                         near = access.getStride(inner),
                         extent = getConstantIntValue(innerSize);
  if (far && near && (extent || near == 0))
    return *far == *near * extent.value_or(0);
  if (!access.buffer || !access.map.isProjectedPermutation() ||
      !cast<MemRefType>(access.buffer.getType()).getLayout().isIdentity())
    return false;
  auto find = [&](unsigned loop) {
    return access.map.getResultPosition(
        getAffineDimExpr(loop, access.map.getContext()));
  };
  return find(outer) && find(inner) == *find(outer) + 1;
}

Axis::Axis(Emitter &e, ArrayRef<unsigned> loops, ArrayRef<OpFoldResult> sizes,
           ArrayRef<Access> accesses)
    : length(e.get(1)), loops(loops), sizes(sizes) {
  llvm::copy_if(loops, std::back_inserter(outer),
                [&](unsigned loop) { return !isOneInteger(sizes[loop]); });
  for (std::optional<unsigned> inner; !outer.empty();
       inner = outer.pop_back_val()) {
    if (inner && !llvm::all_of(accesses, [&](const Access &access) {
          return continues(access, outer.back(), *inner, sizes[*inner]);
        }))
      break;
    last = last.value_or(outer.back());
    length = length * e.getSize(sizes[outer.back()]);
  }
  runs = e.get(IndexBuilder(e.builder, e.loc).count(outer, sizes));
  total = runs * length;
}

Values Axis::place(Values point, Index run, Index index) const {
  Emitter &e = *run.emitter;
  for (unsigned loop : loops)
    point[loop] = e.get(0);
  IndexBuilder(e.builder, e.loc).split(run, outer, sizes, point);
  if (last)
    point[*last] = index;
  return point;
}

Values Axis::place(Values point, Index position) const {
  if (isOneRun())
    return place(std::move(point), position.emitter->get(0), position);
  return place(std::move(point), position / length, position % length);
}

bool Axis::isContiguous(ArrayRef<Access> accesses) const {
  return last && cpu::isContiguous(accesses, *last);
}

Values cpu::emitResume(Emitter &e, const Kernel &kernel, ValueRange point,
                       Value isFirst) {
  Kernel plain = kernel;
  plain.prologues.assign(kernel.prologues.size(), {});
  return e.choose(
      isFirst, [&] { return kernel.emitStart(e.builder, point); },
      [&] { return plain.emitStart(e.builder, point); });
}

void cpu::emitSuspend(Emitter &e, const Kernel &kernel, ValueRange point,
                      Value isLast, ValueRange values) {
  if (!kernel.epilogue)
    return kernel.emitFinish(e.builder, point, values);
  Kernel plain = kernel;
  plain.epilogue = {};
  plain.isInitLive.assign(kernel.isInitLive.size(), true);
  e.branch(
      isLast, [&] { kernel.emitFinish(e.builder, point, values); },
      [&] { plain.emitFinish(e.builder, point, values); });
}
