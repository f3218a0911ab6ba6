#include "graft/Backend/Machine.h"

#include "graft/Backend/Object.h"
#include "graft/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/RISCVISAInfo.h"
#include "llvm/TargetParser/RISCVTargetParser.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;
using namespace graft;

bool graft::isNative(const Triple &triple) {
  return triple.getArch() == Triple(sys::getProcessTriple()).getArch();
}

/// Null if this LLVM was built without it.
static const Target *findTarget(const Triple &triple) {
  if (isNative(triple)) {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    InitializeNativeTargetAsmParser();
  } else {
    InitializeAllTargetInfos();
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
    InitializeAllAsmParsers();
  }
  std::string ignored;
  return TargetRegistry::lookupTarget(triple, ignored);
}

/// Whether the part of a triple that LLVM does not know is meant to be empty.
static bool isUnnamed(StringRef part) {
  return is_contained<StringRef>({"", "unknown", "none", "elf"}, part);
}

Expected<Triple> graft::parseTriple(StringRef text) {
  if (text.empty())
    return Triple(sys::getProcessTriple());
  Triple triple(Triple::normalize(text));
  auto refuse = [&](const Twine &problem) {
    return createStringError(problem + "; expected one such as " +
                             join(ArrayRef(portableTriples), ", "));
  };
  bool isKnownSystem = triple.getOS() != Triple::UnknownOS ||
                       (isUnnamed(triple.getOSName()) &&
                        (triple.getVendor() != Triple::UnknownVendor ||
                         isUnnamed(triple.getVendorName())));
  if (triple.getArch() == Triple::UnknownArch || !isKnownSystem ||
      (!triple.hasEnvironment() && !isUnnamed(triple.getEnvironmentName())))
    return refuse("unknown triple '" + text + "'");
  bool isPortable = any_of(portableTriples, [&](const char *portable) {
    return Triple(portable).getArch() == triple.getArch();
  });
  if (!isPortable && !isNative(triple))
    return refuse("cannot compile for the architecture of '" + text + "'");
  if ((!triple.isOSLinux() && !triple.isOSUnknown()) ||
      !triple.isOSBinFormatELF() || triple.isX32() ||
      triple.getEnvironment() == Triple::GNUILP32)
    return refuse("cannot compile for the system of '" + text + "'");
  if (!findTarget(triple))
    return createStringError("this LLVM was built without the architecture " +
                             triple.getArchName());
  return triple;
}

static std::unique_ptr<MCSubtargetInfo> getSubtargets(const Triple &triple) {
  return std::unique_ptr<MCSubtargetInfo>(
      findTarget(triple)->createMCSubtargetInfo(triple, "", ""));
}

std::vector<StringRef> graft::getCpus(const Triple &triple) {
  SmallVector<StringRef> cpus = {"native"};
  // LLVM aborts on a CPU that has no 64-bit mode.
  if (triple.isX86()) {
    X86::fillValidCPUArchList(cpus, /*Only64Bit=*/true);
  } else if (triple.isRISCV()) {
    RISCV::fillValidCPUArchList(cpus, /*IsRV64=*/true);
  } else {
    std::unique_ptr<MCSubtargetInfo> info = getSubtargets(triple);
    for (const auto &cpu : info->getAllProcessorDescriptions())
      cpus.emplace_back(cpu.Key);
  }
  return {cpus.begin(), cpus.end()};
}

static Error checkCpu(const Triple &triple, StringRef cpu) {
  std::vector<StringRef> cpus = getCpus(triple);
  if (cpu.empty() || is_contained(cpus, cpu))
    return Error::success();
  for (const char *text : portableTriples)
    if (Triple other(Triple::normalize(text));
        findTarget(other) && is_contained(getCpus(other), cpu))
      return createStringError("the CPU '" + cpu + "' does not run code for " +
                               triple.str() + "; its triple is " + text);
  StringRef nearest = findNearestName(cpu, cpus);
  return createStringError(
      "unknown CPU '" + cpu + "'" +
      (nearest.empty() ? "" : " (did you mean '" + nearest.str() + "'?)") +
      "; expected one of " + join(cpus, ", "));
}

