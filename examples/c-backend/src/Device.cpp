// The device `cc`: how graft-run and graft-tune run the target's code.

#include "CBackend.h.inc"
#include "Source.h"
#include "graft/Backend/CCaller.h"
#include "graft/Backend/Programs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace graft;

using Words = std::vector<std::string>;

static Words splitWords(StringRef text) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return {words.begin(), words.end()};
}

/// The words of CC, or else `cc`, with the program's path in the first.
static FailureOr<Words> findCompiler() {
  Words words = splitWords(llvm::sys::Process::GetEnv("CC").value_or(""));
  if (words.empty())
    words = {"cc"};
  llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(words[0]);
  if (!path || !llvm::sys::fs::can_execute(*path))
    return reportError("the device 'cc' needs a C compiler, and cannot find '" +
                       words[0] +
                       "'; install one, such as Debian's gcc, or name yours in "
                       "the environment variable CC");
  words[0] = *path;
  return words;
}

/// The bytes of a shared library.
static FailureOr<std::string> build(const std::string &source,
                                    StringRef flags) {
  FailureOr<Words> command = findCompiler();
  if (failed(command))
    return failure();
  return runOnFiles(
      {{"payload.c", source}},
      [&](ArrayRef<std::string> inputs, const std::string &output) {
        llvm::append_values(*command, "-std=c99", "-shared", "-fPIC");
        llvm::append_range(*command, splitWords(flags));
        llvm::append_values(*command, inputs[0], "-o", output, "-lm");
        return *command;
      },
      [&] {
        return "failed with the cflags '" + flags.str() +
               "'; graft-opt --emit=c shows the source that it got";
      });
}

namespace {

struct CompilerDevice : Device {
  Loaded load(const Call &call) const override {
    FailureOr<cbackend::Source> source = cbackend::writeSource(call.module);
    if (failed(source))
      return failure();
    auto function = std::ranges::find(source->functions, call.function,
                                      &CFunction::getName);
    if (function == source->functions.end())
      return reportError("the config left no public function '" +
                         call.function + "'");
    FailureOr<std::string> library =
        build(source->text + writeCaller(*function),
              call.target.getParam("cflags").value_or(""));
    if (failed(library))
      return failure();
    return loadCaller(*library, *function, call.operands);
  }

  /// The times of one compiler say nothing of another's.
  FailureOr<std::string> getHardwareName() const override {
    FailureOr<Words> compiler = findCompiler();
    FailureOr<std::string> cpu = Device::getHardwareName();
    if (failed(compiler) || failed(cpu))
      return failure();
    return *cpu + ", " + llvm::join(*compiler, " ");
  }
};

} // namespace

std::unique_ptr<Device> cbackend::createDevice() {
  return std::make_unique<CompilerDevice>();
}
