#include "HostCode.h"

#include "Runtime/Program.h"
#include "Runtime/Runtime.h"
#include "graft/Backend/Cache.h"
#include "graft/Backend/Description.h"
#include "graft/Backend/Object.h"
#include "graft/Report.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace graft;

extern "C" const char graftCudaBitcode[];
extern "C" const size_t graftCudaBitcodeSize;

static_assert(CudaStatusBadPointer == int(Status::BadPointer) &&
              CudaStatusBadExtents == int(Status::BadExtents) &&
              CudaStatusOutOfMemory == int(Status::OutOfMemory) &&
              CudaStatusAssertionFailed == int(Status::AssertionFailed) &&
              CudaStatusNoDriver == int(Status::NoDriver) &&
              CudaStatusDeviceError == int(Status::DeviceError));

constexpr size_t listAlignment = 16;

/// To the runtime, state is a constant that kernels happen to write.
static bool isUploaded(Operand operand) {
  return operand.getKind() == Operand::Kind::Constant ||
         operand.getKind() == Operand::Kind::State;
}

namespace {

class Encoder {
public:
  Encoder(const KernelDeclarations &declared, const Weights &weights)
      : declared(declared), weights(weights) {}

  std::string encode(const HostProgram &host, StringRef cubin, StringRef ptx) {
    bytes.resize(sizeof(CudaProgram));
    auto encoded =
        llvm::map_to_vector<0>(host.getFunctions(), [&](HostFunction function) {
          return encode(function);
        });
    CudaProgram header{append(cubin), appendText(ptx), append(kernels),
                       append(constants), append(encoded)};
    std::memcpy(bytes.data(), &header, sizeof header);
    return std::move(bytes);
  }

private:
  template <typename Range>
  CudaList append(const Range &elements) {
    bytes.resize(llvm::alignTo(bytes.size(), listAlignment));
    CudaList list{std::ssize(bytes), std::ssize(elements)};
    bytes.append(reinterpret_cast<const char *>(elements.data()),
                 elements.size() * sizeof *elements.data());
    return list;
  }

  CudaList appendText(StringRef text) { return append(text.str() + '\0'); }

  CudaArgument encode(Operand operand) {
    if (operand.getKind() == Operand::Kind::Computed)
      return {CudaFromSize, operand.getValue().getPosition()};
    if (operand.getKind() == Operand::Kind::Temporary)
      return {CudaFromStorage, operand.getStorage()};
    if (!isUploaded(operand))
      return {CudaFromInput, operand.getInput()};
    if (!operand.isBuffer())
      return {CudaFromProgram,
              append(operand.getPattern()).offset / int64_t{sizeof(int64_t)}};
    // Equal constants share a buffer, and two globals that start alike do not.
    auto [position, isNew] = constantPositions.try_emplace(
        {operand.getAttribute(), operand.getGlobalName()}, constants.size());
    std::optional<size_t> weight = weights.find(operand.getAttribute());
    if (isNew && weight)
      constants.push_back(
          {{0, static_cast<int64_t>(weights.getNumBytes(*weight))},
           1,
           static_cast<int64_t>(*weight)});
    else if (isNew)
      constants.push_back(
          {append(operand.getPattern()), operand.getNumRepeats(), -1});
    return {CudaFromConstant, position->second};
  }

  CudaLaunch encode(Launch launch) {
    auto [position, isNew] =
        kernelPositions.try_emplace(launch.getName(), kernels.size());
    if (isNew)
      kernels.push_back({appendText(launch.getName()), 0});
    int64_t &most = kernels[position->second].dynamicSharedBytes;
    most = std::max(most, launch.getDynamicSharedBytes());

    CudaLaunch result{position->second,
                      {},
                      {},
                      launch.getDynamicSharedBytes(),
                      {},
                      append(declared.getTensorMaps(launch))};
    llvm::transform(launch.getGrid(), result.grid,
                    std::mem_fn(&Size::getPosition));
    llvm::copy(launch.getBlock(), result.block);
    result.arguments =
        append(llvm::map_to_vector(launch.getArguments(), [&](Operand operand) {
          return encode(operand);
        }));
    return result;
  }

  CudaFunction encode(HostFunction function) {
    CudaFunction result{};
    ArrayRef<SizeNode> nodes = function.getSizeNodes();
    std::vector<int64_t> extents;
    std::vector<CudaBuffer> pointers, temporaries;
    for (Operand operand : function.getOperands()) {
      if (!operand.isBuffer() || isUploaded(operand))
        continue;
      int64_t size = operand.getNumBytes().getPosition();
      if (operand.getKind() == Operand::Kind::Temporary) {
        temporaries.push_back({operand.getStorage(), size});
        result.numStorages =
            std::max(result.numStorages, operand.getStorage() + 1);
        continue;
      }
      pointers.push_back({operand.getInput(), size});
      for (Size extent : operand.getShape())
        if (SizeNode node = nodes[extent.getPosition()]; node.op == SizeInput)
          extents.push_back(node.left);
    }
    std::vector<CudaLaunch> launches;
    for (Launch launch : function.getLaunches()) {
      launches.push_back(encode(launch));
      result.maxArguments = std::max<int64_t>(
          result.maxArguments,
          launches.back().arguments.count + launches.back().tensorMaps.count);
    }
    result.sizes = append(nodes);
    result.extents = append(extents);
    result.requirements = append(llvm::map_to_vector(
        function.getRequirements(), [](Requirement requirement) {
          return CudaRequirement{requirement.getCondition().getPosition(),
                                 static_cast<int64_t>(requirement.getStatus())};
        }));
    result.pointers = append(pointers);
    result.temporaries = append(temporaries);
    result.launches = append(launches);
    return result;
  }

