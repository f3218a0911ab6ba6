#include "TensorMaps.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace graft;

constexpr StringLiteral mapName = "graft.tensor_map",
                        clusterName = "graft.cluster";

/// The number of a text such as "graft.cluster 2".
static std::optional<unsigned> parse(StringRef text, StringRef name) {
  unsigned number = 0;
  if (!text.consume_front(name) || text.ltrim().getAsInteger(10, number))
    return std::nullopt;
  return number;
}

/// The parameter of `kernel` whose address is `value`.
static std::optional<int64_t> findArgument(Value value,
                                           FunctionOpInterface kernel) {
  while (Operation *op = value.getDefiningOp()) {
    if (!llvm::is_contained({"llvm.ptrtoint", "llvm.addrspacecast"},
                            op->getName().getStringRef()))
      return std::nullopt;
    value = op->getOperand(0);
  }
  auto argument = cast<BlockArgument>(value);
  if (argument.getOwner() != &kernel.front() ||
      argument.getType().isIntOrFloat())
    return std::nullopt;
  return argument.getArgNumber();
}

static std::optional<CudaTensorMap> readMap(Operation *op,
                                            FunctionOpInterface kernel) {
  auto fields = op->getAttrOfType<DictionaryAttr>(mapName);
  if (!fields || op->getNumOperands() != 1 || op->getNumResults() != 1 ||
      !op->getResult(0).getType().isInteger(64))
    return std::nullopt;
  std::optional<int64_t> argument = findArgument(op->getOperand(0), kernel);
  auto type = fields.getAs<TypeAttr>("element_type");
  auto offset = fields.getAs<IntegerAttr>("offset");
  auto swizzle = fields.getAs<IntegerAttr>("swizzle");
  auto extents = fields.getAs<DenseI64ArrayAttr>("extents");
  auto strides = fields.getAs<DenseI64ArrayAttr>("strides");
  auto box = fields.getAs<DenseI64ArrayAttr>("box");
  if (!argument || !type || !offset || !swizzle || !extents || !strides ||
      !box || !isa<Float16Type, BFloat16Type>(type.getValue()) ||
      extents.size() < 2 || extents.size() > CudaMaxRank ||
      box.size() != extents.size() || strides.size() != extents.size() - 1 ||
      *llvm::min_element(strides.asArrayRef()) < 1 ||
      !llvm::is_contained({0, 32, 64, 128}, swizzle.getInt()))
    return std::nullopt;
  CudaTensorMap map{};
  map.argument = *argument;
  map.type = type.getValue().isF16() ? CudaFloat16 : CudaBFloat16;
  map.offset = offset.getInt();
  map.rank = extents.size();
  map.swizzleBytes = swizzle.getInt();
  llvm::copy(extents.asArrayRef(), map.extents);
  llvm::copy(strides.asArrayRef(), map.strides);
  llvm::copy(box.asArrayRef(), map.box);
  return map;
}

