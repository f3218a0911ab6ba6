// Interprets inline PTX of the kind that libdevice has: a straight line of
// arithmetic on registers.

#include "Simulator/Intrinsics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/InlineAsm.h"

#include <cmath>

using namespace llvm;
using namespace graft;
using namespace graft::sim;

/// Where an instruction finds and leaves the carry flag, in its frame.
constexpr unsigned carrySlot = 7;

/// add, sub, mul and mad on u32. A name that ends in "c" takes the carry, and
/// ".cc" sets it.
static Handler findCarrying(StringRef name) {
  if (!name.consume_back(".u32"))
    return nullptr;
  bool setsCarry = name.consume_back(".cc");
  bool isHigh = name.consume_back(".hi");
  bool isProduct = isHigh || name.consume_back(".lo");
  bool takesCarry = name.consume_back("c");
  if (isProduct ? name != "mul" && name != "mad"
                : name != "add" && name != "sub")
    return nullptr;
  return [=, subtracts = name == "sub", isMul = name == "mul"](Thread &thread) {
    uint64_t a = uint32_t(thread.in(0)), b = uint32_t(thread.in(1));
    if (isProduct) {
      a = isHigh ? Hi_32(a * b) : Lo_32(a * b);
      b = isMul ? 0 : uint32_t(thread.in(2));
    }
    b += takesCarry ? thread.in(carrySlot) : 0;
    uint64_t result = subtracts ? a - b : a + b;
    thread.out() = Lo_32(result);
    if (setsCarry)
      thread.out(carrySlot) = Hi_32(result) != 0;
  };
}

static Handler findInstruction(StringRef name, unsigned targets,
                               unsigned sources) {
  if (name == "mov.b64" && targets == 2)
    return
        [](Thread &t) { t.out(0) = Lo_32(t.in(0)), t.out(1) = Hi_32(t.in(0)); };
  if (name == "mov.b64" && sources == 2)
    return [](Thread &t) { t.out() = Make_64(t.in(1), t.in(0)); };
  if (name.starts_with("selp."))
    return [](Thread &t) { t.out() = t.in(t.in(2) ? 0 : 1); };
  if (name == "setp.equ.f64")
    return [](Thread &t) {
      t.out() = !std::islessgreater(bit_cast<double>(t.in(0)),
                                    bit_cast<double>(t.in(1)));
    };
  if (name == "bfind.shiftamt.u32")
    return [](Thread &t) {
      t.out() = Lo_32(t.in(0)) ? countl_zero(Lo_32(t.in(0))) : ~0U;
    };
  if (Handler handler = findCarrying(name))
    return handler;
  return findMathIntrinsic(name).handler;
}

namespace {

/// Registers are numbered: the results, the operands, and then the rest.
class Interpreter {
public:
  /// Fails if the text has an instruction or an operand that is not known.
  LogicalResult parse(const InlineAsm &assembly) {
    for (const InlineAsm::ConstraintInfo &part : assembly.ParseConstraints()) {
      if (part.hasMatchingInput() || part.isIndirect)
        return failure();
      results += part.Type == InlineAsm::isOutput;
      operands += part.Type == InlineAsm::isInput;
    }
    if (results > Frame().out.size() || operands > Frame().in.size())
      return failure();
    for (unsigned i = 0; i < results + operands; ++i)
      define("$" + utostr(i));
    for (StringRef statement : split(assembly.getAsmString(), ';'))
      if (failed(parseStatement(statement)))
        return failure();
    return success();
  }

  void operator()(Thread &thread) const {
    SmallVector<uint64_t, 32> values(initial.begin(), initial.end());
    std::copy_n(thread.frame->in.begin(), operands, values.begin() + results);
    Frame frame = {}, *outer = std::exchange(thread.frame, &frame);
    for (const Instruction &instruction : instructions) {
      for (auto [i, source] : enumerate(instruction.sources))
        frame.in[i] = values[source];
      frame.in[carrySlot] = frame.out[carrySlot];
      instruction.handler(thread);
      for (auto [i, target] : enumerate(instruction.targets))
        values[target] = frame.out[i];
    }
    thread.frame = outer;
    std::copy_n(values.begin(), results, outer->out.begin());
  }

private:
  struct Instruction {
    Handler handler;
    SmallVector<unsigned> targets, sources;
  };

  void define(StringRef name, uint64_t value = 0) {
    registers[name] = initial.size();
    initial.push_back(value);
  }

  LogicalResult parseStatement(StringRef statement) {
    SmallVector<StringRef> words;
    statement = statement.ltrim("{} \t\n");
    SplitString(statement, words, "{}, \t\n");
    if (words.empty())
      return success();
    if (words.size() > 1 && words[0] == ".reg") {
      for (StringRef name : drop_begin(words, 2))
        define(name);
      return success();
    }
    Instruction &instruction = instructions.emplace_back();
    unsigned targets = statement.split(',').first.contains('{') ? 2 : 1;
    for (auto [i, word] : enumerate(drop_begin(words))) {
      if (int64_t number = 0; !word.getAsInteger(0, number))
        define(word, number);
      if (!registers.contains(word) || i >= carrySlot)
        return failure();
      (i < targets ? instruction.targets : instruction.sources)
          .push_back(registers[word]);
    }
    instruction.handler =
        findInstruction(words[0], targets, instruction.sources.size());
    return success(instruction.handler != nullptr);
  }

  unsigned results = 0, operands = 0;
  StringMap<unsigned> registers;
  SmallVector<uint64_t> initial;
  std::vector<Instruction> instructions;
};

} // namespace

Builtin sim::findAssembly(const InlineAsm &assembly) {
  Interpreter interpreter;
  if (failed(interpreter.parse(assembly)))
    return {};
  return {std::move(interpreter)};
}
