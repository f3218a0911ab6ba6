// Choosing the temporaries that get their channels last.

#include "Cpu/Access.h"
#include "Cpu/Constants/Preparation.h"
#include "Cpu/Layout/Permute.h"

#include "llvm/ADT/MapVector.h"

#include "Layouts.ops.inc"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

/// With fewer, most lanes along the channels would be idle.
constexpr int64_t leastChannels = 8;

namespace {

/// The dimensions before and after the channels, whatever the rank.
struct Image {
  int64_t batch, pixels;

  /// Empty if there is no room for channels.
  Order getOrder(Value buffer) const {
    int64_t rank = cast<MemRefType>(buffer.getType()).getRank();
    if (rank <= batch + pixels)
      return {};
    auto order = llvm::to_vector(llvm::seq(rank));
    std::rotate(order.begin() + batch, order.end() - pixels, order.end());
    return order;
  }
};

class Planner {
public:
  Planner(Operation *first, const Target &target)
      : preparation(first), target(target) {}

  void visit(LinalgOp op) {
    Result<Contraction> match = matchContraction(op, Kernel::arguments, target);
    if (!match.succeeded()) {
      std::ignore = match.takeFailure().silence();
      return inherit(op);
    }
    Contraction contraction = match.takeValue();
    int64_t channels = getStaticExtent(op, contraction.rows);
    std::optional<Image> image = findImage(op, contraction);
    if (!image || channels < leastChannels)
      return inherit(op);
    if (!endsInFixedBuffer(op, *image) ||
        paysToTranspose(op, contraction, *image))
      choose(op.getDpsInits()[0], *image);
  }

  llvm::MapVector<Value, Image> chosen;

private:
  static bool canMove(Value buffer, Image image) {
    Value root = getUnderlyingBuffer(buffer);
    if (!root.getDefiningOp<memref::AllocOp>())
      return false;
    Order order = image.getOrder(root);
    return !order.empty() && canPermute(root, order);
  }

  void choose(Value buffer, Image image) {
    Value root = getUnderlyingBuffer(buffer);
    if (decided.insert(root).second && canMove(root, image))
      chosen.insert({root, image});
  }

  std::optional<Image> findChosen(Value buffer) const {
    const auto *found = chosen.find(getUnderlyingBuffer(buffer));
    return found == chosen.end() ? std::nullopt : std::optional(found->second);
  }

  /// The init's dimensions, if a constant left factor gives its channels.
  std::optional<Image> findImage(LinalgOp op, const Contraction &contraction) {
    AffineMap map = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
    Accesses filter = getAccessesOf(op, contraction.left);
    // A zero point or a scale may be an argument.
    llvm::erase_if(filter, [&](const Access &access) {
      return llvm::none_of(contraction.depth, [&](unsigned loop) {
        return access.map.isFunctionOfDim(loop);
      });
    });
    if (!map.isProjectedPermutation() || map.getNumResults() < 3 ||
        filter.empty() || !llvm::all_of(filter, [&](const Access &access) {
          return access.buffer && preparation.isConstant(access.buffer);
        }))
      return std::nullopt;
    auto isColumn = [&](AffineExpr index) {
      return llvm::is_contained(contraction.columns,
                                cast<AffineDimExpr>(index).getPosition());
    };
    ArrayRef<AffineExpr> indices = map.getResults();
    auto reversed = llvm::reverse(indices);
    Image image = {llvm::find_if_not(indices, isColumn) - indices.begin(),
                   llvm::find_if_not(reversed, isColumn) - reversed.begin()};
    return image.pixels == 0 ? std::nullopt : std::optional(image);
  }

  bool endsInFixedBuffer(LinalgOp op, Image image) const {
    Result<Kernel> kernel = Kernel::around(op, target);
    if (!kernel.succeeded()) {
      std::ignore = kernel.takeFailure().silence();
      return false;
    }
    LinalgOp epilogue = kernel.takeValue().epilogue.op;
    return epilogue && !canMove(epilogue.getDpsInits()[0], image);
  }

  /// Whether a pass that transposes the result costs less than the lanes that
  /// a small image leaves idle, or than transposing the windows.
  bool paysToTranspose(LinalgOp op, const Contraction &contraction,
                       Image image) const {
    constexpr int64_t smallImage = 100;
    int64_t pixels = getStaticExtent(
        op, ArrayRef(contraction.columns).take_back(image.pixels));
    if (ShapedType::isStatic(pixels) && pixels < smallImage)
      return true;
    return getStaticExtent(op, contraction.rows) <
               getStaticExtent(op, contraction.depth) &&
           llvm::any_of(
               op.getDpsInputs(),
               [&](Value input) {
                 return isa<MemRefType>(input.getType()) && findChosen(input);
               });
  }

  /// Gives the inits the layout of an input of their rank.
  void inherit(LinalgOp op) {
    for (OpOperand &init : op.getDpsInitsMutable()) {
      AffineMap to = op.getMatchingIndexingMap(&init);
      auto take = [&](Value read) {
        auto type = dyn_cast<MemRefType>(read.getType());
        if (std::optional<Image> image = type ? findChosen(read) : std::nullopt;
            image && type.getRank() == to.getNumResults())
          choose(init.get(), *image);
      };
      for (OpOperand *input : op.getDpsInputOperands())
        if (isAligned(op.getMatchingIndexingMap(input), to))
          take(input->get());
      for (Value read : getReadsOfBody(op).value_or(SmallVector<Value>()))
        take(read);
    }
  }

  /// Whether each dimension of `from` goes by the loop of that of `to`, if any.
  static bool isAligned(AffineMap from, AffineMap to) {
    for (auto [source, result] : llvm::zip(from.getResults(), to.getResults()))
      for (AffineExpr index : to.getResults())
        if (auto loop = dyn_cast<AffineDimExpr>(index);
            loop && index != result &&
            source.isFunctionOfDim(loop.getPosition()))
          return false;
    return true;
  }

  Preparation preparation;
  const Target &target;
  DenseSet<Value> decided;
};

} // namespace

Outcome ops::MoveChannelsLastOp::applyToOne(TransformRewriter &rewriter,
                                            func::FuncOp function,
                                            ResultList &results,
                                            Target &target) {
  results.push_back(function);
  std::optional<Planner> planner;
  function.walk([&](LinalgOp op) {
    if (!op.hasPureBufferSemantics() || op.getNumLoops() == 0 ||
        !op.getShapesToLoopsMap())
      return;
    if (!planner)
      planner.emplace(op, target);
    planner->visit(op);
  });
  if (planner)
    for (auto [buffer, image] : planner->chosen)
      permute(rewriter, buffer.getDefiningOp<memref::AllocOp>(),
              image.getOrder(buffer));
  return Outcome::success();
}

Outcome ops::PadInPlaceOp::applyToOne(TransformRewriter &rewriter,
                                      func::FuncOp function,
                                      ResultList &results, Target &) {
  padInPlace(rewriter, function);
  results.push_back(function);
  return Outcome::success();
}
