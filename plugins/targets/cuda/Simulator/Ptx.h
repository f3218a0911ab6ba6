// The syntax of PTX. What an instruction means is up to the translator.

#ifndef GRAFT_CUDA_SIMULATOR_PTX_H
#define GRAFT_CUDA_SIMULATOR_PTX_H

#include "Simulator/Fault.h"

#include "llvm/ADT/StringSet.h"

#include <deque>
#include <map>

namespace graft::sim::ptx {

struct Type {
  enum Kind { Bits, Unsigned, Signed, Predicate, Float, BFloat, TensorFloat };

  /// Takes a name without its dot, such as "f16x2".
  static std::optional<Type> parse(llvm::StringRef name);

  bool isFloat() const { return kind >= Float; }
  bool isSigned() const { return kind == Signed; }
  unsigned getWidth() const { return bits * lanes; }
  bool operator==(const Type &) const = default;

  Kind kind = Bits;
  /// Of one lane.
  unsigned bits = 32;
  unsigned lanes = 1;
};

inline constexpr Type pred{Type::Predicate, 1}, b16{Type::Bits, 16},
    b32{Type::Bits, 32}, b64{Type::Bits, 64}, f16{Type::Float, 16},
    bf16{Type::BFloat, 16}, tf32{Type::TensorFloat, 32}, f32{Type::Float, 32},
    f64{Type::Float, 64};

/// Constants count as global memory that is read-only.
enum class Space {
  Generic,
  Register,
  Parameter,
  Local,
  Shared,
  Cluster,
  Global
};

struct Variable {
  llvm::StringRef name;
  Space space = Space::Register;
  Type type;
  uint64_t size = 0, alignment = 1;
  bool isExtern = false, isConstant = false;
  /// The bytes of its initializer. The rest are zeros.
  std::string contents;
};

struct Operand {
  /// A list is `{a, b}`, `(a, b)` or `a|b`, and an address `[a, b]`.
  enum Kind { Name, Integer, Single, Double, List, Address };

  Kind kind = Integer;
  llvm::StringRef name;
  /// The bits of a number, or what is added to a name.
  uint64_t number = 0;
  bool isNegated = false;
  std::vector<Operand> parts;
};

struct Instruction {
  /// With its modifiers, as in "ld.global.b32".
  llvm::StringRef opcode;
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  unsigned scope = 0;
  /// In the PTX.
  unsigned line = 0;
  /// The numbers of the last `.loc`, or zeros.
  std::array<unsigned, 3> source = {};
};

/// What a pair of braces declares. `%r<9>` is the variable `%r`.
struct Scope {
  unsigned parent = 0;
  llvm::StringMap<Variable> variables;
  /// Each has the position of the next instruction.
  llvm::StringMap<unsigned> labels;
};

struct Function {
  llvm::StringRef name;
  bool isKernel = false;
  /// In scope 0. The result, if there is one, comes first.
  std::vector<llvm::StringRef> parameters;
  /// Such as ".maxntid", with their numbers.
  llvm::StringMap<llvm::SmallVector<int64_t, 3>> directives;
  std::deque<Scope> scopes;
  std::vector<Instruction> instructions;
  /// The names that occur elsewhere than as the target of a load.
  llvm::StringSet<> usedNames;
};

/// It refers to the text that it was parsed from.
struct Module {
  Place locate(const Instruction &instruction) const;

  /// As in "sm_90a".
  llvm::StringRef target;
  std::map<unsigned, std::string> files;
  llvm::StringMap<Variable> variables;
  /// Those that have a body.
  llvm::StringMap<Function> functions;
};

llvm::Expected<Module> parse(llvm::StringRef text);

} // namespace graft::sim::ptx

#endif // GRAFT_CUDA_SIMULATOR_PTX_H
