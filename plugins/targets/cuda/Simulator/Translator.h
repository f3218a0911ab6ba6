// Turns PTX into LLVM IR for this CPU, which calls the simulator for all that
// is not arithmetic. A value is an integer that holds a register's bits.

#ifndef GRAFT_CUDA_SIMULATOR_TRANSLATOR_H
#define GRAFT_CUDA_SIMULATOR_TRANSLATOR_H

#include "Simulator/Machine.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

namespace llvm {
class AllocaInst;
class BasicBlock;
class Function;
class IRBuilderBase;
class Module;
class Value;
} // namespace llvm

namespace graft::sim {

/// What the kernels of one module have in common.
struct Environment {
  /// The 90 of sm_90a.
  int getCapability() const;

  ptx::Module ptx;
  const GlobalMemory *memory = nullptr;
  /// The addresses of its variables in global memory.
  llvm::DenseMap<const ptx::Variable *, uint64_t> globals;
  std::deque<Site> sites;
};

/// The symbol of a kernel's entry, which no function of the C library has.
inline std::string getEntryName(const ptx::Function &kernel) {
  return ("graft.entry." + kernel.name).str();
}

/// Adds the function for Kernel::entry to `module`,
/// and fills in what else follows from the kernel's source. Checks that are not
/// inlined compile faster, and run slower.
llvm::Error translateKernel(Environment &environment, Kernel &kernel,
                            llvm::Module &module, bool inlinesChecks);

using Values = llvm::SmallVector<llvm::Value *>;

/// An instruction is refused if it lacks something that is asked for, or has
/// something that is not. So its translation need not check for errors.
class Translator {
public:
  Translator(Environment &environment, Kernel &kernel, llvm::Module &module,
             llvm::IRBuilderBase &builder, bool inlinesChecks)
      : environment(environment), kernel(kernel), builder(builder),
        module(module), inlinesChecks(inlinesChecks) {}

  llvm::Error translateKernel();

  // The instruction's modifiers and operands.

  void refuse() { isRefused = true; }
  bool take(llvm::StringRef modifier);
  /// Empty if it has none of them.
  llvm::StringRef takeOneOf(llvm::ArrayRef<llvm::StringRef> choices);
  /// Gives the rest of a modifier that starts with `prefix` and a digit.
  llvm::StringRef takeNumbered(llvm::StringRef prefix);
  ptx::Space takeSpace();
  /// Takes scopes, orders and hints for caches, which change nothing here.
  /// Says whether the access is more than a weak one.
  bool takeConsistency();
  ptx::Type getType(unsigned position = 0);
  const ptx::Operand &getOperand(unsigned position);
  size_t getNumOperands() const { return instruction->operands.size(); }
  /// Those of a list or an address, or else the operand alone.
  llvm::ArrayRef<ptx::Operand> getParts(unsigned position);
  int64_t getImmediate(unsigned position);
  bool isPredicate(const ptx::Operand &operand);
  bool isUsed(const ptx::Operand &operand) const {
    return body.source->usedNames.contains(operand.name);
  }
  /// Counts the remaining operands as read.
  void skipOperands() { operandsUsed = getNumOperands(); }

  // Registers and memory.

  llvm::Value *getConstant(uint64_t value, unsigned bits = 64);
  llvm::Value *read(const ptx::Operand &operand, ptx::Type type);
  llvm::Value *read(unsigned position, ptx::Type type) {
    return read(getOperand(position), type);
  }
  /// Appends the `count` parts of an operand.
  void readParts(unsigned position, size_t count, ptx::Type type,
                 Values &values);
  void write(const ptx::Operand &operand, llvm::Value *value,
             bool isSigned = false);
  void write(llvm::Value *value) { write(getOperand(0), value); }
  llvm::Value *readAddress(unsigned position, ptx::Space space);
  /// Gives a pointer to the bytes of a load or a store, which it checks.
  llvm::Value *emitAccess(unsigned position, ptx::Space space, uint64_t length,
                          uint64_t alignment, bool isWrite);
  /// The bytes of a parameter.
  llvm::Value *findParameter(const ptx::Operand &operand);
  /// The flag of `add.cc` and the like.
  llvm::Value *getCarry();

