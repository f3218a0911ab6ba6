#include "graft/Backend/Machine.h"

#include "mlir/IR/Builders.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"

#include <unistd.h>

using namespace mlir;
using namespace graft;

/// The bytes of a vector register, and the number of them.
static std::pair<int64_t, int64_t>
getRegisters(const llvm::TargetMachine &machine) {
  llvm::LLVMContext context;
  llvm::Module module("", context);
  llvm::Function *function = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
      llvm::GlobalValue::ExternalLinkage, "", module);
  function->addFnAttr("prefer-vector-width", "512");
  llvm::TargetTransformInfo info = machine.getTargetTransformInfo(*function);
  uint64_t bits =
      info.getRegisterBitWidth(llvm::TargetTransformInfo::RGK_FixedWidthVector);
  // For RISC-V, LLVM counts a group of two registers as one vector.
  if (machine.getTargetTriple().isRISCV())
    bits /= 2;
  unsigned count =
      info.getNumberOfRegisters(info.getRegisterClassForType(/*Vector=*/true));
  return {std::clamp<int64_t>(static_cast<int64_t>(bits / 8), 16, 256),
          std::max<int64_t>(count, 8)};
}

/// The instructions for products of narrow numbers, on whole vectors.
static ArrayAttr getDotInstructions(const llvm::TargetMachine &machine,
                                    int64_t vectorBytes, Builder &builder) {
  auto has = [&](StringRef feature) {
    return machine.getMCSubtargetInfo()->checkFeatures(feature);
  };
  SmallVector<StringRef> names;
  if (machine.getTargetTriple().isAArch64() && vectorBytes == 16 &&
      has("+dotprod"))
    names.push_back("sdot");
  if (machine.getTargetTriple().isX86()) {
    bool isWide = vectorBytes == 64;
    if (has(isWide ? "+avx512vnni" : "+avxvnni"))
      names.push_back("vpdpbusd");
    if (vectorBytes == 16 || has(isWide ? "+avx512bw" : "+avx2"))
      names.push_back("pmaddwd");
    if (isWide && has("+avx512bf16"))
      names.push_back("vdpbf16ps");
  }
  return builder.getStrArrayAttr(names);
}

void graft::describeCpu(const llvm::TargetMachine &machine, StringRef cpu,
                        Builder &builder, NamedAttrList &facts) {
  const llvm::Triple &triple = machine.getTargetTriple();
  auto [vectorBytes, registers] = getRegisters(machine);
  // LLVM has one pair of cache sizes for all of x86. These are those of most
  // CPUs with such vectors.
  int64_t l1 = 32 << 10, l2 = 256 << 10;
  if (vectorBytes >= 64)
    l2 = 1 << 20;
  else if (cpu.starts_with("znver"))
    l2 = 512 << 10;
  if (cpu.starts_with("neoverse-n") || cpu.starts_with("neoverse-v"))
    std::tie(l1, l2) = std::pair(64 << 10, 1 << 20);
  if (cpu == "native" && isNative(triple)) {
    auto ask = [](int key, int64_t otherwise) {
      int64_t bytes = sysconf(key);
      return bytes >= 1 << 10 ? bytes : otherwise;
    };
    l1 = ask(_SC_LEVEL1_DCACHE_SIZE, l1);
    // A larger one is shared among cores.
    l2 = std::min<int64_t>(ask(_SC_LEVEL2_CACHE_SIZE, l2), 2 << 20);
  }
  facts.set("triple", builder.getStringAttr(triple.str()));
  facts.set("vector_bytes", builder.getI64IntegerAttr(vectorBytes));
  facts.set("vector_registers", builder.getI64IntegerAttr(registers));
  facts.set("l1_bytes", builder.getI64IntegerAttr(l1));
  facts.set("l2_bytes", builder.getI64IntegerAttr(l2));
  facts.set("dot_instructions",
            getDotInstructions(machine, vectorBytes, builder));
}
