#include "HostCode.h"

#include "Runtime/Program.h"
#include "Runtime/Runtime.h"
#include "graft/Backend/Object.h"
#include "graft/Report.h"

#include "llvm/Bitcode/BitcodeReader.h"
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

namespace {

class Encoder {
public:
  std::string encode(ArrayRef<HostFunction> functions, StringRef cubin,
                     StringRef ptx) {
    bytes.resize(sizeof(CudaProgram));
    auto encoded =
        llvm::map_to_vector<0>(functions, [&](const HostFunction &function) {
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

  CudaArgument encode(const Operand &operand) {
    auto place = static_cast<int64_t>(operand.place);
    if (operand.kind == Operand::Kind::Computed)
      return {CudaFromSize, operand.size};
    if (operand.kind == Operand::Kind::Temporary)
      return {CudaFromStorage, place};
    if (operand.kind != Operand::Kind::Constant)
      return {CudaFromInput, place};
    if (!isa<MemRefType>(operand.type))
      return {CudaFromProgram,
              append(ConstantBytes(operand.data).pattern).offset /
                  int64_t{sizeof(int64_t)}};
    auto [position, isNew] =
        constantPositions.try_emplace(operand.data, constants.size());
    if (isNew) {
      ConstantBytes contents(operand.data);
      constants.push_back(
          {append(contents.pattern), static_cast<int64_t>(contents.count)});
    }
    return {CudaFromConstant, position->second};
  }

  CudaLaunch encode(const Launch &launch) {
    auto [position, isNew] =
        kernelPositions.try_emplace(launch.name, kernels.size());
    if (isNew)
      kernels.push_back({appendText(launch.name), 0});
    int64_t &most = kernels[position->second].dynamicSharedBytes;
    most = std::max(most, launch.dynamicSharedBytes);

    CudaLaunch result{position->second, {}, {}, launch.dynamicSharedBytes, {}};
    llvm::copy(launch.grid, result.grid);
    llvm::copy(launch.block, result.block);
    result.arguments = append(
        llvm::map_to_vector(launch.arguments, [&](const Operand &operand) {
          return encode(operand);
        }));
    return result;
  }

  CudaFunction encode(const HostFunction &function) {
    CudaFunction result{};
    ArrayRef<SizeNode> nodes = function.sizes.getNodes();
    std::vector<int64_t> extents;
    std::vector<CudaBuffer> pointers, temporaries;
    for (const Operand &operand : function.operands) {
      if (!isa<MemRefType>(operand.type) || operand.data)
        continue;
      CudaBuffer buffer{static_cast<int64_t>(operand.place), operand.size};
      if (operand.kind == Operand::Kind::Temporary) {
        temporaries.push_back(buffer);
        result.numStorages = std::max(result.numStorages, buffer.place + 1);
        continue;
      }
      pointers.push_back(buffer);
      for (Size extent : operand.shape)
        if (nodes[extent].op == SizeInput)
          extents.push_back(nodes[extent].left);
    }
    std::vector<CudaLaunch> launches;
    for (const Launch &launch : function.launches) {
      launches.push_back(encode(launch));
      result.maxArguments =
          std::max<int64_t>(result.maxArguments, std::ssize(launch.arguments));
    }
    result.sizes = append(nodes);
    result.extents = append(extents);
    result.requirements = append(llvm::map_to_vector(
        function.requirements, [](const Requirement &requirement) {
          return CudaRequirement{requirement.condition,
                                 requirement.isAboutExtents
                                     ? CudaStatusBadExtents
                                     : CudaStatusAssertionFailed};
        }));
    result.pointers = append(pointers);
    result.temporaries = append(temporaries);
    result.launches = append(launches);
    return result;
  }

  std::string bytes;
  std::vector<CudaKernel> kernels;
  std::vector<CudaConstant> constants;
  llvm::StringMap<int64_t> kernelPositions;
  DenseMap<Attribute, int64_t> constantPositions;
};

} // namespace

std::string graft::encodeCudaProgram(ArrayRef<HostFunction> functions,
                                     StringRef cubin, StringRef ptx) {
  return Encoder().encode(functions, cubin, ptx);
}

/// Stores each parameter of `entry` but the stream in a word of a new array.
static llvm::Value *packInputs(llvm::IRBuilder<> &builder,
                               llvm::Function &entry,
                               const CFunction &function) {
  llvm::Type *word = builder.getInt64Ty();
  llvm::Value *inputs =
      builder.CreateAlloca(word, builder.getInt64(entry.arg_size()));
  unsigned position = 0;
  for (const CParameter &parameter : function.parameters) {
    auto buffer = dyn_cast<MemRefType>(parameter.type);
    unsigned end = position + 1 + (buffer ? buffer.getNumDynamicDims() : 0);
    for (; position < end; ++position) {
      llvm::Value *value = entry.getArg(position);
      if (auto integer = dyn_cast<IntegerType>(parameter.type))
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
                                             ArrayRef<CFunction> entries) {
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
  for (auto [position, function] : llvm::enumerate(entries)) {
    llvm::Function *entry = declareEntry(function, module, /*hasStream=*/true);
    builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", entry));
    llvm::Value *inputs = packInputs(builder, *entry, function);
    builder.CreateRet(builder.CreateCall(
        call, {bytes, modules, builder.getInt64(position), inputs,
               entry->getArg(entry->arg_size() - 1), null}));
  }
  std::unique_ptr<llvm::TargetMachine> machine = createNativeMachine();
  if (failed(optimizeFor(*machine, module)))
    return failure();
  return emitObject(*machine, module);
}
