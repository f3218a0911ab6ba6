// Runs code for any machine as a program under qemu-user. The operands are in a
// file that both processes map; Runtime/Guest.c is the other side.

#include "CompiledCall.h"
#include "Cpu.h.inc"
#include "graft/Backend/Object.h"
#include "graft/Backend/Programs.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

using namespace llvm;
using namespace graft;

static FailureOr<std::string> findQemu(const Triple &triple) {
  std::string name = "qemu-" + Triple::getArchTypeName(triple.getArch()).str();
  if (triple.isX86())
    name = "qemu-x86_64";
  for (const std::string &spelling : {name, name + "-static"})
    if (ErrorOr<std::string> path = sys::findProgramByName(spelling))
      return *path;
  return reportError("the device 'qemu' needs " + name +
                     ", which is not on PATH; install Debian's qemu-user");
}

/// qemu's default CPU has all that it can emulate, except for RISC-V.
static std::string getQemuCpu(const TargetMachine &machine) {
  if (std::vector<std::string> named = readFolders({"QEMU_CPU"});
      !named.empty())
    return named.front();
  if (!machine.getTargetTriple().isRISCV())
    return "max";
  auto has = [&](const Twine &feature) {
    return machine.getMCSubtargetInfo()->checkFeatures(("+" + feature).str());
  };
  std::string cpu = "rv64";
  if (has("zve32x")) {
    int bits = 128;
    while (bits < 1024 && has("zvl" + Twine(2 * bits) + "b"))
      bits *= 2;
    cpu += ",v=true,vext_spec=v1.0,vlen=" + std::to_string(bits);
  }
  return has("zfhmin") ? cpu + ",Zfh=true" : cpu;
}

static StringRef getLoaderName(const Triple &triple) {
  if (triple.isX86())
    return "ld-linux-x86-64.so.2";
  return triple.isRISCV() ? "ld-linux-riscv64-lp64d.so.1"
                          : "ld-linux-aarch64.so.1";
}

/// The program names its loader and its libraries by their paths here.
static FailureOr<std::string> linkProgram(const CompiledCall &call,
                                          const CpuTarget &target) {
  FailureOr<std::string> linker = findLinker();
  if (failed(linker))
    return failure();
  std::vector<std::string> words = {*linker, "-pie", "--eh-frame-hdr",
                                    "-znoexecstack", "--disable-new-dtags"};
  append_range(words, target.linked.getLinkerArguments());
  SmallVector<StringRef> names = {"libc.so.6", "libm.so.6",        "Scrt1.o",
                                  "crti.o",    "libc_nonshared.a", "crtn.o"};
  if (call.usesThreads)
    names.push_back(threadLibrary);
  names.push_back(getLoaderName(target.getTriple()));
  std::string last;
  for (StringRef name : names) {
    FailureOr<std::string> path = findSystemLibrary(name, target.getTriple());
    if (failed(path))
      return failure();
    last = *path;
    append_range(
        words, ArrayRef{last, "-rpath=" + sys::path::parent_path(last).str()});
  }
  words.push_back("--dynamic-linker=" + last);
  std::string object;
  raw_string_ostream os(object);
  call.weights.writeObject(call.object, os);
  return runOnFiles(
      {{"code.o", std::move(object)}},
      [&](ArrayRef<std::string> inputs, const std::string &output) {
        words.insert(words.begin() + 1, {"-o", output, inputs[0]});
        return words;
      },
      [&] {
        return "could not link a program for " + target.getTriple().str();
      });
}

namespace {

class QemuExecution : public Execution {
public:
  QemuExecution(CompiledCall call, ArrayRef<Array> operands)
      : call(std::move(call)), operands(operands) {}

  LogicalResult start(std::vector<std::string> command);

  FailureOr<double> run() override {
    auto start = std::chrono::steady_clock::now();
    // If the guest has ended, `receive` says how.
    std::ignore = send(socket, "", 1, MSG_NOSIGNAL);
    FailureOr<uint64_t> code = receive();
    std::chrono::duration<double> time =
        std::chrono::steady_clock::now() - start;
    if (failed(code) || failed(call.check(*code)))
      return failure();
    return time.count();
  }