static Error addFeatures(const Triple &triple, StringRef list,
                         SubtargetFeatures &features) {
  if (list.empty())
    return Error::success();
  std::unique_ptr<MCSubtargetInfo> info = getSubtargets(triple);
  SmallVector<StringRef> known;
  for (const SubtargetFeatureKV &feature : info->getAllProcessorFeatures())
    known.push_back(feature.Key);
  for (StringRef word : split(list, ',')) {
    word = word.trim();
    if (!word.starts_with("+") && !word.starts_with("-"))
      return createStringError("expected a '+' or a '-' before the feature '" +
                               word + "'");
    if (StringRef name = word.drop_front(); !is_contained(known, name)) {
      StringRef nearest = findNearestName(name, known);
      return createStringError(
          "unknown feature '" + name + "' of " + triple.getArchName() +
          (nearest.empty() ? "; llc -mtriple=" + triple.getArchName().str() +
                                 " -mattr=help lists them"
                           : "; did you mean '" + nearest.str() + "'?"));
    }
    features.AddFeature(word);
  }
  return Error::success();
}

/// What the architecture's calling convention takes for granted.
static StringRef getRequiredFeatures(const Triple &triple) {
  if (triple.isX86())
    return "+64bit,+sse2,-soft-float,-16bit-mode,-32bit-mode";
  if (triple.isRISCV())
    return "+64bit,+m,+a,+d,-32bit,-e,-zfinx";
  return triple.isAArch64() ? "+neon" : "";
}

/// LLVM would abort on what this refuses.
static Error checkConsistent(const MCSubtargetInfo &info) {
  const Triple &triple = info.getTargetTriple();
  for (StringRef word : split(getRequiredFeatures(triple), ','))
    if (!word.empty() && word.starts_with("+") !=
                             info.checkFeatures(("+" + word.substr(1)).str()))
      return createStringError("code for " + triple.getArchName() + " needs " +
                               word);
  if (!triple.isRISCV())
    return Error::success();
  std::vector<std::string> extensions;
  for (const SubtargetFeatureKV &feature : info.getEnabledProcessorFeatures())
    if (RISCVISAInfo::isSupportedExtensionFeature(feature.Key))
      extensions.push_back(std::string("+") + feature.Key);
  return RISCVISAInfo::parseFeatures(64, extensions).takeError();
}

Expected<std::unique_ptr<TargetMachine>>
graft::createMachine(const Triple &triple, StringRef cpu, StringRef features) {
  if (Error error = checkCpu(triple, cpu))
    return error;
  SubtargetFeatures all;
  if (cpu == "native" && isNative(triple)) {
    cpu = sys::getHostCPUName();
    for (const auto &[name, isPresent] : sys::getHostCPUFeatures())
      all.AddFeature(name, isPresent);
  } else if (cpu == "native" || cpu.empty()) {
    cpu = triple.isX86()     ? "x86-64"
          : triple.isRISCV() ? "generic-rv64"
                             : "generic";
  }
  TargetOptions options;
  // Only an op that asks for it is fused with its neighbour.
  options.AllowFPOpFusion = FPOpFusion::Standard;
  options.UseInitArray = true;
  if (triple.isRISCV()) {
    // RV64GC, as Linux distributions have it.
    for (StringRef name : {"m", "a", "f", "d", "c"})
      all.AddFeature(name);
    options.MCOptions.ABIName = "lp64d";
  }
  if (Error error = addFeatures(triple, features, all))
    return error;

  const Target *target = findTarget(triple);
  if (!features.empty()) {
    std::unique_ptr<MCSubtargetInfo> info(
        target->createMCSubtargetInfo(triple, cpu, all.getString()));
    if (Error error = checkConsistent(*info))
      return createStringError("cannot use the features '" + features +
                               "': " + toString(std::move(error)));
  }
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, cpu, all.getString(), options, Reloc::PIC_, std::nullopt,
      CodeGenOptLevel::Aggressive));
}

std::unique_ptr<TargetMachine> graft::createNativeMachine() {
  return cantFail(createMachine(Triple(sys::getProcessTriple())));
}
