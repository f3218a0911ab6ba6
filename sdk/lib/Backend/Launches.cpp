#include "LaunchesImpl.h"
#include "WeightsImpl.h"
#include "graft/Backend/CInterface.h"

using namespace mlir;
using namespace graft;
namespace json = llvm::json;

static void setIn(Keys &keys, StringRef key, const json::Value &value) {
  for (auto &[known, old] : keys)
    if (known == key) {
      old = value;
      return;
    }
  keys.emplace_back(json::fixUTF8(key), value);
}

StringRef graft::getKindName(Operand::Kind kind) {
  constexpr StringLiteral names[] = {"argument", "result",   "temporary",
                                     "constant", "computed", "state"};
  return names[static_cast<size_t>(kind)];
}

std::optional<int64_t> Size::getConstant() const {
  return table->getValue(position);
}
std::string Size::print() const { return table->print(position); }

Operand::Kind Operand::getKind() const { return getImpl().kind; }
size_t Operand::getIndex() const { return getImpl().index; }
std::string Operand::getName() const {
  return (getKindName(getKind()) + " " + Twine(getIndex())).str();
}
Type Operand::getType() const { return getImpl().type; }
bool Operand::isBuffer() const { return isa<MemRefType>(getType()); }
SmallVector<Size> Operand::getShape() const {
  return llvm::map_to_vector(getImpl().shape, [&](SizeId extent) {
    return Size(*getImpl().sizes, extent);
  });
}
Size Operand::getNumBytes() const { return {*getImpl().sizes, getImpl().size}; }
int64_t Operand::getInput() const { return getImpl().place; }
int64_t Operand::getStorage() const { return getImpl().place; }
Size Operand::getValue() const { return {*getImpl().sizes, getImpl().size}; }
StringAttr Operand::getGlobalName() const { return getImpl().globalName; }
TypedAttr Operand::getAttribute() const { return getImpl().data; }

void Operand::setKey(StringRef key, const json::Value &value) {
  setIn(getImpl().keys, key, value);
}

std::string Operand::getPattern() const {
  llvm::BumpPtrAllocator copies;
  return getStoredBytes(getAttribute(), copies).str();
}

int64_t Operand::getNumRepeats() const {
  auto splat = dyn_cast<SplatElementsAttr>(getAttribute());
  return splat ? splat.getNumElements() : 1;
}

std::string graft::expandConstant(Operand constant) {
  std::string pattern = constant.getPattern(), bytes;
  int64_t count = constant.getNumRepeats();
  if (count == 1)
    return pattern;
  bytes.reserve(pattern.size() * count);
  for (int64_t i = 0; i < count; ++i)
    bytes += pattern;
  return bytes;
}

std::array<Size, 3> Launch::getGrid() const {
  const SizeTable &sizes = *getImpl().sizes;
  auto [x, y, z] = getImpl().grid;
  return {Size(sizes, x), Size(sizes, y), Size(sizes, z)};
}

SymbolRefAttr Launch::getSymbol() const { return getImpl().symbol; }
std::array<int64_t, 3> Launch::getBlock() const { return getImpl().block; }
int64_t Launch::getDynamicSharedBytes() const {
  return getImpl().dynamicSharedBytes;
}
OpaqueRange<Operand> Launch::getArguments() const {
  return OpaqueRange<Operand>(getImpl().arguments);
}
StringRef Launch::getName() const { return getImpl().name; }
uint64_t Launch::getStaticSharedBytes() const {
  return getImpl().staticSharedBytes;
}

void Launch::setName(StringRef name) { getImpl().name = name.str(); }
void Launch::setStaticSharedBytes(uint64_t bytes) {
  getImpl().staticSharedBytes = bytes;
}
void Launch::setKey(StringRef key, const json::Value &value) {
  setIn(getImpl().keys, key, value);
}

Size Requirement::getCondition() const { return getImpl().condition; }
StringRef Requirement::getMessage() const { return getImpl().message; }
Status Requirement::getStatus() const {
  return getImpl().isAboutExtents ? Status::BadExtents
                                  : Status::AssertionFailed;
}

StringRef HostFunction::getName() const { return getImpl().name; }
OpaqueRange<Operand> HostFunction::getOperands() const {
  return OpaqueRange<Operand>(getImpl().operands);
}
OpaqueRange<Launch> HostFunction::getLaunches() const {
  return OpaqueRange<Launch>(getImpl().launches);
}
OpaqueRange<Requirement> HostFunction::getRequirements() const {
  return OpaqueRange<Requirement>(getImpl().requirements);
}
ArrayRef<SizeNode> HostFunction::getSizeNodes() const {
  return getImpl().sizes->getNodes();
}

OpaqueRange<HostFunction> HostProgram::getFunctions() const {
  return OpaqueRange<HostFunction>(getImpl().functions);
}

std::vector<Launch> HostProgram::getLaunches() const {
  std::vector<Launch> launches;
  for (HostFunction function : getFunctions())
    llvm::append_range(launches, function.getLaunches());
  return launches;
}

void HostProgram::setKey(StringRef key, const json::Value &value) {
  setIn(getImpl().keys, key, value);
}
