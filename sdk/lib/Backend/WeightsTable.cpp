// The three definitions of the table, and the section that one points into.

#include "WeightsImpl.h"
#include "graft/Backend/CInterface.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Object/ELF.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace graft;

extern "C" const char graftWeightsBitcode[];
extern "C" const size_t graftWeightsBitcodeSize;

/// The section is one byte long and has this before its name, until writeObject
/// fills it. So the weights of a linked object are never taken for it.
constexpr StringLiteral stubPrefix = "graft.stub";

/// The optimizer must not read it, since it does not see what is behind it.
static GlobalVariable *addTable(Module &module, size_t size) {
  auto *type =
      ArrayType::get(PointerType::getUnqual(module.getContext()), size);
  GlobalVariable *table = module.getOrInsertGlobal(weightsTableName, type);
  table->setInitializer(Constant::getNullValue(type));
  table->setLinkage(GlobalValue::InternalLinkage);
  table->setExternallyInitialized(true);
  return table;
}

static GlobalVariable *addConstant(Module &module, Constant *data) {
  return new GlobalVariable(module, data->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, data, "graft.data");
}

static void embed(ArrayRef<WeightsImpl::Tensor> tensors, Module &module) {
  IRBuilder<> b(module.getContext());
  GlobalVariable *section = addConstant(module, b.getInt8(1));
  section->setExternallyInitialized(true);
  section->setAlignment(Align(weightAlignment));
  // Linkers put x86's large data where it does not part code from other data.
  section->setSection(
      (stubPrefix +
       (module.getTargetTriple().isX86() ? ".lrodata" : ".rodata") + ".graft")
          .str());
  SmallVector<Constant *> pointers;
  for (const WeightsImpl::Tensor &tensor : tensors)
    pointers.push_back(ConstantExpr::getGetElementPtr(
        b.getInt8Ty(), section, b.getInt64(tensor.offset)));
  GlobalVariable *table = addTable(module, tensors.size());
  table->setInitializer(
      ConstantArray::get(cast<ArrayType>(table->getValueType()), pointers));
}

void Weights::writeObject(StringRef object, raw_ostream &os) const {
  using Header = object::ELF64LE::Shdr;
  std::string copy = object.str();
  if (size() != 0) {
    auto file = cantFail(object::ELF64LEFile::create(copy));
    for (const Header &section : cantFail(file.sections())) {
      if (!cantFail(file.getSectionName(section)).starts_with(stubPrefix))
        continue;
      // A section may lie anywhere in its file, so this one moves to the end.
      auto &header = const_cast<Header &>(section);
      uint64_t start = alignTo(copy.size(), weightAlignment);
      header.sh_name += stubPrefix.size();
      header.sh_offset = start;
      header.sh_size = getImpl().getNumBytes();
      if (file.getHeader().e_machine == ELF::EM_X86_64)
        header.sh_flags |= ELF::SHF_X86_64_LARGE;
      (os << copy).write_zeros(start - copy.size());
      return getImpl().writeData(os);
    }
  }
  os << copy;
}

/// Adds Runtime/Weights.c, less what clang recorded of a machine.
static Function *linkLoader(Module &module) {
  std::unique_ptr<Module> runtime = cantFail(parseBitcodeFile(
      {StringRef(graftWeightsBitcode, graftWeightsBitcodeSize), "runtime"},
      module.getContext()));
  runtime->setTargetTriple(module.getTargetTriple());
  runtime->setDataLayout(module.getDataLayout());
  if (NamedMDNode *flags = runtime->getModuleFlagsMetadata())
    runtime->eraseNamedMetadata(flags);
  for (Function &function : *runtime) {
    AttributeMask strings;
    for (Attribute attribute : function.getAttributes().getFnAttrs())
      if (attribute.isStringAttribute())
        strings.addAttribute(attribute);
    function.removeFnAttrs(strings);
  }
  Linker::linkModules(module, std::move(runtime));
  Function *loader = module.getFunction("graft.load_weights");
  loader->setLinkage(GlobalValue::InternalLinkage);
  return loader;
}

static void loadFrom(StringRef fileName, const WeightsImpl &weights,
                     Module &module) {
  ArrayRef<WeightsImpl::Tensor> tensors = weights.tensors;
  SmallVector<Function *> entries;
  for (Function &function : module)
    if (!function.isDeclaration() && function.hasExternalLinkage() &&
        function.hasDefaultVisibility())
      entries.push_back(&function);

  LLVMContext &context = module.getContext();
  IRBuilder<> b(context);
  std::string header = weights.getSafetensorsHeader();
  SmallVector<uint64_t> offsets;
  for (const WeightsImpl::Tensor &tensor : tensors)
    offsets.push_back(header.size() + tensor.offset);
  offsets.push_back(header.size() + weights.getNumBytes());
  GlobalVariable *table = addTable(module, tensors.size());
  Value *arguments[] = {
      addConstant(module, ConstantDataArray::getString(context, fileName)),
      addConstant(module, ConstantDataArray::getString(context, header)),
      addConstant(module, ConstantDataArray::get(context, offsets)),
      b.getInt64(tensors.size()), table};

  Function *loader = linkLoader(module);
  for (Function *entry : entries) {
    BasicBlock::iterator start =
        entry->getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    b.SetInsertPoint(start);
    Instruction *end = SplitBlockAndInsertIfThen(
        b.CreateIsNull(b.CreateCall(loader, arguments)), start,
        /*Unreachable=*/true);
    ReplaceInstWithInst(
        end, ReturnInst::Create(context, b.getInt32(static_cast<uint32_t>(
                                             Status::NoWeights))));
  }
}

void Weights::defineTable(Module &module, StringRef fileName) const {
  if (size() == 0)
    return;
  if (fileName.empty())
    embed(getImpl().tensors, module);
  else
    loadFrom(fileName, getImpl(), module);
}

void Weights::exportTable(Module &module) const {
  if (size() != 0)
    addTable(module, size())->setLinkage(GlobalValue::ExternalLinkage);
}
