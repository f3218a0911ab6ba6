// A kernel's function takes whole buffers, and repeats the views of them. So a
// strategy finds in it the aliasing and the alignment that it would have found
// in place.

#include "Attention.h"
#include "Outline.h"
#include "graft/Backend/Calls.h"
#include "graft/Hardware.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

#include "OutlineRepeated.ops.inc"

using namespace mlir;
using namespace graft;
using linalg::LinalgOp;

/// A kernel that needs more views and scalar ops than this stays in place.
constexpr size_t maxRepeatedOps = 256;

namespace {

/// One occurrence of a kernel.
struct Site {
  SmallVector<Operation *> members;
  /// An attribute is the offset of a slice.
  SmallVector<OpFoldResult> arguments;
};

/// Copies a site to a function that is in no module.
class Copier {
public:
  explicit Copier(Site &site)
      : site(site), loc(site.members.back()->getLoc()),
        builder(loc.getContext()) {}

  /// Null if the site needs a value that only the host's own ops give.
  OwningOpRef<func::FuncOp> run() {
    OwningOpRef<func::FuncOp> function =
        func::FuncOp::create(loc, "kernel", builder.getFunctionType({}, {}));
    body = function->addEntryBlock();
    builder.setInsertionPointToStart(body);
    for (Operation *member : site.members)
      if (failed(copy(member)))
        return nullptr;
    // Only strategies for reductions make use of a static offset.
    if (llvm::all_of(site.members, [](Operation *member) {
          return cast<LinalgOp>(member).getNumReductionLoops() == 0;
        }))
      for (auto slice :
           llvm::make_early_inc_range(body->getOps<memref::SubViewOp>()))
        passOffsets(slice);
    builder.setInsertionPointToEnd(body);
    func::ReturnOp::create(builder, loc);
    function->setType(builder.getFunctionType(body->getArgumentTypes(), {}));
    return function;
  }

private:
  Value addArgument(OpFoldResult given, Type type) {
    site.arguments.push_back(given);
    return body->addArgument(type, loc);
  }

  LogicalResult copy(Operation *op) {
    SetVector<Value> needed(llvm::from_range, op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
    for (Value value : needed)
      if (!copies.contains(value) && failed(provide(value)))
        return failure();
    builder.clone(*op, copies);
    return success();
  }

  LogicalResult provide(Value value) {
    Operation *op = value.getDefiningOp();
    if (op && !isa<memref::AllocOp, memref::GetGlobalOp>(op))
      return success(op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
                     ++repeated <= maxRepeatedOps && succeeded(copy(op)));
    if (isOwnTemporary(value, site.members))
      return copy(op);
    auto buffer = dyn_cast<MemRefType>(value.getType());
    if (buffer ? !buffer.getLayout().isIdentity()
               : !value.getType().isIntOrIndexOrFloat())
      return failure();
    // Two arguments must not be one buffer.
    if (auto global = dyn_cast_if_present<memref::GetGlobalOp>(op);
        global && !globals.insert(global.getNameAttr()).second)
      return failure();
    copies.map(value, addArgument(value, value.getType()));
    return success();
  }

  void passOffsets(memref::SubViewOp slice) {
    if (!llvm::all_of(slice->getUsers(), llvm::IsaPred<LinalgOp>) ||
        slice.getType().getLayout().isIdentity())
      return;
    SmallVector<OpFoldResult> offsets = slice.getMixedOffsets(),
                              sizes = slice.getMixedSizes(),
                              strides = slice.getMixedStrides();
    for (OpFoldResult &offset : offsets)
      if (isa<Attribute>(offset))
        offset = addArgument(offset, builder.getIndexType());
    MemRefType type = MemRefType::Builder(slice.getType())
                          .setLayout(builder.getAttr<StridedLayoutAttr>(
                              ShapedType::kDynamic,
                              slice.getType().getStridesAndOffset().first));
    builder.setInsertionPoint(slice);
    slice.replaceAllUsesWith(memref::SubViewOp::create(builder, slice.getLoc(),
                                                       type, slice.getSource(),
                                                       offsets, sizes, strides)
                                 .getResult());
    slice.erase();
  }

  Site &site;
  Location loc;
  OpBuilder builder;
  Block *body = nullptr;
  IRMapping copies;
  llvm::SmallDenseSet<Attribute> globals;
  size_t repeated = 0;
};

/// The sites of one kernel.
struct Class {
  OwningOpRef<func::FuncOp> function;
  SmallVector<Site, 1> sites;
};

class Classifier {
public:
  /// Groups go first, and then reductions, since they take other ops along.
  void addKernelsOf(func::FuncOp function, const Target &target) {
    for (LinalgOp op : function.getOps<LinalgOp>())
      if (op->hasAttr(groupEndAttrName) &&
          !addGroup(Attention::around(op, target)))
        addGroup(RowGroup::endingAt(op, target));
    for (LinalgOp op : function.getOps<LinalgOp>()) {
      if (op.getNumReductionLoops() == 0)
        continue;
      Result<Kernel> kernel = Kernel::around(op, target);
      if (kernel.succeeded())
        add(getMembers(kernel.takeValue()));
      else
        std::ignore = kernel.takeFailure().silence();
    }
    for (LinalgOp op : function.getOps<LinalgOp>())
      if (op.getNumReductionLoops() == 0 && op.hasPureBufferSemantics())
        add({op});
  }

