#include "graft/Hardware.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

/// What a block may have without its launch asking for it.
constexpr int64_t staticSharedBytes = 48 << 10;

/// 90 and 80 for "sm_90a,sm_80".
static SmallVector<int64_t> parseCapabilities(StringRef chips) {
  SmallVector<int64_t> capabilities;
  for (StringRef name : llvm::split(chips, ',')) {
    name = name.trim();
    if (int64_t number = 0;
        name.consume_front("sm_") && !name.consumeInteger(10, number))
      capabilities.push_back(number);
  }
  return capabilities;
}

/// The most shared memory that Graft asks of a chip for one block.
static int64_t getSharedLimit(int64_t capability) {
  if (capability < 80)
    return staticSharedBytes;
  if (capability == 80 || capability == 87)
    return 163 << 10;
  return capability >= 90 && capability < 120 ? 227 << 10 : 99 << 10;
}

void graft::describeNvidiaGpus(StringRef chips, Builder &builder,
                               NamedAttrList &facts) {
  SmallVector<int64_t> capabilities = parseCapabilities(chips);
  if (capabilities.empty())
    return;
  int64_t sharedBytes = INT64_MAX;
  for (int64_t capability : capabilities)
    sharedBytes = std::min(sharedBytes, getSharedLimit(capability));
  bool isAmpereOrLater = *llvm::min_element(capabilities) >= 80;

  facts.set("warp_size", builder.getI64IntegerAttr(32));
  facts.set("max_blocks", builder.getI64IntegerAttr(INT32_MAX));
  facts.set("static_shared_bytes",
            builder.getI64IntegerAttr(staticSharedBytes));
  facts.set("max_shared_bytes", builder.getI64IntegerAttr(sharedBytes));
  facts.set("async_copy", builder.getBoolAttr(isAmpereOrLater));
  if (isAmpereOrLater)
    facts.set("matrix_instructions",
              builder.getDictionaryAttr(
                  {{"mma.sync.m16n8k8",
                    builder.getTypeArrayAttr({builder.getTF32Type()})},
                   {"mma.sync.m16n8k16",
                    builder.getTypeArrayAttr(
                        {builder.getF16Type(), builder.getBF16Type()})},
                   {"mma.sync.m16n8k32",
                    builder.getTypeArrayAttr({builder.getI8Type()})}}));

  // No other chip has these, not even a later one.
  if (llvm::all_of(llvm::split(chips, ','),
                   [](StringRef name) { return name.trim() == "sm_90a"; })) {
    NamedAttrList all(cast<DictionaryAttr>(facts.get("matrix_instructions")));
    all.set("wgmma.m64k16", all.get("mma.sync.m16n8k16"));
    facts.set("matrix_instructions", all.getDictionary(builder.getContext()));
  }
}
