#include "Cpu/Function.h"

#include "Cpu/Lanes.h"
#include "graft/Hardware.h"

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

Result<Machine> Machine::read(const Target &target) {
  Machine machine;
  GRAFT_TRY(machine.threads, target.readNamedInt("threads", {0, 4096}));
  DictionaryAttr facts;
  for (Operation *op = target.getOp(); op; op = op->getParentOp()) {
    if (isa<scf::ParallelOp, scf::ForallOp>(op) ||
        op->getName().getDialectNamespace() == "omp")
      machine.threads = 1;
    if (!facts)
      facts = op->getAttrOfType<DictionaryAttr>("graft.cpu");
  }
  for (auto [name, field, least, most] :
       {std::tuple("vector_bytes", &machine.vectorBytes, 16, 256),
        {"vector_registers", &machine.vectorRegisters, 8, 64},
        {"l1_bytes", &machine.l1Bytes, 1 << 10, 1 << 30},
        {"l2_bytes", &machine.l2Bytes, 1 << 10, 1 << 30}}) {
    if (Attribute fact =
            facts ? facts.get(name) : findHardwareFact(target.getOp(), name)) {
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

Index cpu::emitThreadCount(Emitter &e, int64_t threads) {
  if (threads != 0)
    return e.get(threads);
  constexpr StringRef name = "omp_get_max_threads";
  Type type = e.builder.getI32Type();
  if (!e.module.lookupSymbol(name)) {
    auto builder = OpBuilder::atBlockBegin(e.module.getBody());
    func::FuncOp::create(builder, e.loc, name,
                         builder.getFunctionType({}, type))
        .setPrivate();
  }
  return e.get(e.create<arith::IndexCastOp>(
                    e.builder.getIndexType(),
                    e.create<func::CallOp>(name, type).getResult(0))
                   .getResult());
}

/// The ops of the kernel, in the order of their block.
static SmallVector<Operation *> getMembers(const Kernel &kernel) {
  SmallVector<Operation *> members = {kernel.root};
  size_t missing = llvm::count_if(
      kernel.prologues, [](const Kernel::Neighbour &n) { return bool(n); });
  for (Operation *op = kernel.root; missing != 0; op = op->getPrevNode())
    if (llvm::any_of(kernel.prologues,
                     [&](const Kernel::Neighbour &n) { return n.op == op; })) {
      members.insert(members.begin(), op);
      --missing;
    }
  if (kernel.epilogue)
    members.push_back(kernel.epilogue.op);
  return members;
}

Result<Kernel> cpu::findVectorKernel(LinalgOp root, const Target &target) {
  GRAFT_TRY(Kernel kernel, Kernel::around(root, target));
  Operation *table = root->getParentWithTrait<OpTrait::SymbolTable>();
  if (!isa_and_present<ModuleOp>(table) || root->getParentOp() == table)
    return target.refuse("expected an op in a function of a builtin.module");
  for (Operation *op = root; op != table; op = op->getParentOp())
    if (isa_and_present<LinalgOp>(op->getParentOp()))
      return target.refuse("expected an op outside other Linalg ops");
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

/// Whether `value` is a constant, or a temporary that only `members` use.
static bool isPrivate(Value value, ArrayRef<Operation *> members) {
  if (value.getDefiningOp<arith::ConstantOp>())
    return true;
  auto alloc = value.getDefiningOp<memref::AllocOp>();
  return alloc && alloc->getNumOperands() == 0 &&
         alloc->getBlock() == members.front()->getBlock() &&
         llvm::all_of(value.getUsers(), [&](Operation *user) {
           return llvm::is_contained(members, user);
         });
}

/// A function, in no module, with copies of `members`. It takes `arguments`.
static func::FuncOp copyToFunction(ArrayRef<Operation *> members, Location loc,
                                   IRMapping &copies, Values &arguments) {
  OpBuilder builder(loc.getContext());
  auto function =
      func::FuncOp::create(loc, "kernel", builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToStart(body);
  for (Operation *member : members) {
    member->walk<WalkOrder::PreOrder>([&](Operation *part) {
      for (Value operand : part->getOperands()) {
        if (copies.contains(operand) ||
            member->isAncestor(operand.getParentRegion()->getParentOp()))
          continue;
        if (isPrivate(operand, members)) {
          builder.clone(*operand.getDefiningOp(), copies);
        } else {
          copies.map(operand, body->addArgument(operand.getType(), loc));
          arguments.push_back(operand);
        }
      }
    });
    builder.clone(*member, copies);
  }
  func::ReturnOp::create(builder, loc);
  function.setType(builder.getFunctionType(body->getArgumentTypes(), {}));
  function.setPrivate();
  // Inlined, a long chain of kernels would take LLVM quadratic time.
  function.setNoInline(true);
  return function;
}

Operation *
cpu::replaceWithCall(RewriterBase &rewriter, const Kernel &kernel,
                     StringRef strategy, const Machine &machine,
                     ArrayRef<int64_t> options,
                     function_ref<void(Emitter &, const Kernel &)> generate) {
  Location loc = kernel.root->getLoc();
  IRMapping copies;
  Values arguments;
  OwningOpRef<func::FuncOp> function =
      copyToFunction(getMembers(kernel), loc, copies, arguments);

  std::string key;
  llvm::raw_string_ostream os(key);
  function->print(os, OpPrintingFlags().printGenericOpForm().useLocalScope());
  llvm::interleaveComma(kernel.isInitLive, os);
  llvm::interleaveComma(options, os << ';');
  llvm::interleaveComma(ArrayRef{machine.vectorBytes, machine.vectorRegisters,
                                 machine.l1Bytes, machine.l2Bytes,
                                 machine.threads},
                        os << ';');
  auto hash = llvm::SHA256::hash(llvm::arrayRefFromStringRef(key));
  std::string name =
      ("graft." + strategy + "." +
       llvm::toHex(ArrayRef(hash).take_front(8), /*LowerCase=*/true))
          .str();

  auto module = kernel.root->getParentOfType<ModuleOp>();
  if (!module.lookupSymbol(name)) {
    function->setSymName(name);
    module.push_back(*function);
    Kernel copy = kernel;
    auto findCopy = [&](LinalgOp &op) {
      if (op)
        op = cast<LinalgOp>(copies.lookup(op.getOperation()));
    };
    findCopy(copy.root);
    findCopy(copy.epilogue.op);
    for (Kernel::Neighbour &prologue : copy.prologues)
      findCopy(prologue.op);
    Emitter e(copy.root);
    e.builder.setInsertionPoint(copy.getLast());
    generate(e, copy);
    IRRewriter inner(loc.getContext());
    copy.erase(inner);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(inner, dominance, function.release());
  }
  rewriter.setInsertionPoint(kernel.getLast());
  auto call = func::CallOp::create(rewriter, loc, name, TypeRange(), arguments);
  kernel.erase(rewriter);
  return call;
}
