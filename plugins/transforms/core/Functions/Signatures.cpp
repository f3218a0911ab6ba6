#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/BuiltinOps.h"

#include "Signatures.ops.inc"

using namespace mlir;
using namespace graft;
using Ints = Target::Ints;

namespace {

struct Callee {
  func::FuncOp function;
  SmallVector<func::CallOp> calls;
};

/// How a list of arguments or results changes. Several may become one.
struct Mapping {
  Ints oldPositions, newPositions;

  static Mapping reorder(const Ints &order) {
    return {order, invertPermutationVector(order)};
  }

  template <typename Range>
  auto apply(Range &&old) const {
    return llvm::map_to_vector(oldPositions,
                               [&](int64_t position) { return old[position]; });
  }

  /// For the optional attributes of arguments or results.
  ArrayAttr applyToAttrs(ArrayAttr old) const {
    if (!old || old.size() != newPositions.size())
      return nullptr;
    return ArrayAttr::get(old.getContext(), apply(old));
  }
};

} // namespace

/// The function called `name`, if all its uses are calls.
static Result<Callee> findCallee(ModuleOp module, SymbolRefAttr name,
                                 const Target &target) {
  auto function = module.lookupSymbol<func::FuncOp>(name);
  if (!function || function.isExternal())
    return target.refuse("expected a 'func.func' with a body called ")
           << name << ", got " << (function ? "a declaration" : "none");

  // Only a module with a name can be reached from outside.
  Operation *scope = module;
  while (scope->hasAttr(SymbolTable::getSymbolAttrName()) &&
         scope->getParentOp())
    scope = scope->getParentOp();
  std::optional<SymbolTable::UseRange> uses =
      SymbolTable::getSymbolUses(function, &scope->getRegion(0));
  if (!uses)
    return target.refuse("expected to find all uses of the function, got an "
                         "unregistered op that may hide some");
  Callee callee{function, {}};
  for (const SymbolTable::SymbolUse &use : *uses) {
    Operation *user = use.getUser();
    auto call = dyn_cast<func::CallOp>(user);
    if (call && call.getCalleeAttr() == use.getSymbolRef()) {
      callee.calls.push_back(call);
    } else if (user->getName().getDialectNamespace() != "transform") {
      Outcome refusal =
          target.refuse(
              "expected a function that only 'func.call' names, got '")
          << user->getName() << "'";
      refusal.attachNote(user->getLoc()) << "the use";
      return refusal;
    }
  }
  return callee;
}

static void changeFunction(RewriterBase &rewriter, func::FuncOp function,
                           const Mapping &arguments, const Mapping &results) {
  Block &entry = function.front();
  SmallVector<BlockArgument> old(entry.getArguments());
  rewriter.modifyOpInPlace(function, [&] {
    function.setFunctionType(
        rewriter.getFunctionType(arguments.apply(function.getArgumentTypes()),
                                 results.apply(function.getResultTypes())));
    function.setArgAttrsAttr(
        arguments.applyToAttrs(function.getArgAttrsAttr()));
    function.setResAttrsAttr(results.applyToAttrs(function.getResAttrsAttr()));
    for (BlockArgument argument : arguments.apply(old))
      entry.addArgument(argument.getType(), argument.getLoc());
    for (auto [argument, position] : llvm::zip(old, arguments.newPositions))
      rewriter.replaceAllUsesWith(argument,
                                  entry.getArgument(old.size() + position));
    entry.eraseArguments(0, old.size());
  });
  for (func::ReturnOp exit : function.getOps<func::ReturnOp>())
    rewriter.modifyOpInPlace(
        exit, [&] { exit->setOperands(results.apply(exit.getOperands())); });
}

