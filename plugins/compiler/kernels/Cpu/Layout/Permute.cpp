#include "Cpu/Layout/Permute.h"

#include "Cpu/Constants/Preparation.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

namespace {

/// A reshape of a permuted buffer.
struct Reshape {
  /// Of its result.
  Order order;
  SmallVector<ReassociationIndices> groups;

  /// Adds a group for the old dimensions `wide`.
  void addGroup(const ReassociationIndices &wide) {
    int64_t first = groups.empty() ? 0 : groups.back().back() + 1;
    groups.push_back(llvm::to_vector<2>(
        llvm::seq(first, first + static_cast<int64_t>(wide.size()))));
  }
};

} // namespace

static Reshape follow(memref::ExpandShapeOp op, const Order &order) {
  Reshape reshape;
  for (const ReassociationIndices &group :
       applyPermutation(op.getReassociationIndices(), order)) {
    reshape.addGroup(group);
    llvm::append_range(reshape.order, group);
  }
  return reshape;
}

/// Nothing if `order` parts one of its groups.
static std::optional<Reshape> follow(memref::CollapseShapeOp op,
                                     const Order &order) {
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  Reshape reshape;
  for (ArrayRef<int64_t> rest = order; !rest.empty();) {
    auto *group = llvm::find_if(groups, [&](ArrayRef<int64_t> dims) {
      return rest.take_front(dims.size()) == dims;
    });
    if (group == groups.end())
      return std::nullopt;
    reshape.addGroup(*group);
    reshape.order.push_back(group - groups.begin());
    rest = rest.drop_front(group->size());
  }
  return reshape;
}

/// Past a subview, a reshape might need strides that it no longer has.
static bool canFollow(Value buffer, const Order &order, bool isDense) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    return llvm::TypeSwitch<Operation *, bool>(user)
        .Case([](LinalgOp op) {
          return op.hasPureBufferSemantics() && !isa<linalg::MapOp>(op) &&
                 op->getNumRegions() == 1;
        })
        .Case([](memref::LoadOp) { return true; })
        .Case([&](memref::DimOp op) {
          std::optional<int64_t> dim = op.getConstantIndex();
          return dim && llvm::is_contained(order, *dim);
        })
        .Case([&](memref::SubViewOp op) {
          return op.getType().getRank() == op.getSourceType().getRank() &&
                 canFollow(op, order, /*isDense=*/false);
        })
        .Case([&](memref::ExpandShapeOp op) {
          return isDense && canFollow(op, follow(op, order).order, isDense);
        })
        .Case([&](memref::CollapseShapeOp op) {
          std::optional<Reshape> reshape = follow(op, order);
          return isDense && reshape && canFollow(op, reshape->order, isDense);
        })
        .Default(false);
  });
}

bool cpu::canPermute(Value buffer, const Order &order) {
  auto alloc = buffer.getDefiningOp<memref::AllocOp>();
  return alloc && alloc.getType().getLayout().isIdentity() &&
         canFollow(buffer, order, /*isDense=*/true);
}

/// Moves the uses of `old` to `fresh`, and erases its op.
static void moveUses(RewriterBase &rewriter, Value old, Value fresh,
                     const Order &order) {
  while (!old.use_empty()) {
    OpOperand &use = *old.use_begin();
    Operation *user = use.getOwner();
    Location loc = user->getLoc();
    rewriter.setInsertionPoint(user);
    llvm::TypeSwitch<Operation *>(user)
        .Case([&](linalg::GenericOp op) {
          SmallVector<AffineMap> maps = op.getIndexingMapsArray();
          AffineMap &map = maps[use.getOperandNumber()];
          map =
              AffineMap::getPermutationMap(order, op.getContext()).compose(map);
          rewriter.modifyOpInPlace(op, [&] {
            op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
            use.set(fresh);
          });
        })
        .Case([&](LinalgOp op) { generalize(rewriter, op); })
        .Case([&](memref::LoadOp op) {
          rewriter.replaceOpWithNewOp<memref::LoadOp>(
              op, fresh,
              applyPermutation(SmallVector<Value>(op.getIndices()), order));
        })
        .Case([&](memref::DimOp op) {
          rewriter.replaceOpWithNewOp<memref::DimOp>(
              op, fresh,
              llvm::find(order, *op.getConstantIndex()) - order.begin());
        })
        .Case([&](memref::SubViewOp op) {
          moveUses(rewriter, op,
                   memref::SubViewOp::create(
                       rewriter, loc, fresh,
                       applyPermutation(op.getMixedOffsets(), order),
                       applyPermutation(op.getMixedSizes(), order),
                       applyPermutation(op.getMixedStrides(), order)),
                   order);
        })
        .Case([&](memref::ExpandShapeOp op) {
          Reshape reshape = follow(op, order);
          moveUses(
              rewriter, op,
              memref::ExpandShapeOp::create(
                  rewriter, loc,
                  applyPermutation(op.getType().getShape(), reshape.order),
                  fresh, reshape.groups,
                  applyPermutation(op.getMixedOutputShape(), reshape.order)),
              reshape.order);
        })
        .Case([&](memref::CollapseShapeOp op) {
          Reshape reshape = *follow(op, order);
          moveUses(rewriter, op,
                   memref::CollapseShapeOp::create(rewriter, loc, fresh,
                                                   reshape.groups),
                   reshape.order);
        });
  }
  rewriter.eraseOp(old.getDefiningOp());
}

void cpu::permute(RewriterBase &rewriter, memref::AllocOp alloc,
                  const Order &order) {
  MemRefType type = alloc.getType();
  SmallVector<Value> dynamic;
  for (int64_t dim : order)
    if (type.isDynamicDim(dim))
      dynamic.push_back(alloc.getDynamicSizes()[type.getDynamicDimIndex(dim)]);
  SmallVector<int64_t> shape = applyPermutation(type.getShape(), order);
  rewriter.setInsertionPoint(alloc);
  moveUses(rewriter, alloc,
           memref::AllocOp::create(rewriter, alloc.getLoc(),
                                   MemRefType::Builder(type).setShape(shape),
                                   dynamic, alloc.getAlignmentAttr()),
           order);
}
