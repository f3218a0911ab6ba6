#include "Features.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace graft;

namespace {
enum Word : uint8_t { Eax, Ebx, Ecx, Edx };
} // namespace

static constexpr CpuIdTest hasBit(uint32_t leaf, uint32_t subleaf, Word word,
                                  int bit, uint32_t state = 0) {
  return {leaf, subleaf, word, 1U << bit, 1U << bit, state};
}

constexpr uint32_t extended = 0x80000001;
/// The bits of XCR0 for each set of registers.
constexpr uint32_t ymm = 0x6, zmm = 0xe6, apx = 0x80000;

constexpr CpuFeature x86Features[] = {
    {"sse3", hasBit(1, 0, Ecx, 0)},
    {"ssse3", hasBit(1, 0, Ecx, 9)},
    {"cx16", hasBit(1, 0, Ecx, 13)},
    {"sse4.1", hasBit(1, 0, Ecx, 19)},
    {"sse4.2", hasBit(1, 0, Ecx, 20)},
    {"movbe", hasBit(1, 0, Ecx, 22)},
    {"popcnt", hasBit(1, 0, Ecx, 23)},
    {"fma", hasBit(1, 0, Ecx, 12, ymm)},
    {"avx", hasBit(1, 0, Ecx, 28, ymm)},
    {"f16c", hasBit(1, 0, Ecx, 29, ymm)},
    {"bmi", hasBit(7, 0, Ebx, 3)},
    {"avx2", hasBit(7, 0, Ebx, 5, ymm)},
    {"bmi2", hasBit(7, 0, Ebx, 8)},
    {"avx512f", hasBit(7, 0, Ebx, 16, zmm)},
    {"avx512dq", hasBit(7, 0, Ebx, 17, zmm)},
    {"avx512ifma", hasBit(7, 0, Ebx, 21, zmm)},
    {"avx512cd", hasBit(7, 0, Ebx, 28, zmm)},
    {"avx512bw", hasBit(7, 0, Ebx, 30, zmm)},
    {"avx512vl", hasBit(7, 0, Ebx, 31, zmm)},
    {"avx512vbmi", hasBit(7, 0, Ecx, 1, zmm)},
    {"avx512vbmi2", hasBit(7, 0, Ecx, 6, zmm)},
    {"gfni", hasBit(7, 0, Ecx, 8)},
    {"avx512vnni", hasBit(7, 0, Ecx, 11, zmm)},
    {"avx512bitalg", hasBit(7, 0, Ecx, 12, zmm)},
    {"avx512vpopcntdq", hasBit(7, 0, Ecx, 14, zmm)},
    {"avx512fp16", hasBit(7, 0, Edx, 23, zmm)},
    {"avxvnni", hasBit(7, 1, Eax, 4, ymm)},
    {"avx512bf16", hasBit(7, 1, Eax, 5, zmm)},
    {"avxifma", hasBit(7, 1, Eax, 23, ymm)},
    {"avxvnniint8", hasBit(7, 1, Edx, 4, ymm)},
    {"avxneconvert", hasBit(7, 1, Edx, 5, ymm)},
    {"avxvnniint16", hasBit(7, 1, Edx, 10, ymm)},
    {"avx10.1", hasBit(7, 1, Edx, 19, zmm)},
    // The low byte is the version.
    {"avx10.2", {0x24, 0, Ebx, 0xff, 2, zmm}},
    // It stands for all of APX.
    {"egpr", hasBit(7, 1, Edx, 21, apx)},
    {"lzcnt", hasBit(extended, 0, Ecx, 5)},
    {"sse4a", hasBit(extended, 0, Ecx, 6)},
    {"xop", hasBit(extended, 0, Ecx, 11, ymm)},
    {"fma4", hasBit(extended, 0, Ecx, 16, ymm)},
    {"tbm", hasBit(extended, 0, Ecx, 21)},
};

/// As in Linux's <asm/hwcap.h>.
static constexpr CpuIdTest hasHwcap(uint32_t type, uint32_t bit) {
  uint32_t mask = 1U << bit % 32;
  return {type, 0, bit / 32, mask, mask, 0};
}

constexpr uint32_t hwcap = 16, hwcap2 = 26;

constexpr CpuFeature aarch64Features[] = {
    {"lse", hasHwcap(hwcap, 8)},
    {"fullfp16", hasHwcap(hwcap, 10)},
    {"rdm", hasHwcap(hwcap, 12)},
    {"complxnum", hasHwcap(hwcap, 14)},
    {"rcpc", hasHwcap(hwcap, 15)},
    // It has three-way logic.
    {"sha3", hasHwcap(hwcap, 17)},
    {"dotprod", hasHwcap(hwcap, 20)},
    {"sve", hasHwcap(hwcap, 22)},
    {"fp16fml", hasHwcap(hwcap, 23)},
    {"rcpc-immo", hasHwcap(hwcap, 26)},
    {"sve2", hasHwcap(hwcap2, 1)},
    {"i8mm", hasHwcap(hwcap2, 13)},
    {"bf16", hasHwcap(hwcap2, 14)},
    {"cssc", hasHwcap(hwcap2, 34)},
    {"sve2p1", hasHwcap(hwcap2, 36)},
    {"mops", hasHwcap(hwcap2, 43)},
};

SmallVector<CpuFeature> graft::getNeededFeatures(const TargetMachine &machine) {
  const Triple &triple = machine.getTargetTriple();
  ArrayRef<CpuFeature> features;
  if (triple.isX86())
    features = x86Features;
  else if (triple.isAArch64() && triple.isOSLinux())
    features = aarch64Features;
  SmallVector<CpuFeature> needed;
  for (const SubtargetFeatureKV &enabled :
       machine.getMCSubtargetInfo()->getEnabledProcessorFeatures())
    if (const auto *feature = std::ranges::find(
            features, StringRef(enabled.Key), &CpuFeature::name);
        feature != std::end(features))
      needed.push_back(*feature);
  return needed;
}
