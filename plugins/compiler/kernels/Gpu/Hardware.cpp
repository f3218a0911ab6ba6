#include "Gpu/Hardware.h"

#include "graft/Hardware.h"

using namespace mlir;
using namespace graft;

static Result<SmallVector<Type, 2>> readMmaTypes(const Target &target,
                                                 Attribute fact) {
  auto isTypeList = [](NamedAttribute entry) {
    auto list = dyn_cast<ArrayAttr>(entry.getValue());
    return list && llvm::all_of(list, llvm::IsaPred<TypeAttr>);
  };
  auto instructions = dyn_cast<DictionaryAttr>(fact);
  if (!instructions || !llvm::all_of(instructions, isTypeList))
    return target.refuse() << "expected matrix_instructions to be a dictionary "
                              "of lists of types, got "
                           << fact;
  SmallVector<Type, 2> types;
  auto add = [&](StringRef name, function_ref<bool(Type)> isKnown) {
    if (auto list = instructions.getAs<ArrayAttr>(name))
      llvm::copy_if(list.getAsValueRange<TypeAttr>(), std::back_inserter(types),
                    isKnown);
  };
  add("mma.sync.m16n8k8", llvm::IsaPred<FloatTF32Type>);
  add("mma.sync.m16n8k16", llvm::IsaPred<Float16Type, BFloat16Type>);
  add("mma.sync.m16n8k32", [](Type type) { return type.isInteger(8); });
  return types;
}

static Result<GpuHardware> readFacts(const Target &target,
                                     function_ref<Attribute(StringRef)> find) {
  GpuHardware hardware;
  for (auto [name, field, range] :
       {std::tuple("warp_size", &hardware.warpSize, IntRange::nonNegative()),
        {"max_blocks", &hardware.maxBlocks, IntRange{1, INT32_MAX}},
        {"static_shared_bytes", &hardware.staticSharedBytes,
         IntRange::nonNegative()},
        {"max_shared_bytes", &hardware.maxSharedBytes,
         IntRange::nonNegative()}}) {
    if (Attribute fact = find(name)) {
      GRAFT_TRY(*field, target.readInt(fact, name, range));
    }
  }
  if (Attribute fact = find("matrix_instructions")) {
    GRAFT_TRY(hardware.mmaTypes, readMmaTypes(target, fact));
  }
  if (Attribute fact = find("async_copy")) {
    auto flag = dyn_cast<BoolAttr>(fact);
    if (!flag)
      return target.refuse()
             << "expected async_copy to be true or false, got " << fact;
    hardware.hasAsyncCopy = flag.getValue();
  }
  return hardware;
}

Result<GpuHardware> GpuHardware::read(const Target &target) {
  return readFacts(target, [&](StringRef name) {
    return findHardwareFact(target.getOp(), name);
  });
}

Result<GpuHardware> GpuHardware::read(const Target &target,
                                      DictionaryAttr facts) {
  return readFacts(target, [&](StringRef name) { return facts.get(name); });
}

Result<int64_t> graft::readNamedIntOr(const Target &target, StringRef name,
                                      IntRange range, int64_t fact) {
  if (target.findNamed(name))
    return target.readNamedInt(name, range);
  return fact;
}
