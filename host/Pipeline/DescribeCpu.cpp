// Tells a schedule what it needs to know about the CPU.

#include "Pipeline/Passes.h"
#include "Target/Native/Object.h"
#include "graft/Spelling.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#include <unistd.h>

using namespace mlir;
using namespace graft;

/// The bytes of a vector register, and the number of them.
static std::pair<int64_t, int64_t> getRegisters(StringRef cpu) {
  llvm::LLVMContext context;
  llvm::Module module("", context);
  llvm::Function *function = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
      llvm::GlobalValue::ExternalLinkage, "", module);
  function->addFnAttr("prefer-vector-width", "512");
  std::unique_ptr<llvm::TargetMachine> machine = createNativeMachine(cpu);
  llvm::TargetTransformInfo info = machine->getTargetTransformInfo(*function);
  uint64_t bits =
      info.getRegisterBitWidth(llvm::TargetTransformInfo::RGK_FixedWidthVector);
  unsigned count =
      info.getNumberOfRegisters(info.getRegisterClassForType(/*Vector=*/true));
  return {std::max<int64_t>(bits / 8, 16), std::max<int64_t>(count, 8)};
}

namespace {

struct DescribeCpuPass : PassWrapper<DescribeCpuPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DescribeCpuPass)

  DescribeCpuPass() = default;
  DescribeCpuPass(const DescribeCpuPass &other) : PassWrapper(other) {}

  StringRef getName() const override { return "GraftDescribeCpu"; }
  StringRef getArgument() const override { return "graft-describe-cpu"; }
  StringRef getDescription() const override {
    return "Records a CPU's vector registers and caches in the attribute "
           "graft.cpu of the module";
  }

  void runOnOperation() override {
    StringRef name = cpu;
    if (std::vector<StringRef> known = getNativeCpus();
        !llvm::is_contained(known, name)) {
      emitError(getOperation().getLoc(), "unknown CPU '")
          << name << "'" << suggestName(name, known);
      return signalPassFailure();
    }
    auto [vectorBytes, registers] = getRegisters(name);
    // LLVM has one pair of cache sizes for all of x86. These are those of most
    // CPUs with such vectors.
    int64_t l1 = 32 << 10, l2 = 256 << 10;
    if (vectorBytes >= 64)
      l2 = 1 << 20;
    else if (name.starts_with("znver"))
      l2 = 512 << 10;
    if (name == "native") {
      auto ask = [](int key, int64_t otherwise) {
        int64_t bytes = sysconf(key);
        return bytes >= 1 << 10 ? bytes : otherwise;
      };
      l1 = ask(_SC_LEVEL1_DCACHE_SIZE, l1);
      // A larger one is shared among cores.
      l2 = std::min<int64_t>(ask(_SC_LEVEL2_CACHE_SIZE, l2), 2 << 20);
    }
    Builder b(&getContext());
    getOperation()->setAttr(
        "graft.cpu", b.getDictionaryAttr(
                         {{"vector_bytes", b.getI64IntegerAttr(vectorBytes)},
                          {"vector_registers", b.getI64IntegerAttr(registers)},
                          {"l1_bytes", b.getI64IntegerAttr(l1)},
                          {"l2_bytes", b.getI64IntegerAttr(l2)}}));
  }

  Option<std::string> cpu{*this, "cpu", llvm::cl::init("native"),
                          llvm::cl::desc("An LLVM CPU name, or native")};
};

} // namespace

void graft::registerDescribeCpuPass() { PassRegistration<DescribeCpuPass>(); }
