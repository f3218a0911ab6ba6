// A unit's bytecode numbers its locations, and the stub keeps the real ones. So
// an edit that only moves a kernel leaves its key as it is.

#include "graft/Backend/Units.h"

#include "graft/Backend/Attributes.h"
#include "graft/Backend/CInterface.h"
#include "graft/Backend/Cache.h"
#include "graft/Backend/Calls.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/MemoryBuffer.h"

#include <mutex>

using namespace mlir;
using namespace graft;

/// On a stub: its bytecode, passes, identity and locations.
constexpr StringLiteral stubAttrName = "graft.unit";

TakesUnits::~TakesUnits() = default;

namespace {

struct Source {
  static Source read(ArrayAttr parts) {
    auto text = [&](size_t at) { return cast<StringAttr>(parts[at]).str(); };
    return {text(0), text(1), text(2),
            llvm::to_vector_of<Attribute>(cast<ArrayAttr>(parts[3]))};
  }

  ArrayAttr write(Builder b) const {
    return b.getArrayAttr({b.getStringAttr(bytecode), b.getStringAttr(passes),
                           b.getStringAttr(identity),
                           b.getArrayAttr(locations)});
  }

  std::string bytecode, passes, identity;
  SmallVector<Attribute> locations;
};

} // namespace

/// Null unless splitUnits could have written it.
static ArrayAttr getStubParts(Operation *op) {
  auto parts = op->getAttrOfType<ArrayAttr>(stubAttrName);
  if (!parts || parts.size() != 4 ||
      !llvm::all_of(parts.getValue().drop_back(), llvm::IsaPred<StringAttr>))
    return nullptr;
  auto locations = dyn_cast<ArrayAttr>(parts[3]);
  return locations && llvm::all_of(locations, llvm::IsaPred<LocationAttr>)
             ? parts
             : nullptr;
}

/// Whether every object has its own function of this name, or finds it in the C
/// libraries, none of whose names getCName leaves as it is.
static bool isProvided(StringRef name) {
  auto isInIdentifier = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  return name == assertFunctionName ||
         (llvm::all_of(name, isInIdentifier) && getCName(name) != name);
}

/// The declarations that `unit` needs; failure if it needs more than that.
static FailureOr<SetVector<Operation *>>
findDeclarations(Operation *unit, const SymbolTable &symbols) {
  SetVector<Operation *> found;
  if (isa<gpu::GPUModuleOp>(unit))
    return found;
  auto function = dyn_cast<FunctionOpInterface>(unit);
  if (!function || function.isExternal() || !unit->hasAttr(kernelAttrName))
    return failure();
  std::optional<SymbolTable::UseRange> uses = SymbolTable::getSymbolUses(unit);
  if (!uses)
    return failure();
  for (const SymbolTable::SymbolUse &use : *uses) {
    auto callee = symbols.lookup<FunctionOpInterface>(
        use.getSymbolRef().getRootReference());
    if (!callee || !callee.isExternal() || !isProvided(callee.getName()))
      return failure();
    found.insert(callee);
  }
  return found;
}

bool graft::isUnit(Operation *op, const SymbolTable &symbols) {
  return getStubParts(op) || succeeded(findDeclarations(op, symbols));
}

/// Takes `unit`, which is in no block.
static Source serialize(Operation *unit, ArrayRef<Operation *> declarations,
                        Operation *parent) {
  OpBuilder builder(unit->getContext());
  OwningOpRef<ModuleOp> module = ModuleOp::create(parent->getLoc());
  (*module)->setDiscardableAttrs(parent->getDiscardableAttrDictionary());
  builder.setInsertionPointToStart(module->getBody());
  for (Operation *declaration : declarations)
    builder.clone(*declaration);
  builder.insert(unit);
  if (auto kernels = dyn_cast<gpu::GPUModuleOp>(unit))
    kernels.setName("unit");

  Source source;
  DenseMap<Attribute, LocationAttr> numbers;
  auto number = [&](Location loc) {
    LocationAttr &known = numbers[LocationAttr(loc)];
    if (!known) {
      known = FileLineColLoc::get(builder.getContext(), stubAttrName,
                                  source.locations.size(), 0);
      source.locations.push_back(LocationAttr(loc));
    }
    return known;
  };
  module->walk([&](Operation *op) {
    // Only ops that can fail to compile, or hold others, need a place.
    op->setLoc(op->hasTrait<OpTrait::ConstantLike>()
                   ? builder.getUnknownLoc()
                   : Location(number(op->getLoc())));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(op->getLoc());
  });
  llvm::raw_string_ostream os(source.bytecode);
  std::ignore = writeBytecodeToFile(*module, os);
  return source;
}

