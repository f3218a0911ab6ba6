#include "Cpu/Function.h"

#include "Cpu/Lanes.h"
#include "Outline.h"
#include "graft/Analysis/Hoisting.h"
#include "graft/Backend/Calls.h"
#include "graft/Hardware.h"
#include "graft/Profile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using linalg::LinalgOp;

Attribute cpu::findCpuFact(Operation *op, StringRef name) {
  for (Operation *around = op; around; around = around->getParentOp())
    if (auto facts = around->getAttrOfType<DictionaryAttr>("graft.cpu"))
      return facts.get(name);
  return findHardwareFact(op, name);
}

Result<Machine> Machine::read(const Target &target) {
  Machine machine;
  if (target.findNamed("threads")) {
    GRAFT_TRY(machine.threads, target.readNamedInt("threads", {0, 4096}));
  }
  for (Operation *op = target.getOp(); op; op = op->getParentOp())
    if (isa<scf::ParallelOp, scf::ForallOp>(op) ||
        op->getName().getDialectNamespace() == "omp")
      machine.threads = 1;
  for (auto [name, field, least, most] :
       {std::tuple("vector_bytes", &machine.vectorBytes, 16, 256),
        {"vector_registers", &machine.vectorRegisters, 8, 64},
        {"l1_bytes", &machine.l1Bytes, 1 << 10, 1 << 30},
        {"l2_bytes", &machine.l2Bytes, 1 << 10, 1 << 30}}) {
    if (Attribute fact = findCpuFact(target.getOp(), name)) {
      GRAFT_TRY(*field, target.readInt(fact, name, {least, most}));
    }
  }
  if (!llvm::isPowerOf2_64(machine.vectorBytes))
    return target.refuse() << "expected vector_bytes to be a power of two, got "
                           << machine.vectorBytes;
  return machine;
}

int64_t Machine::getThreadsFor(std::optional<int64_t> work) const {
  // Less than this takes no longer than waking a thread.
  constexpr int64_t leastWork = 1 << 13;
  return work && *work < leastWork ? 1 : threads;
}

Value cpu::callExternal(Emitter &e, StringRef name, Type result,
                        ValueRange operands) {
  if (!e.module.lookupSymbol(name)) {
    auto builder = OpBuilder::atBlockBegin(e.module.getBody());
    func::FuncOp::create(builder, e.loc, name,
                         builder.getFunctionType(operands.getTypes(), result))
        .setPrivate();
  }
  return e.create<func::CallOp>(name, result, operands).getResult(0);
}

Index cpu::emitThreadCount(Emitter &e, int64_t threads) {
  if (threads != 0)
    return e.get(threads);
  Value count =
      callExternal(e, "omp_get_max_threads", e.builder.getI32Type(), {});
  return e.get(e.create<arith::IndexCastOp>(e.builder.getIndexType(), count)
                   .getResult());
}

Outcome cpu::requireInFunction(LinalgOp root, const Target &target) {
  Operation *table = root->getParentWithTrait<OpTrait::SymbolTable>();
  if (!isa_and_present<ModuleOp>(table) || root->getParentOp() == table)
    return target.refuse("expected an op in a function of a builtin.module");
  for (Operation *op = root; op != table; op = op->getParentOp())
    if (isa_and_present<LinalgOp>(op->getParentOp()))
      return target.refuse("expected an op outside other Linalg ops");
  return Outcome::success();
}

Result<Kernel> cpu::findVectorKernel(LinalgOp root, const Target &target) {
  GRAFT_TRY(Kernel kernel, Kernel::around(root, target));
  GRAFT_CHECK(requireInFunction(root, target));
  if (!kernel.accumulates || root.getNumDpsInits() == 0)
    return target.refuse("expected each point of the parallel loops to write "
                         "its own element of each init, and nothing else");
  if (llvm::all_of(root.getStaticLoopRanges(),
                   [](int64_t extent) { return extent == 1; }) ||
      llvm::is_contained(root.getStaticLoopRanges(), 0))
    return target.refuse("expected more than one iteration");
  GRAFT_CHECK(requireWidenable(root, target));
  for (Operation *member : getMembers(kernel)) {
    Outcome outcome = requireWidenable(cast<LinalgOp>(member), target);
    if (outcome.succeeded())
      continue;
    std::ignore = outcome.silence();
    kernel.prologues.assign(kernel.prologues.size(), {});
    kernel.epilogue = {};
    kernel.isInitLive.assign(kernel.isInitLive.size(), true);
  }
  return kernel;
}

/// Slices that differ only in where they start can share a kernel.
static Type dropOffset(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  auto layout =
      buffer ? dyn_cast<StridedLayoutAttr>(buffer.getLayout()) : nullptr;
  if (!layout)
    return type;
  return MemRefType(
      MemRefType::Builder(buffer).setLayout(StridedLayoutAttr::get(
          type.getContext(), ShapedType::kDynamic, layout.getStrides())));
}

