#include "Plugins/PluginFile.h"

#include "Plugins/SharedLibrary.h"
#include "graft/Files.h"
#include "graft/Version.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace graft;
using Elf = object::ELF64LEFile;

#if defined(__x86_64__)
constexpr uint16_t hostMachine = ELF::EM_X86_64;
#elif defined(__aarch64__)
constexpr uint16_t hostMachine = ELF::EM_AARCH64;
#else
#error "Name this machine's ELF code here."
#endif

namespace {

/// What matters of a shared object's sections. The text points into the file.
struct Contents {
  std::optional<StringRef> manifest;
  std::vector<StringRef> needed;
  /// Each runs on to the end of the table of strings, most of which then need
  /// not be read.
  std::vector<StringRef> exported;

  bool exports(StringRef name) const {
    return any_of(exported, [&](StringRef symbol) {
      return symbol.consume_front(name) && symbol.starts_with('\0');
    });
  }
};

} // namespace

static Expected<std::unique_ptr<MemoryBuffer>> readFile(StringRef path) {
  if (isStream(path))
    return createStringError(
        "expected a shared library, found a pipe or a device");
  auto buffer = MemoryBuffer::getFile(path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  if (!buffer)
    return createStringError("expected a shared library, but cannot read it: " +
                             buffer.getError().message());
  return std::move(*buffer);
}

/// The loader maps segments without a look at the file's size.
static Error checkSegments(const Elf &elf) {
  auto segments = elf.program_headers();
  if (!segments)
    return segments.takeError();
  for (const Elf::Elf_Phdr &segment : *segments)
    if (Error error = elf.getSegmentContents(segment).takeError())
      return error;
  return Error::success();
}

static Error readDynamic(const Elf &elf, const Elf::Elf_Shdr &section,
                         Contents &contents) {
  Expected<StringRef> strings = elf.getLinkAsStrtab(section);
  if (!strings)
    return strings.takeError();
  if (section.sh_type == ELF::SHT_DYNSYM) {
    auto symbols = elf.symbols(&section);
    if (!symbols)
      return symbols.takeError();
    for (const Elf::Elf_Sym &symbol : *symbols)
      if (symbol.isDefined())
        contents.exported.push_back(strings->substr(symbol.st_name));
    return Error::success();
  }
  auto entries = elf.getSectionContentsAsArray<Elf::Elf_Dyn>(section);
  if (!entries)
    return entries.takeError();
  for (const Elf::Elf_Dyn &entry : *entries)
    if (entry.getTag() == ELF::DT_NEEDED)
      contents.needed.push_back(
          strings->substr(entry.getVal()).split('\0').first);
  return Error::success();
}

static Error readContents(StringRef bytes, Contents &contents) {
  Expected<Elf> elf = Elf::create(bytes);
  if (!elf)
    return elf.takeError();
  if (Error error = checkSegments(*elf))
    return error;
  auto sections = elf->sections();
  if (!sections)
    return sections.takeError();

  for (const Elf::Elf_Shdr &section : *sections) {
    if (section.sh_type == ELF::SHT_DYNSYM ||
        section.sh_type == ELF::SHT_DYNAMIC)
      if (Error error = readDynamic(*elf, section, contents))
        return error;
    Expected<StringRef> name = elf->getSectionName(section);
    if (!name)
      return name.takeError();
    if (*name != manifestSection)
      continue;
    Expected<ArrayRef<uint8_t>> text = elf->getSectionContents(section);
    if (!text)
      return text.takeError();
    contents.manifest = toStringRef(*text).split('\0').first;
  }
  return Error::success();
}

static Error checkHeader(StringRef bytes) {
  if (identify_magic(bytes) != file_magic::elf_shared_object)
    return createStringError("expected an ELF shared library, found " +
                             Twine(bytes.size()) + " bytes of something else");
  if (bytes.size() < sizeof(Elf::Elf_Ehdr))
    return Error::success(); // Reported as a truncated file.
  const auto *header = reinterpret_cast<const Elf::Elf_Ehdr *>(bytes.data());
  if (header->getFileClass() != ELF::ELFCLASS64 ||
      header->e_machine != hostMachine)
    return createStringError("expected a library for " +
                             ELF::convertEMachineToArchName(hostMachine) +
                             ", found one for " +
                             ELF::convertEMachineToArchName(header->e_machine));
  return Error::success();
}

/// MLIR names a trait by a string that g++ spells differently from the clang
/// that built libMLIR. A plugin that holds g++'s spelling must therefore share
/// libMLIR's cached IDs, or every `hasTrait` in it is false.
static bool hidesTraitIds(StringRef bytes, const Contents &contents) {
  return none_of(contents.exported,
                 [](StringRef symbol) {
                   return symbol.starts_with(
                       "_ZZN4mlir6detail14TypeIDResolver");
                 }) &&
         bytes.contains(">()::Empty>]");
}

Expected<PluginFile> PluginFile::inspect(StringRef path) {
  Expected<std::unique_ptr<MemoryBuffer>> buffer = readFile(path);
  if (!buffer)
    return buffer.takeError();
  StringRef bytes = (*buffer)->getBuffer();
  if (Error error = checkHeader(bytes))
    return error;
  Contents contents;
  if (Error error = readContents(bytes, contents))
    return createStringError(
        "expected a whole shared library, found a truncated or damaged one: " +
        toString(std::move(error)));

  PluginFile file;
  if (contents.manifest) {
    if (Error error =
            Manifest::parse(*contents.manifest).moveInto(file.manifest))
      return error;
    if (Error error = file.manifest->checkCompatible())
      return error;
  }
  for (StringRef library : contents.needed)
    if (isForeignMLIRLibrary(library))
      return createStringError(
          "expected a plugin built for MLIR " + Twine(LLVM_VERSION_MAJOR) +
          ", found one that needs " + library + "; rebuild it");

  file.hasDialectEntry = contents.exports(dialectEntryName);
  file.hasPassEntry = contents.exports(passEntryName);
  if (!file.hasDialectEntry && !file.hasPassEntry)
    return createStringError("expected the entry point " +
                             Twine(dialectEntryName) + " or " + passEntryName +
                             ", found neither");
  if (hidesTraitIds(bytes, contents))
    return createStringError(
        "expected MLIR's trait IDs to be visible, found them hidden by g++, so "
        "that traits would go unrecognized; rebuild it without "
        "-fvisibility=hidden");
  file.mapping = std::move(*buffer);
  return file;
}
