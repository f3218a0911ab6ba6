// Reading the linked files, and linking those that hold machine code.

#include "LinkedFiles.h"

#include "graft/Backend/Object.h"
#include "graft/Backend/Programs.h"
#include "graft/Inputs.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace graft;

static Error checkArchitecture(Triple::ArchType found, const Triple &triple) {
  if (found == triple.getArch())
    return Error::success();
  return createStringError(
      "it is for " + Triple::getArchTypeName(found) + ", but the code is for " +
      triple.str() + "; compile it for that machine, or change the triple");
}

static Error checkBitcode(MemoryBufferRef file, const Triple &triple) {
  Expected<std::string> named = getBitcodeTargetTriple(file);
  if (!named)
    return named.takeError();
  return named->empty() ? Error::success()
                        : checkArchitecture(Triple(*named).getArch(), triple);
}

Error LinkedFiles::addSymbols(MemoryBufferRef buffer, const Triple &triple) {
  LLVMContext context;
  auto file = object::SymbolicFile::createSymbolicFile(
      buffer, file_magic::unknown, &context);
  if (!file)
    return file.takeError();
  auto *elf = dyn_cast<object::ELFObjectFileBase>(file->get());
  if (!elf && !(*file)->isIR())
    return createStringError("expected the format ELF, as Linux has it");
  if (Error error = elf ? checkArchitecture(elf->getArch(), triple)
                        : checkBitcode(buffer, triple))
    return error;

  std::vector<object::BasicSymbolRef> symbols;
  if (elf && elf->getEType() == ELF::ET_DYN)
    append_range(symbols, elf->getDynamicSymbolIterators());
  else
    append_range(symbols, (*file)->symbols());
  for (object::BasicSymbolRef symbol : symbols) {
    Expected<uint32_t> flags = symbol.getFlags();
    if (!flags)
      return flags.takeError();
    if (!(*flags & object::BasicSymbolRef::SF_Global))
      continue;
    std::string name;
    raw_string_ostream os(name);
    if (Error error = symbol.printName(os))
      return error;
    (*flags & object::BasicSymbolRef::SF_Undefined ? undefined : defined)
        .insert(name);
  }
  return Error::success();
}

static Error forEachMember(MemoryBufferRef file,
                           function_ref<Error(MemoryBufferRef)> visit) {
  auto archive = object::Archive::create(file);
  if (!archive)
    return archive.takeError();
  auto read = [&](const object::Archive::Child &child) -> Error {
    // A thin archive only names its members.
    if ((*archive)->isThin())
      if (std::optional<std::string> path =
              expectedToOptional(child.getFullName()))
        recordInput(*path);
    Expected<MemoryBufferRef> member = child.getMemoryBufferRef();
    if (!member)
      return member.takeError();
    // Linkers pass over what is not code.
    return identify_magic(member->getBuffer()) == file_magic::unknown
               ? Error::success()
               : visit(*member);
  };
  Error broken = Error::success();
  for (const object::Archive::Child &child : (*archive)->children(broken))
    if (Error error = read(child))
      return joinErrors(std::move(broken), std::move(error));
  return broken;
}

Error LinkedFiles::add(const std::string &path, const Triple &triple) {
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return errorCodeToError(file.getError());
  MemoryBufferRef bytes = **file;
  switch (identify_magic(bytes.getBuffer())) {
  case file_magic::bitcode:
    bitcode.push_back(std::move(*file));
    return checkBitcode(bytes, triple);
  case file_magic::elf_relocatable:
    objects.push_back(path);
    return addSymbols(bytes, triple);
  case file_magic::archive:
    objects.push_back(path);
    return forEachMember(bytes, [&](MemoryBufferRef member) {
      return addSymbols(member, triple);
    });
  case file_magic::elf_shared_object:
    // The linker and the loader search the folders in order, by name.
    for (const std::string &earlier : libraries) {
      SmallString<128> rival = sys::path::parent_path(earlier);
      sys::path::append(rival, sys::path::filename(path));
      if (sys::fs::exists(rival) && !sys::fs::equivalent(rival, path))
        return createStringError(
            "'" + rival + "', which lies beside '" + earlier +
            "', would be loaded in its place; rename one of them");
    }
    libraries.push_back(path);
    return addSymbols(bytes, triple);
  default:
    return createStringError(
        "expected an ELF object, an archive, a shared library or LLVM "
        "bitcode; compile a source first, and name the library that a linker "
        "script stands for");
  }
}

FailureOr<LinkedFiles> LinkedFiles::read(const TargetOptions &options,
                                         const Triple &triple) {
  LinkedFiles files;
  files.options = &options;
  for (const std::string &path : options.getLinkedFiles())
    if (Error error = files.add(path, triple))
      return options.reportErrorAt(
          path, "cannot link '" + path + "': " + toString(std::move(error)));
  return files;
}

static Expected<std::string> keepGlobal(StringRef object,
                                        ArrayRef<std::string> names) {
  objcopy::ConfigManager config;
  for (StringRef name : names)
    cantFail(config.Common.SymbolsToKeepGlobal.addMatcher(
        objcopy::NameOrPattern::create(name, objcopy::MatchStyle::Literal,
                                       [](Error error) { return error; })));
  auto binary = object::createBinary(MemoryBufferRef(object, "code.o"));
  if (!binary)
    return binary.takeError();
  std::string result;
  raw_string_ostream os(result);
  if (Error error = objcopy::executeObjcopyOnBinary(config, **binary, os))
    return error;
  return result;
}

FailureOr<std::string>
LinkedFiles::addObjects(std::string object,
                        ArrayRef<std::string> exported) const {
  if (objects.empty())
    return object;
  FailureOr<std::string> linker = findLinker();
  if (failed(linker))
    return failure();
  FailureOr<std::string> whole = runOnFiles(
      {{"code.o", std::move(object)}},
      [&](ArrayRef<std::string> inputs, const std::string &output) {
        // A later link would drop a group that it has seen, whose symbols are
        // local by then.
        std::vector<std::string> words = {
            *linker,   "-r",           "--force-group-allocation", "-o", output,
            inputs[0], "--start-group"};
        append_range(words, objects);
        words.emplace_back("--end-group");
        return words;
      },
      [] { return "could not link the code with the files of `link`"; });
  if (failed(whole))
    return failure();
  Expected<std::string> result = keepGlobal(*whole, exported);
  if (!result)
    return reportError("cannot hide the symbols of the linked files: " +
                       toString(result.takeError()));
  return std::move(*result);
}

std::vector<std::string> LinkedFiles::getLinkerArguments() const {
  std::vector<std::string> words;
  if (libraries.empty())
    return words;
  // One of them may be needed only by another.
  words = {"--push-state", "--no-as-needed", "-rpath=$ORIGIN"};
  for (const std::string &path : libraries) {
    // Given by its path, one without a soname could never be moved.
    std::string folder = sys::path::parent_path(path).str();
    append_range(words, ArrayRef{"-L" + folder, "-rpath=" + folder,
                                 "-l:" + sys::path::filename(path).str()});
  }
  words.emplace_back("--pop-state");
  return words;
}