/// A function, in no module, with copies of `members`. It takes `arguments`.
static func::FuncOp copyToFunction(ArrayRef<Operation *> members, Location loc,
                                   IRMapping &copies, Values &arguments) {
  OpBuilder builder(loc.getContext());
  auto function =
      func::FuncOp::create(loc, "kernel", builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToStart(body);
  auto provide = [&](auto &self, Value value) -> void {
    if (copies.contains(value))
      return;
    if (value.getDefiningOp<arith::ConstantOp>() ||
        isOwnTemporary(value, members)) {
      for (Value size : value.getDefiningOp()->getOperands())
        self(self, size);
      builder.clone(*value.getDefiningOp(), copies);
      return;
    }
    copies.map(value, body->addArgument(dropOffset(value.getType()), loc));
    arguments.push_back(value);
  };
  for (Operation *member : members) {
    member->walk<WalkOrder::PreOrder>([&](Operation *part) {
      for (Value operand : part->getOperands())
        if (!isDefinedIn(member, operand))
          provide(provide, operand);
    });
    builder.clone(*member, copies);
  }
  func::ReturnOp::create(builder, loc);
  function.setType(builder.getFunctionType(body->getArgumentTypes(), {}));
  function.setPrivate();
  function.setNoInline(true);
  function->setAttr(kernelAttrName, builder.getUnitAttr());
  return function;
}

/// Tells LLVM which buffers overlap no other, as the calling convention of a
/// public function lets the `caller` know.
static void markDistinct(func::FuncOp function, ValueRange arguments,
                         func::FuncOp caller) {
  if (!caller || !caller.isPublic())
    return;
  auto isBuffer = [](Value value) { return isa<MemRefType>(value.getType()); };
  for (auto [position, buffer] : llvm::enumerate(arguments))
    if (isBuffer(buffer) && llvm::none_of(arguments, [&](Value other) {
          return other != buffer && isBuffer(other) &&
                 mayAliasInSameIteration(buffer, other, Kernel::arguments);
        }))
      function.setArgAttr(position, "llvm.noalias",
                          UnitAttr::get(function.getContext()));
}

Operation *cpu::replaceWithCall(
    RewriterBase &rewriter, ArrayRef<Operation *> members, StringRef strategy,
    const Machine &machine, ArrayRef<int64_t> options,
    function_ref<void(Emitter &, ArrayRef<Operation *>)> generate) {
  Location loc = members.back()->getLoc();
  IRMapping copies;
  Values arguments;
  OwningOpRef<func::FuncOp> function =
      copyToFunction(members, loc, copies, arguments);
  markDistinct(*function, arguments,
               members.back()->getParentOfType<func::FuncOp>());

  std::string key;
  llvm::raw_string_ostream os(key);
  function->print(os, OpPrintingFlags().printGenericOpForm().useLocalScope());
  llvm::interleaveComma(options, os);
  llvm::interleaveComma(ArrayRef{machine.vectorBytes, machine.vectorRegisters,
                                 machine.l1Bytes, machine.l2Bytes,
                                 machine.threads},
                        os << ';');
  auto hash = llvm::SHA256::hash(llvm::arrayRefFromStringRef(key));
  std::string name =
      ("graft." + strategy + "." +
       llvm::toHex(ArrayRef(hash).take_front(8), /*LowerCase=*/true))
          .str();

  auto module = members.back()->getParentOfType<ModuleOp>();
  if (!module.lookupSymbol(name)) {
    function->setSymName(name);
    module.push_back(*function);
    SmallVector<Operation *> inside = llvm::map_to_vector(
        members, [&](Operation *member) { return copies.lookup(member); });
    Emitter e(inside.back());
    generate(e, inside);
    IRRewriter inner(loc.getContext());
    eraseMembers(inner, inside);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(inner, dominance, function.release());
  }
  rewriter.setInsertionPoint(members.back());
  for (Value &argument : arguments)
    if (Type type = dropOffset(argument.getType()); type != argument.getType())
      argument = memref::CastOp::create(rewriter, loc, type, argument);
  auto call = func::CallOp::create(rewriter, loc, name, TypeRange(), arguments);
  markKernel(call, strategy, members);
  eraseMembers(rewriter, members);
  return call;
}

Operation *
cpu::replaceWithCall(RewriterBase &rewriter, const Kernel &kernel,
                     StringRef strategy, const Machine &machine,
                     ArrayRef<int64_t> options,
                     function_ref<void(Emitter &, const Kernel &)> generate) {
  SmallVector<Operation *> members = getMembers(kernel);
  SmallVector<int64_t> key(kernel.isInitLive.begin(), kernel.isInitLive.end());
  llvm::append_range(key, options);
  return replaceWithCall(
      rewriter, members, strategy, machine, key,
      [&](Emitter &e, ArrayRef<Operation *> copies) {
        Kernel copy = kernel;
        auto findCopy = [&](LinalgOp &op) {
          if (op)
            op = cast<LinalgOp>(
                copies[llvm::find(members, op) - members.begin()]);
        };
        findCopy(copy.root);
        findCopy(copy.epilogue.op);
        for (Kernel::Neighbour &prologue : copy.prologues)
          findCopy(prologue.op);
        e.loc = copy.root->getLoc();
        generate(e, copy);
      });
}