static void changeCall(RewriterBase &rewriter, func::CallOp old,
                       const Mapping &arguments, const Mapping &results) {
  rewriter.setInsertionPoint(old);
  auto call = func::CallOp::create(rewriter, old.getLoc(), old.getCallee(),
                                   results.apply(old.getResultTypes()),
                                   arguments.apply(old.getOperands()));
  call->setDiscardableAttrs(old->getDiscardableAttrDictionary());
  call.setNoInline(old.getNoInline());
  call.setArgAttrsAttr(arguments.applyToAttrs(old.getArgAttrsAttr()));
  call.setResAttrsAttr(results.applyToAttrs(old.getResAttrsAttr()));
  rewriter.replaceOp(
      old, llvm::map_to_vector(results.newPositions, [&](int64_t position) {
        return call.getResult(position);
      }));
}

static void changeSignature(RewriterBase &rewriter, const Callee &callee,
                            const Mapping &arguments, const Mapping &results) {
  changeFunction(rewriter, callee.function, arguments, results);
  for (func::CallOp call : callee.calls)
    changeCall(rewriter, call, arguments, results);
}

static Result<Ints> readOrder(StringRef name, int64_t size,
                              const Target &target) {
  GRAFT_TRY(Ints order, target.readNamedInts(name));
  if (int64_t(order.size()) != size || !isPermutationVector(order))
    return target.refuse("expected '" + name + "' to be a permutation of " +
                         Twine(size) + " positions, got [")
           << ArrayRef(order) << "]";
  return order;
}

Outcome ops::ReplaceFuncSignatureOp::applyToOne(TransformRewriter &rewriter,
                                                ModuleOp module,
                                                ResultList &results,
                                                Target &target) {
  GRAFT_TRY(Callee callee, findCallee(module, getFunctionName(), target));
  FunctionType type = callee.function.getFunctionType();
  GRAFT_TRY(Ints argumentOrder,
            readOrder("args_interchange", type.getNumInputs(), target));
  GRAFT_TRY(Ints resultOrder,
            readOrder("results_interchange", type.getNumResults(), target));
  if (!getAdjustFuncCalls() && !callee.calls.empty() &&
      !(llvm::is_sorted(argumentOrder) && llvm::is_sorted(resultOrder))) {
    Outcome refusal = target.refuse(
        "expected 'adjust_func_calls' for a function that is called");
    refusal.attachNote(callee.calls.front().getLoc()) << "the call";
    return refusal;
  }
  changeSignature(rewriter, callee, Mapping::reorder(argumentOrder),
                  Mapping::reorder(resultOrder));
  results.push_back(module);
  results.push_back(callee.function);
  return Outcome::success();
}

/// Merges each argument into the first that it cannot be told from.
static Mapping mergeDuplicates(Callee &callee) {
  func::FuncOp function = callee.function;
  Mapping mapping;
  for (unsigned position : llvm::seq(function.getNumArguments())) {
    auto *same = llvm::find_if(mapping.oldPositions, [&](int64_t earlier) {
      return function.getArgAttrDict(earlier) ==
                 function.getArgAttrDict(position) &&
             llvm::all_of(callee.calls, [&](func::CallOp call) {
               return call.getOperand(earlier) == call.getOperand(position);
             });
    });
    mapping.newPositions.push_back(same - mapping.oldPositions.begin());
    if (same == mapping.oldPositions.end())
      mapping.oldPositions.push_back(position);
  }
  return mapping;
}

Outcome ops::DeduplicateFuncArgsOp::applyToOne(TransformRewriter &rewriter,
                                               ModuleOp module,
                                               ResultList &results,
                                               Target &target) {
  GRAFT_TRY(Callee callee, findCallee(module, getFunctionName(), target));
  if (llvm::all_of(callee.calls, [&](func::CallOp call) {
        return callee.function->isAncestor(call);
      }))
    return target.refuse("expected a call of ")
           << getFunctionName() << " from another function, got none";
  Mapping arguments = mergeDuplicates(callee);
  if (arguments.oldPositions.size() == arguments.newPositions.size())
    return target.refuse("expected two arguments of ")
           << getFunctionName()
           << " that get the same value in every call, got none";
  Ints sameOrder =
      llvm::to_vector(llvm::seq<int64_t>(callee.function.getNumResults()));
  changeSignature(rewriter, callee, arguments, Mapping::reorder(sameOrder));
  results.push_back(module);
  results.push_back(callee.function);
  return Outcome::success();
}
