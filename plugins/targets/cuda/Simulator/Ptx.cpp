#include "Simulator/Ptx.h"

#include "Simulator/Lexer.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace graft::sim;
using namespace graft::sim::ptx;

std::optional<ptx::Type> ptx::Type::parse(StringRef name) {
  if (name == "pred")
    return pred;
  Type type;
  type.lanes = name.consume_back("x2") ? 2 : 1;
  StringRef letters = name.take_while(isAlpha);
  auto kind = StringSwitch<std::optional<Kind>>(letters)
                  .Case("b", Bits)
                  .Case("u", Unsigned)
                  .Case("s", Signed)
                  .Case("f", Float)
                  .Case("bf", BFloat)
                  .Case("tf", TensorFloat)
                  .Default(std::nullopt);
  if (!kind || name.substr(letters.size()).getAsInteger(10, type.bits) ||
      !is_contained({4U, 8U, 16U, 32U, 64U, 128U}, type.bits))
    return std::nullopt;
  type.kind = *kind;
  if (type.isFloat() &&
      !is_contained({f16, bf16, tf32, f32, f64}, Type{type.kind, type.bits}))
    return std::nullopt;
  return type;
}

Place ptx::Module::locate(const Instruction &instruction) const {
  auto [number, line, column] = instruction.source;
  auto file = files.find(number);
  return line != 0 && file != files.end() ? Place{file->second, line, column}
                                          : Place{"", instruction.line};
}

/// The text of a string, in which a byte may be three octal digits.
static std::string unquote(StringRef quoted) {
  std::string text;
  for (StringRef rest = quoted.substr(1).drop_back(); !rest.empty();) {
    unsigned code = 0;
    bool isOctal =
        rest.consume_front("\\") && !rest.take_front(3).getAsInteger(8, code);
    text += isOctal ? std::string(1, char(code)) : rest.take_front().str();
    rest = rest.substr(isOctal ? 3 : 1);
  }
  return text;
}

static std::optional<Space> parseSpace(StringRef word) {
  return StringSwitch<std::optional<Space>>(word)
      .Case(".reg", Space::Register)
      .Case(".param", Space::Parameter)
      .Case(".local", Space::Local)
      .Case(".shared", Space::Shared)
      .Cases({".global", ".const"}, Space::Global)
      .Default(std::nullopt);
}

static void addNames(const Operand &operand, StringSet<> &names) {
  if (operand.kind == Operand::Name && operand.name != "_")
    names.insert(operand.name);
  for (const Operand &part : operand.parts)
    addNames(part, names);
}

namespace {

/// The first error ends the tokens, and so every loop.
class Parser : Lexer {
public:
  using Lexer::Lexer;

  Expected<ptx::Module> parseModule() {
    while (!token.empty()) {
      bool isExtern = consume(".extern");
      if (consume(".target")) {
        module.target = next();
        while (consume(","))
          next();
      } else if (consume(".version") || consume(".address_size")) {
        next();
      } else if (consume(".section")) {
        skipPast("}");
      } else if (token == ".entry" || token == ".func") {
        parseFunction();
      } else if (parseSpace(token)) {
        parseDeclarations(module.variables, isExtern);
      } else if (!parseDebugging() && !consume(".visible") &&
                 !consume(".weak") && !consume(".common")) {
        fail("a directive");
      }
    }
    if (error)
      return make_error<Fault>(*error);
    return std::move(module);
  }

private:
  void fail(const Twine &expected) {
    if (!error)
      error.emplace(Place{"", line}, "the simulator expected " + expected +
                                         ", got '" + token + "'");
    stop();
  }

  void expect(StringRef wanted) {
    if (!consume(wanted))
      fail("'" + wanted + "'");
  }

  void skipPast(StringRef end) {
    while (!token.empty() && next() != end)
      ;
  }

  bool isAtNumber() const { return !token.empty() && isDigit(token.front()); }

  uint64_t parseInteger() {
    uint64_t value = 0;
    if (token.rtrim('U').getAsInteger(0, value))
      fail("an integer");
    next();
    return value;
  }

  /// `.file` and `.loc` end with their line.
  bool parseDebugging() {
    unsigned first = line;
    if (consume(".pragma")) {
      skipPast(";");
      return true;
    }
    if (consume(".file")) {
      std::string &path = module.files[firstFile + parseInteger()];
      path.clear();
      endsPiece = !module.functions.empty();
      while (token.starts_with("\"") && token.size() > 1)
        path += (path.empty() ? "" : "/") + unquote(next());
    } else if (consume(".loc")) {
      std::array<unsigned, 3> numbers = {};
      for (unsigned &number : numbers)
        number = parseInteger();
      numbers[0] += firstFile;
      if (numbers[1] != 0)
        source = numbers;
    } else {
      return false;
    }
    while (!token.empty() && line == first)
      next();
    return true;
  }

  Operand parseNumber() {
    Operand operand;
    bool isNegative = consume("-");
    StringRef digits = token;
    if (digits.consume_front_insensitive("0f"))
      operand.kind = Operand::Single;
    else if (digits.consume_front_insensitive("0d") || digits.contains('.'))
      operand.kind = Operand::Double;
    if (operand.kind == Operand::Integer) {
      operand.number = isNegative ? -parseInteger() : parseInteger();
      return operand;
    }
    if (double value = 0; digits.contains('.') && to_float(digits, value))
      operand.number = bit_cast<uint64_t>(value);
    else if (digits.getAsInteger(16, operand.number))
      fail("a number");
    next();
    operand.number ^= uint64_t(isNegative)
                      << (operand.kind == Operand::Single ? 31 : 63);
    return operand;
  }