  std::vector<Class> classes;

private:
  template <typename Group>
  bool addGroup(Result<Group> group) {
    if (group.succeeded())
      add(group.takeValue().getOps());
    else
      std::ignore = group.takeFailure().silence();
    return group.succeeded();
  }

  void add(SmallVector<Operation *> members) {
    llvm::erase_if(members,
                   [&](Operation *op) { return !taken.insert(op).second; });
    if (members.empty())
      return;
    Site site = {std::move(members), {}};
    OwningOpRef<func::FuncOp> function = Copier(site).run();
    if (!function)
      return;
    SmallVector<size_t, 1> &candidates = positions[hash(*function)];
    for (size_t position : candidates)
      if (OperationEquivalence::isRegionEquivalentTo(
              &function->getBody(), &classes[position].function->getBody(),
              OperationEquivalence::IgnoreLocations))
        return classes[position].sites.push_back(std::move(site));
    candidates.push_back(classes.size());
    classes.push_back({std::move(function), {std::move(site)}});
  }

  static llvm::hash_code hash(func::FuncOp function) {
    llvm::hash_code code(0);
    function.walk([&](Operation *op) {
      code = llvm::hash_combine(code,
                                OperationEquivalence::computeHash(
                                    op, OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::IgnoreLocations));
    });
    return code;
  }

  DenseSet<Operation *> taken;
  DenseMap<llvm::hash_code, SmallVector<size_t, 1>> positions;
};

} // namespace

/// An offset on which all sites agree becomes a constant again.
static void fixCommonOffsets(Class &kind) {
  Block &body = kind.function->front();
  auto builder = OpBuilder::atBlockBegin(&body);
  for (unsigned position = body.getNumArguments(); position-- > 0;) {
    OpFoldResult first = kind.sites.front().arguments[position];
    if (!isa<Attribute>(first) || llvm::any_of(kind.sites, [&](Site &site) {
          return site.arguments[position] != first;
        }))
      continue;
    body.getArgument(position).replaceAllUsesWith(
        getValueOrCreateConstantIndexOp(builder, kind.function->getLoc(),
                                        first));
    body.eraseArgument(position);
    for (Site &site : kind.sites)
      site.arguments.erase(site.arguments.begin() + position);
  }
  kind.function->setType(builder.getFunctionType(body.getArgumentTypes(), {}));
}

Outcome ops::OutlineRepeatedOp::applyToOne(TransformRewriter &rewriter,
                                           ModuleOp module, ResultList &,
                                           Target &target) {
  Classifier classifier;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && function.getBody().hasOneBlock() &&
        !function->hasAttr(hardwareAttrName))
      classifier.addKernelsOf(function, target);

  SymbolTable symbols(module);
  size_t count = 0;
  for (Class &kind : classifier.classes) {
    if (kind.sites.size() == 1)
      continue;
    fixCommonOffsets(kind);
    func::FuncOp function = kind.function.release();
    auto first =
        cast<func::FuncOp>(kind.sites.front().members.front()->getParentOp());
    function.setName((first.getName() + "_" + Twine(count++)).str());
    function.setPrivate();
    function->setAttr(launchesAttrName, rewriter.getUnitAttr());
    symbols.insert(function);
    for (Site &site : kind.sites) {
      Location loc = site.members.back()->getLoc();
      rewriter.setInsertionPoint(site.members.back());
      func::CallOp::create(
          rewriter, loc, function,
          getValueOrCreateConstantIndexOp(rewriter, loc, site.arguments));
      eraseMembers(rewriter, site.members);
    }
  }
  return Outcome::success();
}