  LogicalResult fetch() override {
    for (auto [operand, offset] : zip(operands, offsets))
      copy(ArrayRef(memory + offset, operand.getBytes().size()),
           operand.getBytes().begin());
    return success();
  }

private:
  FailureOr<uint64_t> receive();

  CompiledCall call;
  std::vector<Array> operands;
  /// The shared file, and where each operand is in it.
  char *memory = nullptr;
  std::vector<size_t> offsets;
  int socket = -1;
  sys::ProcessInfo guest;
};

struct QemuDevice : Device, TakesKernels {
  Loaded load(const Call &call) const override;
};

} // namespace

FailureOr<uint64_t> QemuExecution::receive() {
  uint64_t word = 0;
  if (sys::RetryAfterSignal(-1, recv, socket, &word, sizeof word,
                            MSG_WAITALL) == sizeof word)
    return word;
  std::string signal;
  int status = sys::Wait(guest, std::nullopt, &signal).ReturnCode;
  if (status >= 0)
    return reportError("the code ended under qemu, with status " +
                       Twine(status));
  return reportError(
      "the code crashed under qemu: " + signal +
      (StringRef(signal).starts_with(strsignal(SIGILL))
           ? "; compile for a CPU that this qemu can emulate, or choose one "
             "with QEMU_CPU"
           : ""));
}

LogicalResult QemuExecution::start(std::vector<std::string> command) {
  constexpr size_t alignment = 64;
  size_t size = call.words.size() * sizeof(uint64_t);
  for (const Array &operand : operands) {
    offsets.push_back(alignTo(size, alignment));
    size = offsets.back() + operand.getBytes().size();
  }
  size += alignment;
  FailureOr<MemoryFile> file = MemoryFile::create("");
  if (failed(file))
    return failure();
  void *mapped = ftruncate(file->descriptor, static_cast<off_t>(size)) != 0
                     ? MAP_FAILED
                     : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                            file->descriptor, 0);
  std::array<int, 2> ends = {};
  if (mapped == MAP_FAILED ||
      socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    return reportError("cannot share the operands with qemu: " +
                       sys::StrError());
  memory = static_cast<char *>(mapped);
  socket = ends[0];
  fcntl(socket, F_SETFD, FD_CLOEXEC);

  append_range(command, ArrayRef{std::to_string(ends[1]),
                                 std::to_string(file->descriptor),
                                 std::to_string(size)});
  // Under any other limit, qemu leaves a file for a guest that crashes.
  rlimit noCore = {};
  setrlimit(RLIMIT_CORE, &noCore);
  std::string problem;
  guest = sys::ExecuteNoWait(command[0], to_vector_of<StringRef>(command),
                             std::nullopt, {}, 0, &problem);
  close(ends[1]);
  if (guest.Pid == sys::ProcessInfo::InvalidPid)
    return reportError("cannot run '" + command[0] + "': " + problem);
  FailureOr<uint64_t> base = receive();
  if (failed(base))
    return failure();
  copy(call.getWords([&](size_t operand) { return *base + offsets[operand]; }),
       static_cast<uint64_t *>(mapped));
  for (auto [operand, offset] : zip(operands, offsets))
    copy(operand.getBytes(), memory + offset);
  return success();
}

Loaded QemuDevice::load(const Call &call) const {
  FailureOr<CpuTarget> target = CpuTarget::create(call.target, call.module);
  if (failed(target))
    return failure();
  FailureOr<std::string> qemu = findQemu(target->getTriple());
  if (failed(qemu))
    return failure();
  FailureOr<CompiledCall> compiled =
      CompiledCall::compile(call, *target, CompiledCall::Form::Guest);
  if (failed(compiled))
    return failure();
  FailureOr<std::string> program = linkProgram(*compiled, *target);
  if (failed(program))
    return failure();
  FailureOr<MemoryFile> file = MemoryFile::create(*program);
  if (failed(file))
    return failure();
  auto execution =
      std::make_unique<QemuExecution>(std::move(*compiled), call.operands);
  if (failed(execution->start(
          {*qemu, "-cpu", getQemuCpu(*target->machine), file->getPath()})))
    return failure();
  return {std::move(execution)};
}

std::unique_ptr<Device> graft::createQemuDevice() {
  return std::make_unique<QemuDevice>();
}