/// What the callers or the launches of `unit` need in order to verify.
static Operation *createStub(Operation *unit) {
  OpBuilder builder(unit);
  Operation *stub = builder.cloneWithoutRegions(*unit);
  auto kernels = dyn_cast<gpu::GPUModuleOp>(unit);
  if (!kernels)
    return stub;
  Block *body = builder.createBlock(&stub->getRegion(0));
  for (auto kernel : kernels.getOps<gpu::GPUFuncOp>()) {
    builder.setInsertionPointToEnd(body);
    auto empty = gpu::GPUFuncOp::create(
        builder, kernel.getLoc(), kernel.getName(), kernel.getFunctionType());
    if (kernel.isKernel())
      empty->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                     builder.getUnitAttr());
    if (empty.getNumResults() != 0) {
      empty.erase();
      continue;
    }
    builder.setInsertionPointToStart(&empty.front());
    gpu::ReturnOp::create(builder, kernel.getLoc());
  }
  return stub;
}

/// Whether `unit` has inline assembly that is meant for its back end, which
/// could not find it in a stub.
static bool hasDeclarations(Operation *unit) {
  WalkResult found = unit->walk([](Operation *op) {
    auto text = op->getName().getStringRef() == "llvm.inline_asm"
                    ? op->getAttrOfType<StringAttr>("asm_string")
                    : nullptr;
    return text && text.getValue().starts_with("graft.")
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return found.wasInterrupted();
}

void graft::splitUnits(ModuleOp module, StringRef passes, StringRef identity) {
  std::vector<std::pair<Operation *, SetVector<Operation *>>> units;
  SymbolTable symbols(module);
  for (Operation &op : *module.getBody()) {
    auto kernels = dyn_cast<gpu::GPUModuleOp>(op);
    // A stub could not stand for a kernel that is lowered already.
    if (getStubParts(&op) || (kernels && hasDeclarations(kernels)) ||
        (kernels && llvm::any_of(kernels.getOps(), [](Operation &inner) {
           return inner.getName().getDialectNamespace() == "llvm";
         })))
      continue;
    if (auto declarations = findDeclarations(&op, symbols);
        succeeded(declarations))
      units.emplace_back(&op, std::move(*declarations));
  }
  for (auto &[unit, declarations] : units) {
    Operation *stub = createStub(unit);
    unit->remove();
    Source source = serialize(unit, declarations.getArrayRef(), module);
    source.passes = passes;
    source.identity = identity;
    stub->setAttr(stubAttrName, source.write(Builder(module)));
  }
}

namespace {

struct Message {
  DiagnosticSeverity severity;
  std::string text;
  /// Among the unit's locations.
  std::optional<size_t> place;
};

/// A context that serves one unit after another.
class Worker {
public:
  explicit Worker(const DialectRegistry &registry)
      : context(registry, MLIRContext::Threading::DISABLED) {
    context.allowUnregisteredDialects();
    context.printOpOnDiagnostic(false);
    context.getDiagEngine().registerHandler([this](Diagnostic &diag) {
      keep(diag);
      llvm::for_each(diag.getNotes(), [&](Diagnostic &note) { keep(note); });
    });
  }

  /// Some passes remember the module that they ran on, so each unit gets new
  /// ones. They register their options, so one thread at a time may call this.
  LogicalResult prepare(StringRef passes) {
    manager.emplace(&context, ModuleOp::getOperationName());
    manager->enableVerifier(false);
    return passes.empty() ? success() : parsePassPipeline(passes, *manager);
  }

  /// Null after an error.
  OwningOpRef<ModuleOp> lower(const Source &source) {
    Block top;
    if (failed(readBytecodeFile(
            llvm::MemoryBufferRef(source.bytecode, stubAttrName), &top,
            ParserConfig(&context, /*verifyAfterParse=*/false))) ||
        top.empty() || !isa<ModuleOp>(top.front()))
      return nullptr;
    OwningOpRef<ModuleOp> module = cast<ModuleOp>(top.front());
    (*module)->remove();
    if (source.passes.empty())
      return module;
    StringAttr name = SymbolTable::getSymbolName(&module->getBody()->back());
    if (failed(manager->run(*module)) || failed(verify(*module)))
      return nullptr;
    Operation *unit = module->lookupSymbol(name);
    unit->moveBefore(module->getBody(), module->end());
    return module;
  }

  std::vector<Message> takeMessages() { return std::exchange(messages, {}); }

private:
  void keep(Diagnostic &diag) {
    Message &message = messages.emplace_back(diag.getSeverity(), diag.str());
    if (auto loc = diag.getLocation()->findInstanceOf<FileLineColLoc>())
      message.place = loc.getLine();
  }

  MLIRContext context;
  std::optional<PassManager> manager;
  std::vector<Message> messages;
};

} // namespace

static void replay(ArrayRef<Message> messages, const Source &source,
                   Operation *unit) {
  std::optional<InFlightDiagnostic> last;
  for (const auto &[severity, text, place] : messages) {
    Location loc = place && *place < source.locations.size()
                       ? Location(cast<LocationAttr>(source.locations[*place]))
                       : unit->getLoc();
    if (severity == DiagnosticSeverity::Note && last) {
      last->attachNote(loc) << text;
    } else {
      last.emplace(unit->getContext()->getDiagEngine().emit(loc, severity));
      *last << Twine(text);
    }
  }
}

FailureOr<std::vector<std::string>> graft::compileUnits(
    ArrayRef<Unit> units, ArrayRef<std::string> settings,
    function_ref<FailureOr<std::string>(size_t, ModuleOp)> compile) {
  if (units.empty())
    return std::vector<std::string>();
  Operation *module = units.front().op->getParentOp();
  SymbolTable symbols(module);
  std::vector<Source> sources;
  std::vector<std::string> keys;
  for (const auto &[op, variant] : units) {
    ArrayAttr parts = getStubParts(op);
    const Source &source = sources.emplace_back(
        parts
            ? Source::read(parts)
            : serialize(op->clone(),
                        findDeclarations(op, symbols)->getArrayRef(), module));
    keys.push_back(llvm::join_items('\0', variant, source.passes,
                                    source.identity, source.bytecode));
  }

  std::mutex mutex;
  std::vector<std::unique_ptr<Worker>> idle;
  std::vector<std::vector<Message>> errors(units.size());
  auto make = [&](size_t index) -> FailureOr<std::string> {
    std::unique_lock lock(mutex);
    if (idle.empty())
      idle.push_back(
          std::make_unique<Worker>(module->getContext()->getDialectRegistry()));
    std::unique_ptr<Worker> worker = std::move(idle.back());
    idle.pop_back();
    if (failed(worker->prepare(sources[index].passes)))
      return failure();
    lock.unlock();
    FailureOr<std::string> result;
    if (OwningOpRef<ModuleOp> lowered = worker->lower(sources[index]))
      result = compile(index, *lowered);
    if (std::vector<Message> messages = worker->takeMessages(); failed(result))
      errors[index] = std::move(messages);
    lock.lock();
    idle.push_back(std::move(worker));
    return result;
  };
  std::vector<std::string> all = settings;
  all.push_back(identifyLibrary(
      reinterpret_cast<const void *>(&mlir::writeBytecodeToFile)));
  FailureOr<std::vector<std::string>> results = compileCached(keys, all, make);
  for (auto [messages, source, unit] : llvm::zip(errors, sources, units)) {
    replay(messages, source, unit.op);
    if (!messages.empty())
      break;
  }
  return results;
}
