#include "Cpu/Constants/Preparation.h"

#include "Cpu/Function.h"
#include "graft/Hardware.h"
#include "graft/Types.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::GenericOp;
using linalg::LinalgOp;

/// On the globals that are prepared, and on the branch that fills them.
constexpr StringRef preparedAttrName = "graft.prepared";

static std::string getName(StringRef prefix, func::FuncOp function) {
  return (prefix + function.getName()).str();
}

/// What `prepare` runs once, if it is as getBlock made it.
static Block *findBlock(Operation *prepare) {
  auto function = dyn_cast<func::FuncOp>(prepare);
  if (!function || !function.getBody().hasOneBlock())
    return nullptr;
  for (auto branch : function.getOps<scf::IfOp>())
    if (branch->hasAttr(preparedAttrName) &&
        isa_and_present<memref::AtomicRMWOp>(branch.thenYield()->getPrevNode()))
      return branch.thenBlock();
  return nullptr;
}

Preparation::Preparation(Operation *op) {
  Operation *isolated = op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
  auto around = dyn_cast_if_present<func::FuncOp>(isolated);
  module = around ? dyn_cast<ModuleOp>(around->getParentOp()) : nullptr;
  if (!module || around.getName().starts_with("graft.prepare."))
    return;
  if (Operation *prepare =
          module.lookupSymbol(getName("graft.prepare.", around))) {
    block = findBlock(prepare);
    if (!block)
      return;
  }
  function = around;
}

bool Preparation::isConstant(Value value) {
  constexpr unsigned maxNesting = 64;
  if (!function || nesting == maxNesting)
    return false;
  if (auto found = known.find(value); found != known.end())
    return found->second;
  llvm::SaveAndRestore deeper(nesting, nesting + 1);
  bool holds = computeIsConstant(value);
  return known[value] = holds;
}

bool Preparation::computeIsConstant(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto op = dyn_cast<LinalgOp>(argument.getOwner()->getParentOp());
    return op && op.isDpsInput(op.getMatchingOpOperand(argument)) &&
           isConstant(op.getMatchingOpOperand(argument)->get());
  }
  Operation *op = value.getDefiningOp();
  if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
    auto global = module.lookupSymbol<memref::GlobalOp>(use.getNameAttr());
    return global &&
           (global.getConstant() || global->hasAttr(preparedAttrName));
  }
  // It may never run where it is, so it must not trap.
  bool isSafe =
      isa<memref::SubViewOp, memref::ExpandShapeOp, memref::CollapseShapeOp,
          memref::ViewOp, memref::CastOp, memref::ReinterpretCastOp>(op) ||
      (isPure(op) && op->getNumRegions() == 0 && !isa<linalg::IndexOp>(op) &&
       llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>));
  return isSafe && llvm::all_of(op->getOperands(), [&](Value operand) {
           return isConstant(operand);
         });
}

static memref::GlobalOp createGlobal(OpBuilder &builder, Location loc,
                                     StringRef name, MemRefType type,
                                     Attribute value) {
  return memref::GlobalOp::create(
      builder, loc, name, builder.getStringAttr("private"), type, value,
      /*constant=*/false, builder.getI64IntegerAttr(lineBytes));
}

Block *Preparation::getBlock(RewriterBase &rewriter) {
  if (block)
    return block;
  OpBuilder::InsertionGuard guard(rewriter);
  Location loc = function.getLoc();
  Type word = rewriter.getI32Type();
  rewriter.setInsertionPointToStart(module.getBody());
  memref::GlobalOp flag =
      createGlobal(rewriter, loc, getName("graft.is_prepared.", function),
                   MemRefType::get({}, word),
                   rewriter.getZeroAttr(RankedTensorType::get({}, word)));
  auto prepare =
      func::FuncOp::create(rewriter, loc, getName("graft.prepare.", function),
                           rewriter.getFunctionType({}, {}));
  prepare.setPrivate();
  prepare.setNoInline(true);

  rewriter.setInsertionPointToStart(prepare.addEntryBlock());
  auto orFlag = [&](int64_t bits) -> Value {
    Value value = arith::ConstantIntOp::create(rewriter, loc, word, bits);
    return memref::AtomicRMWOp::create(
        rewriter, loc, arith::AtomicRMWKind::ori, value,
        memref::GetGlobalOp::create(rewriter, loc, flag.getType(),
                                    flag.getName()),
        ValueRange());
  };
  Value zero = arith::ConstantIntOp::create(rewriter, loc, word, 0);
  auto branch = scf::IfOp::create(
      rewriter, loc,
      arith::CmpIOp::create(rewriter, loc, arith::CmpIPredicate::eq, orFlag(0),
                            zero));
  branch->setAttr(preparedAttrName, rewriter.getUnitAttr());
  func::ReturnOp::create(rewriter, loc);
  block = branch.thenBlock();
  rewriter.setInsertionPointToStart(block);
  orFlag(1);
  rewriter.setInsertionPointToStart(&function.front());
  func::CallOp::create(rewriter, loc, prepare);
  return block;
}