  std::vector<Operand> parseOperands(StringRef end, unsigned depth = 0) {
    std::vector<Operand> operands;
    if (consume(end))
      return operands;
    do
      operands.push_back(parseOperand(depth));
    while (consume(","));
    expect(end);
    return operands;
  }

  Operand parseOperand(unsigned depth = 0) {
    if (isAtNumber() || token == "-")
      return parseNumber();
    Operand operand;
    for (StringRef pair : {"{}", "()", "[]"}) {
      if (depth < 2 && consume(pair.take_front())) {
        operand.kind = pair == "[]" ? Operand::Address : Operand::List;
        operand.parts = parseOperands(pair.take_back(), depth + 1);
        return operand;
      }
    }
    operand.kind = Operand::Name;
    operand.isNegated = consume("!");
    if (token.empty() || !isInWord(token.front()))
      fail("an operand");
    operand.name = next();
    if (consume("+") || token == "-")
      operand.number = parseNumber().number;
    if (depth != 0 || !consume("|"))
      return operand;
    return {Operand::List, "", 0, false, {operand, parseOperand(1)}};
  }

  /// All that comes before a variable's name.
  Variable parseKind() {
    Variable variable;
    variable.isConstant = token == ".const";
    variable.space = parseSpace(token).value_or(Space::Generic);
    if (variable.space == Space::Generic)
      fail("a state space");
    next();
    if (consume(".align"))
      variable.alignment = parseInteger();
    std::optional<ptx::Type> type = ptx::Type::parse(token.substr(1));
    if (!type || !isPowerOf2_64(variable.alignment))
      fail("a type");
    next();
    variable.type = type.value_or(b32);
    variable.size = divideCeil(variable.type.getWidth(), 8);
    variable.alignment = std::max(variable.alignment, variable.size);
    // What a pointer promises of its target.
    while (token.starts_with("."))
      if (next().ends_with(".align"))
        next();
    return variable;
  }

  StringRef parseVariable(Variable variable, StringMap<Variable> &variables) {
    variable.name = next();
    uint64_t elementBytes = variable.size;
    if (consume("<"))
      skipPast(">");
    while (consume("[")) {
      variable.size *= token == "]" ? 0 : parseInteger();
      expect("]");
    }
    if (consume("=")) {
      bool isList = consume("{");
      do {
        uint64_t bits = parseNumber().number;
        variable.contents.append(reinterpret_cast<char *>(&bits),
                                 std::min(elementBytes, sizeof bits));
      } while (isList && consume(","));
      if (isList)
        expect("}");
      variable.size = std::max(variable.size, variable.contents.size());
    }
    return (variables[variable.name] = variable).name;
  }

  void parseDeclarations(StringMap<Variable> &variables, bool isExtern) {
    Variable kind = parseKind();
    kind.isExtern = isExtern;
    do
      parseVariable(kind, variables);
    while (consume(","));
    expect(";");
  }

  void parseParameters(ptx::Function &function) {
    if (!consume("(") || consume(")"))
      return;
    do
      function.parameters.push_back(
          parseVariable(parseKind(), function.scopes[0].variables));
    while (consume(","));
    expect(")");
  }

  void parseFunction() {
    if (std::exchange(endsPiece, false))
      firstFile = module.files.rbegin()->first;
    ptx::Function function;
    function.scopes.emplace_back();
    function.isKernel = next() == ".entry";
    parseParameters(function);
    function.name = next();
    parseParameters(function);
    while (token.starts_with(".")) {
      if (parseDebugging())
        continue;
      SmallVector<int64_t, 3> &numbers = function.directives[next()];
      for (; isAtNumber(); consume(","))
        numbers.push_back(parseInteger());
    }
    if (consume(";"))
      return;
    expect("{");
    source = {};
    parseBody(function);
    module.functions[function.name] = std::move(function);
  }

  void parseBody(ptx::Function &function) {
    for (unsigned scope = 0;;) {
      if (token.empty())
        return fail("'}'");
      if (consume("{")) {
        function.scopes.emplace_back().parent = scope;
        scope = function.scopes.size() - 1;
      } else if (consume("}")) {
        if (scope == 0)
          return;
        scope = function.scopes[scope].parent;
      } else if (parseSpace(token)) {
        parseDeclarations(function.scopes[scope].variables, false);
      } else if (!parseDebugging() && !consume(";")) {
        parseStatement(function, scope);
      }
    }
  }

  void parseStatement(ptx::Function &function, unsigned scope) {
    ptx::Instruction instruction{"", {}, {}, scope, line, source};
    if (consume("@"))
      instruction.guard = parseOperand();
    instruction.opcode = next();
    if (consume(":")) {
      function.scopes[scope].labels[instruction.opcode] =
          function.instructions.size();
      return;
    }
    if (instruction.opcode == ".callprototype")
      return skipPast(";");
    instruction.operands = parseOperands(";");
    for (auto [i, operand] : enumerate(instruction.operands))
      if (i != 0 || !instruction.opcode.starts_with("ld."))
        addNames(operand, function.usedNames);
    function.instructions.push_back(std::move(instruction));
  }

  ptx::Module module;
  std::array<unsigned, 3> source = {};
  /// Kernels that were compiled apart each number the files that follow them
  /// from 1.
  unsigned firstFile = 0;
  bool endsPiece = false;
  std::optional<Fault> error;
};

} // namespace

Expected<ptx::Module> ptx::parse(StringRef text) {
  return Parser(text).parseModule();
}