  const KernelDeclarations &declared;
  const Weights &weights;
  std::string bytes;
  std::vector<CudaKernel> kernels;
  std::vector<CudaConstant> constants;
  llvm::StringMap<int64_t> kernelPositions;
  DenseMap<std::pair<Attribute, Attribute>, int64_t> constantPositions;
};

} // namespace

std::string graft::encodeCudaProgram(const HostProgram &host,
                                     const KernelDeclarations &declared,
                                     const Weights &weights, StringRef cubin,
                                     StringRef ptx) {
  return Encoder(declared, weights).encode(host, cubin, ptx);
}

/// Stores each parameter of `entry` but the stream in a word of a new array.
static llvm::Value *packInputs(llvm::IRBuilder<> &builder,
                               llvm::Function &entry,
                               const CFunction &function) {
  llvm::Type *word = builder.getInt64Ty();
  llvm::Value *inputs =
      builder.CreateAlloca(word, builder.getInt64(entry.arg_size()));
  unsigned position = 0;
  for (CParameter parameter : function.getParameters()) {
    auto buffer = dyn_cast<MemRefType>(parameter.getType());
    unsigned end = position + 1 + (buffer ? buffer.getNumDynamicDims() : 0);
    for (; position < end; ++position) {
      llvm::Value *value = entry.getArg(position);
      if (auto integer = dyn_cast<IntegerType>(parameter.getType()))
        value = builder.CreateIntCast(
            builder.CreateTrunc(value, builder.getIntNTy(integer.getWidth())),
            word, /*isSigned=*/integer.getWidth() > 1);
      builder.CreateStore(value,
                          builder.CreateConstGEP1_64(word, inputs, position));
    }
  }
  return inputs;
}

FailureOr<std::string> graft::emitCudaObject(StringRef program,
                                             ArrayRef<CFunction> entries,
                                             const Weights &weights,
                                             StringRef weightsFile) {
  llvm::LLVMContext context;
  llvm::Expected<std::unique_ptr<llvm::Module>> runtime =
      llvm::parseBitcodeFile(
          {StringRef(graftCudaBitcode, graftCudaBitcodeSize), "runtime"},
          context);
  if (!runtime)
    return reportError("cannot read Graft's CUDA runtime: " +
                       toString(runtime.takeError()));
  llvm::Module &module = **runtime;
  // optimizeFor sets the flags that count.
  if (llvm::NamedMDNode *flags = module.getModuleFlagsMetadata())
    flags->clearOperands();
  for (llvm::GlobalValue &symbol : module.global_values())
    if (!symbol.isDeclaration())
      symbol.setLinkage(llvm::GlobalValue::InternalLinkage);
  llvm::Function *call = module.getFunction("graftCudaCall");
  call->addFnAttr(llvm::Attribute::NoInline);

  llvm::IRBuilder<> builder(context);
  llvm::GlobalVariable *bytes =
      builder.CreateGlobalString(program, "graft.program", 0, &module);
  bytes->setAlignment(llvm::Align(listAlignment));
  llvm::Constant *null = llvm::ConstantPointerNull::get(builder.getPtrTy());
  auto *modules = new llvm::GlobalVariable(
      module, null->getType(), /*isConstant=*/false,
      llvm::GlobalValue::InternalLinkage, null, "graft.modules");
  llvm::Constant *table =
      weights.size() == 0
          ? null
          : module.getOrInsertGlobal(
                weightsTableName,
                llvm::ArrayType::get(null->getType(), weights.size()));
  for (auto [position, function] : llvm::enumerate(entries)) {
    llvm::Function *entry = declareEntry(function, module, /*hasStream=*/true);
    builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", entry));
    llvm::Value *inputs = packInputs(builder, *entry, function);
    builder.CreateRet(builder.CreateCall(
        call, {bytes, table, modules, builder.getInt64(position), inputs,
               entry->getArg(entry->arg_size() - 1), null}));
  }
  std::unique_ptr<llvm::TargetMachine> machine = createNativeMachine();
  weights.defineTable(module, weightsFile);
  addDescription(entries, "cuda", module);

  std::string bitcode;
  llvm::raw_string_ostream os(bitcode);
  llvm::WriteBitcodeToFile(module, os);
  FailureOr<std::vector<std::string>> objects =
      compileCached({bitcode}, {machine->getTargetTriple().str()},
                    [&](size_t) -> FailureOr<std::string> {
                      if (failed(optimizeFor(*machine, module)))
                        return failure();
                      return emitObject(*machine, module);
                    });
  if (failed(objects))
    return failure();
  return std::move(objects->front());
}