  /// A pointer to what the simulator knows of a register that `wgmma` may
  /// accumulate in, or null for any other. See Instructions/Wgmma.cpp.
  llvm::Value *findShadow(const ptx::Operand &operand);
  /// While this is set, reads and writes leave the shadows alone.
  bool ignoresShadows = false;

  // Calls.

  /// Runs `handler`, which finds `operands` in its thread's frame.
  void call(Handler handler, llvm::ArrayRef<llvm::Value *> operands = {});
  /// The same, for one that may wait for other threads.
  void callWaiting(Handler handler,
                   llvm::ArrayRef<llvm::Value *> operands = {}) {
    kernel.canWait = true;
    call(std::move(handler), operands);
  }
  /// What the last handler left at this position of the frame.
  llvm::Value *getResult(unsigned position = 0, unsigned bits = 64);
  /// Writes the results, in order, to the parts of the first operand.
  void writeResults();

  Environment &environment;
  Kernel &kernel;
  llvm::IRBuilderBase &builder;
  /// The opcode's first word, and what messages call the instruction.
  llvm::StringRef name, title;

private:
  llvm::Function *declare(const ptx::Function &source);
  llvm::Error translateFunction(const ptx::Function &source);
  void translateInstruction();
  bool translateControl();
  void emitCall();
  void emitReturn();
  llvm::BasicBlock *findLabel(const ptx::Operand &operand);

  /// Also gives the scope that declares it.
  std::pair<const ptx::Variable *, unsigned> findVariable(llvm::StringRef name);
  llvm::AllocaInst *findRegister(llvm::StringRef name, bool isShadow = false);
  llvm::Value *getAddress(const ptx::Variable &variable);
  llvm::AllocaInst *allocate(unsigned bits, uint64_t count = 1);
  llvm::Value *getPointer(const void *object);
  llvm::Value *getSlot(unsigned position);
  Site &addSite();

  llvm::Module &module;
  bool inlinesChecks;
  llvm::MapVector<const ptx::Function *, llvm::Function *> functions;
  uint64_t dynamicAlignment = 16;

  /// Of the function that is being translated.
  struct Body {
    const ptx::Function *source = nullptr;
    llvm::Function *function = nullptr;
    /// By the position of their first instruction.
    llvm::DenseMap<unsigned, llvm::BasicBlock *> blocks;
    /// By scope and name, and for each the register and its shadow.
    llvm::DenseMap<std::pair<unsigned, llvm::StringRef>,
                   std::array<llvm::AllocaInst *, 2>>
        registers;
    std::vector<llvm::AllocaInst *> promotable;
    /// Pointers for parameters, and addresses for local variables.
    llvm::DenseMap<const ptx::Variable *, llvm::Value *> storage;
    llvm::StringSet<> accumulators;
    llvm::AllocaInst *frame = nullptr;
    unsigned frameSize = 1;
    llvm::Value *carry = nullptr, *outerLocals = nullptr;
  } body;

  const ptx::Instruction *instruction = nullptr;
  llvm::SmallVector<llvm::StringRef> modifiers;
  llvm::SmallVector<ptx::Type, 4> types;
  size_t typesUsed = 0, operandsUsed = 0;
  bool isRefused = false;
};

/// Each translates the current instruction, and gives false if it is of another
/// family. They are in Instructions/.
bool translateAccess(Translator &t);
bool translateBarrier(Translator &t);
bool translateBits(Translator &t);
bool translateBulkCopy(Translator &t);
bool translateConversion(Translator &t);
bool translateCopy(Translator &t);
bool translateFloat(Translator &t);
bool translateInteger(Translator &t);
bool translateMatrix(Translator &t);
bool translateMBarrier(Translator &t);
bool translateWarp(Translator &t);
bool translateWgmma(Translator &t);

/// These give null for a name that they do not know. A register's handler has
/// one result, and a function's takes and gives what the function does.
Handler findSpecialRegister(llvm::StringRef name);
Handler findDriverFunction(llvm::StringRef name);

/// The registers that `wgmma` accumulates in, and those that copy them.
llvm::StringSet<> findAccumulators(const ptx::Function &function);
/// What an ordinary instruction does to the shadow of such a register.
void readAccumulator(Thread &thread);
void writeAccumulator(Thread &thread);

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_TRANSLATOR_H