FailureOr<KernelDeclarations> KernelDeclarations::read(ModuleOp module) {
  KernelDeclarations result;
  WalkResult walk = module.walk([&](Operation *op) -> WalkResult {
    auto text = op->getName().getStringRef() == "llvm.inline_asm"
                    ? op->getAttrOfType<StringAttr>("asm_string")
                    : nullptr;
    if (!text || !text.getValue().starts_with("graft."))
      return WalkResult::advance();
    auto kernel = op->getParentOfType<FunctionOpInterface>();
    if (!kernel || !kernel->hasAttr("gpu.kernel"))
      return emitError(op->getLoc(), "expected ")
             << text << " in the function of a kernel";
    Declared &declared = result.kernels[SymbolRefAttr::get(
        SymbolTable::getSymbolName(kernel->getParentOp()),
        FlatSymbolRefAttr::get(kernel.getNameAttr()))];
    if (std::optional<unsigned> blocks = parse(text, clusterName)) {
      declared.cluster = *blocks;
      return WalkResult::advance();
    }
    std::optional<CudaTensorMap> map = readMap(op, kernel);
    size_t count = declared.tensorMaps.size();
    if (!map || parse(text, mapName) != count || count == CudaMaxTensorMaps)
      return emitError(op->getLoc(), "expected the declaration of tensor map ")
             << count << ", of at most " << int(CudaMaxTensorMaps)
             << ", for a buffer that the kernel takes; got " << text;
    declared.tensorMaps.push_back(*map);
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();
  return result;
}

static Operand getBuffer(Launch launch, const CudaTensorMap &map) {
  return launch.getArguments()[map.argument];
}

SmallVector<CudaTensorMap, 0>
KernelDeclarations::getTensorMaps(Launch launch) const {
  SmallVector<CudaTensorMap, 0> maps =
      kernels.lookup(launch.getSymbol()).tensorMaps;
  for (CudaTensorMap &map : maps)
    map.size = getBuffer(launch, map).getNumBytes().getPosition();
  return maps;
}

static llvm::json::Value describeMap(Launch launch, const CudaTensorMap &map) {
  using llvm::json::Array;
  Array extents(ArrayRef(map.extents, map.rank));
  if (map.extents[map.rank - 1] < 0)
    extents.back() = "floordiv(" +
                     getBuffer(launch, map).getNumBytes().print() + ", " +
                     std::to_string(map.strides[map.rank - 2]) + ")";
  return llvm::json::Object{
      {"argument", map.argument},
      {"element_type", map.type == CudaFloat16 ? "f16" : "bf16"},
      {"offset", map.offset},
      {"extents", std::move(extents)},
      {"strides", Array(ArrayRef(map.strides, map.rank - 1))},
      {"box", Array(ArrayRef(map.box, map.rank))},
      {"swizzle", map.swizzleBytes}};
}

void KernelDeclarations::describe(const HostProgram &host) const {
  for (Launch launch : host.getLaunches()) {
    auto found = kernels.find(launch.getSymbol());
    if (found == kernels.end())
      continue;
    launch.setKey("cluster", llvm::json::Array{found->second.cluster, 1, 1});
    llvm::json::Array maps;
    for (const CudaTensorMap &map : found->second.tensorMaps)
      maps.push_back(describeMap(launch, map));
    launch.setKey("tensor_maps", std::move(maps));
  }
}

/// Gives a function with the body of `kernel`, which is erased, and `count`
/// more parameters.
static llvm::Function *addTensorMaps(llvm::Function *kernel, size_t count) {
  llvm::IRBuilder<> builder(kernel->getContext());
  SmallVector<llvm::Type *> types(kernel->getFunctionType()->params());
  types.append(count, builder.getPtrTy());
  llvm::Function *wider = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), types, false),
      kernel->getLinkage(), "", kernel->getParent());
  wider->copyAttributesFrom(kernel);
  wider->copyMetadata(kernel, 0);
  wider->takeName(kernel);
  wider->splice(wider->begin(), kernel);
  for (auto [from, to] : llvm::zip(kernel->args(), wider->args()))
    from.replaceAllUsesWith(&to);
  llvm::AttrBuilder attributes(kernel->getContext());
  attributes.addByValAttr(llvm::ArrayType::get(builder.getInt8Ty(), 128))
      .addAlignmentAttr(64)
      .addAttribute("nvvm.grid_constant");
  for (llvm::Argument &map :
       llvm::drop_begin(wider->args(), kernel->arg_size()))
    map.addAttrs(attributes);
  kernel->eraseFromParent();
  return wider;
}

static void applyTo(llvm::Function *kernel) {
  SmallVector<llvm::CallInst *> others;
  SmallVector<std::pair<llvm::CallInst *, unsigned>> maps;
  std::optional<unsigned> cluster;
  for (llvm::Instruction &each :
       llvm::make_early_inc_range(llvm::instructions(kernel))) {
    auto *call = dyn_cast<llvm::CallInst>(&each);
    if (!call || !call->isInlineAsm())
      continue;
    StringRef text =
        cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString();
    if (std::optional<unsigned> number = parse(text, mapName)) {
      maps.emplace_back(call, *number);
    } else if (std::optional<unsigned> blocks = parse(text, clusterName)) {
      cluster = blocks;
      call->eraseFromParent();
    } else {
      others.push_back(call);
    }
  }
  if (cluster) {
    // ptxas needs a bound on the registers to honour `setmaxnreg`.
    kernel->addFnAttr("nvvm.minctasm", "1");
    if (*cluster > 1)
      kernel->addFnAttr("nvvm.cluster_dim", std::to_string(*cluster) + ",1,1");
    // MLIR cannot say that a warp must reach inline assembly together.
    for (llvm::CallInst *call : others)
      call->setConvergent();
    kernel->setConvergent();
  }
  if (maps.empty())
    return;
  size_t first = kernel->arg_size();
  kernel = addTensorMaps(kernel, maps.size());
  for (auto [call, number] : maps) {
    call->replaceAllUsesWith(llvm::IRBuilder<>(call).CreatePtrToInt(
        kernel->getArg(first + number), call->getType()));
    call->eraseFromParent();
  }
}

void graft::applyDeclarations(llvm::Module &program) {
  for (llvm::Function *function :
       llvm::to_vector(llvm::make_pointer_range(program)))
    if (function->hasKernelCallingConv())
      applyTo(function);
}