/// Copies into `block` the ops that define what it uses from outside.
static void closeOver(Block &block) {
  IRMapping copies;
  OpBuilder builder = OpBuilder::atBlockBegin(&block);
  auto copy = [&](auto &self, Value value) -> Value {
    if (!copies.contains(value)) {
      for (Value operand : value.getDefiningOp()->getOperands())
        self(self, operand);
      builder.clone(*value.getDefiningOp(), copies);
    }
    return copies.lookup(value);
  };
  block.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (!block.getParent()->isAncestor(operand.get().getParentRegion()))
        operand.set(copy(copy, operand.get()));
  });
}

/// Code reaches 2 GiB for its globals. On x86, weights lie beyond that.
static bool hasRoom(ModuleOp module, MemRefType wanted) {
  constexpr int64_t maxBytes = int64_t{3} << 29;
  auto triple =
      dyn_cast_if_present<StringAttr>(findHardwareFact(module, "triple"));
  bool areWeightsApart = triple && triple.strref().starts_with("x86_64");
  int64_t room = maxBytes;
  auto take = [&](MemRefType type) {
    int64_t bytes = getElementBytes(type.getElementType());
    room = type.getNumElements() > room / bytes
               ? -1
               : room - type.getNumElements() * bytes;
  };
  take(wanted);
  for (auto global : module.getOps<memref::GlobalOp>())
    if (!global.getConstant() || !areWeightsApart)
      take(global.getType());
  return room >= 0;
}

Value Preparation::prepare(RewriterBase &rewriter, Operation *user,
                           MemRefType type,
                           function_ref<void(OpBuilder &, Value)> fill) {
  Location loc = user->getLoc();
  OpBuilder builder(loc.getContext());
  OwningOpRef<func::FuncOp> draft = func::FuncOp::create(
      loc, function.getName(), builder.getFunctionType(type, {}));
  Block *body = draft->addEntryBlock();
  builder.setInsertionPointToStart(body);
  fill(builder, body->getArgument(0));
  closeOver(*body);

  std::string text;
  llvm::raw_string_ostream os(text);
  draft->print(os, OpPrintingFlags().printGenericOpForm().useLocalScope());
  auto hash = llvm::SHA256::hash(llvm::arrayRefFromStringRef(text));
  std::string name =
      "graft.prepared." + llvm::toHex(ArrayRef(hash).take_front(8),
                                      /*LowerCase=*/true);
  OpBuilder::InsertionGuard guard(rewriter);
  if (!module.lookupSymbol(name)) {
    if (!hasRoom(module, type))
      return nullptr;
    Operation *end = getBlock(rewriter)->getTerminator()->getPrevNode();
    rewriter.setInsertionPoint(function);
    createGlobal(rewriter, loc, name, type, rewriter.getUnitAttr())
        ->setAttr(preparedAttrName, rewriter.getUnitAttr());
    rewriter.setInsertionPoint(end);
    Value buffer = memref::GetGlobalOp::create(rewriter, loc, type, name);
    rewriter.inlineBlockBefore(body, end, buffer);
  }
  // At the start, it comes between no ops that share a kernel.
  rewriter.setInsertionPointToStart(&function.front());
  return memref::GetGlobalOp::create(rewriter, loc, type, name);
}

void cpu::emitTable(OpBuilder &builder, Location loc, Value buffer,
                    function_ref<Value(OpBuilder &, ValueRange)> element) {
  int64_t rank = cast<MemRefType>(buffer.getType()).getRank();
  GenericOp::create(
      builder, loc, ValueRange(), buffer, builder.getMultiDimIdentityMap(rank),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [&](OpBuilder &b, Location, ValueRange) {
        SmallVector<Value> indices;
        for (int64_t dim : llvm::seq(rank))
          indices.push_back(linalg::IndexOp::create(b, loc, dim));
        linalg::YieldOp::create(b, loc, element(b, indices));
      });
}

BlockArgument cpu::addInput(GenericOp op, Value buffer, AffineMap map) {
  int64_t number = op.getNumDpsInputs();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.insert(maps.begin() + number, map);
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  op.getInputsMutable().append(buffer);
  return op.getBody()->insertArgument(number, getElementTypeOrSelf(buffer),
                                      op.getLoc());
}

void cpu::eraseDeadSteps(RewriterBase &rewriter, GenericOp op) {
  for (Operation &step :
       llvm::make_early_inc_range(llvm::reverse(*op.getBody())))
    if (isOpTriviallyDead(&step))
      rewriter.eraseOp(&step);
}

GenericOp cpu::generalize(RewriterBase &rewriter, LinalgOp op) {
  if (auto generic = dyn_cast<GenericOp>(op.getOperation()))
    return generic;
  rewriter.setInsertionPoint(op);
  return linalg::generalizeNamedOp(rewriter, op).value_or(nullptr);
}
