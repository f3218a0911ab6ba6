// mma.sync, ldmatrix and cp.async.
//
// The fragment layouts of the PTX manual follow one rule. A lane is in group
// `lane / 4`, at place `lane % 4`. A register is a piece of a tile of 8 lines:
// the group picks the line, and the place picks a quarter of it. The lines are
// rows of A and C, and columns of B. Tiles go down a matrix before across it.

#include "Simulator/Intrinsics.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace graft;
using namespace graft::sim;

namespace {

enum class Element { F16, BF16, TF32, F32, F64, S4, U4, S8, U8, S32 };

struct Mma {
  unsigned m = 0, k = 0;
  Element a, b, sum;
  bool saturates = false;

  void operator()(ArrayRef<Thread *> lanes) const;
};

} // namespace

static unsigned getWidth(Element type) {
  constexpr unsigned widths[] = {16, 16, 32, 32, 64, 4, 4, 8, 8, 32};
  return widths[unsigned(type)];
}

static unsigned countInRegister(Element type) {
  return std::max(1U, 32 / getWidth(type));
}

/// The element in the low bits of `bits`.
static double decode(Element type, uint64_t bits) {
  static const std::vector<float> halves = [] {
    std::vector<float> values(1 << 16);
    for (auto [i, value] : enumerate(values))
      value = APFloat(APFloat::IEEEhalf(), APInt(16, i)).convertToFloat();
    return values;
  }();
  switch (type) {
  case Element::F16:
    return halves[uint16_t(bits)];
  case Element::BF16:
    return bit_cast<float>(uint32_t(bits << 16));
  case Element::TF32:
    return bit_cast<float>(uint32_t(bits >> 13 << 13));
  case Element::F32:
    return bit_cast<float>(uint32_t(bits));
  case Element::F64:
    return bit_cast<double>(bits);
  case Element::U4:
  case Element::U8:
    return bits & maskTrailingOnes<uint64_t>(getWidth(type));
  default:
    return SignExtend64(bits, getWidth(type));
  }
}

static uint64_t encodeSum(Element type, double value, bool saturates) {
  if (type == Element::F64)
    return bit_cast<uint64_t>(value);
  if (type == Element::F32)
    return bit_cast<uint32_t>(float(value));
  if (type == Element::S32)
    return uint32_t(int64_t(
        saturates ? std::clamp<double>(value, INT32_MIN, INT32_MAX) : value));
  APFloat half(value);
  bool isInexact = false;
  half.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven, &isInexact);
  return half.bitcastToAPInt().getZExtValue();
}

/// The operands are the registers of A, of B and of C. Sums are made in double
/// precision and rounded once; PTX leaves their order and rounding open.
void Mma::operator()(ArrayRef<Thread *> lanes) const {
  constexpr unsigned mostK = 64;
  double lhs[16][mostK], rhs[mostK][8], sums[16][8];
  unsigned tilesDown = m / 8, packed = countInRegister(a), width = getWidth(a);
  unsigned packedSums = countInRegister(sum);
  for (auto [lane, thread] : enumerate(lanes)) {
    unsigned group = lane / 4, place = lane % 4;
    const uint64_t *next = thread->frame->in.data();
    for (unsigned first = place * packed; first < k; first += 4 * packed)
      for (unsigned tile = 0; tile < tilesDown; ++tile, ++next)
        for (unsigned i = 0; i < packed; ++i)
          lhs[8 * tile + group][first + i] = decode(a, *next >> i * width);
    for (unsigned first = place * packed; first < k;
         first += 4 * packed, ++next)
      for (unsigned i = 0; i < packed; ++i)
        rhs[first + i][group] = decode(b, *next >> i * width);
    for (unsigned i = 0; i < 2 * tilesDown; ++i)
      sums[i / 2 * 8 + group][2 * place + i % 2] =
          decode(sum, next[i / packedSums] >> i % packedSums * 16);
  }

  for (unsigned row = 0; row < m; ++row)
    for (unsigned depth = 0; depth < k; ++depth)
      for (unsigned column = 0; column < 8; ++column)
        sums[row][column] += lhs[row][depth] * rhs[depth][column];

  for (auto [lane, thread] : enumerate(lanes)) {
    thread->frame->out = {};
    for (unsigned i = 0; i < 2 * tilesDown; ++i)
      thread->out(i / packedSums) |=
          encodeSum(sum, sums[i / 2 * 8 + lane / 4][lane % 4 * 2 + i % 2],
                    saturates)
          << i % packedSums * 16;
  }
}

/// Takes what follows "mma.", as in "m16n8k16.row.col.bf16".
static Builtin findMma(StringRef name) {
  Mma mma{};
  if (!name.consume_front("m") || name.consumeInteger(10, mma.m) ||
      !name.consume_front("n8k") || name.consumeInteger(10, mma.k) ||
      !name.consume_front(".row.col."))
    return {};
  mma.saturates = name.consume_front("satfinite.");
  using enum Element;
  // With inputs of f16, the name has the types of D and C instead.
  using Types = std::optional<std::tuple<Element, Element, Element>>;
  Types types = StringSwitch<Types>(name)
                    .Case("f16.f16", {{F16, F16, F16}})
                    .Case("f32.f32", {{F16, F16, F32}})
                    .Case("bf16", {{BF16, BF16, F32}})
                    .Case("tf32", {{TF32, TF32, F32}})
                    .Case("f64", {{F64, F64, F64}})
                    .Case("s8", {{S8, S8, S32}})
                    .Case("u8", {{U8, U8, S32}})
                    .Case("s8.u8", {{S8, U8, S32}})
                    .Case("u8.s8", {{U8, S8, S32}})
                    .Case("s4", {{S4, S4, S32}})
                    .Case("u4", {{U4, U4, S32}})
                    .Case("s4.u4", {{S4, U4, S32}})
                    .Case("u4.s4", {{U4, S4, S32}})
                    .Default(std::nullopt);
  if (!types)
    return {};
  std::tie(mma.a, mma.b, mma.sum) = *types;
  // Volta's m8n8k4 makes four products, in a layout of its own.
  if (mma.m == 8 && mma.a == F16)
    return {};
  Builtin builtin = makeCollective({Collective::Scope::Warp, mma});
  builtin.title = "mma.sync";
  return builtin;
}

/// Lane `8 * i + j` gives the address of row j of matrix i.
static Builtin findLdmatrix(StringRef name) {
  unsigned count = 0;
  if (name.consumeInteger(10, count))
    return {};
  bool transposes = name.consume_front(".trans");
  if (!name.starts_with(".b16"))
    return {};
  auto distribute = [=](ArrayRef<Thread *> lanes) {
    for (unsigned matrix = 0; matrix < count; ++matrix) {
      auto at = [&](unsigned row, unsigned column) -> uint32_t {
        if (transposes)
          std::swap(row, column);
        return toPointer<uint16_t>(lanes[8 * matrix + row]->in(0))[column];
      };
      for (auto [lane, thread] : enumerate(lanes))
        thread->out(matrix) =
            at(lane / 4, lane % 4 * 2) | at(lane / 4, lane % 4 * 2 + 1) << 16;
    }
  };
  return {[count, load = Collective{Collective::Scope::Warp, distribute}](
              Thread &thread) {
            if (thread.getLane() < 8 * count)
              thread.check({thread.in(0), 16, 16, /*isWrite=*/false});
            thread.join(load);
          },
          /*canWait=*/true, "ldmatrix"};
}

/// Lands the copies that `thread` made before it had committed `groups`.
static void finishCopies(Thread &thread, uint64_t groups) {
  auto next = thread.copies.begin();
  for (; next != thread.copies.end() && next->group < groups; ++next)
    std::fill_n(std::copy_n(next->source, next->sourceSize, next->target),
                next->size - next->sourceSize, 0);
  thread.copies.erase(thread.copies.begin(), next);
}

/// A GPU may land a copy at any time before the wait, so until then its target
/// holds poison.
static Builtin findAsyncCopy(StringRef name) {
  if (name == "commit.group")
    return {[](Thread &thread) { ++thread.committedGroups; }};
  if (name == "wait.all")
    return {[](Thread &t) { finishCopies(t, ++t.committedGroups); }};
  if (name == "wait.group")
    return {[](Thread &t) {
      finishCopies(t, t.committedGroups - std::min(t.committedGroups, t.in(0)));
    }};
  uint64_t size = 0;
  if (!(name.consume_front("ca.") || name.consume_front("cg.")) ||
      !name.consume_front("shared.global.") || name.consumeInteger(10, size))
    return {};
  return {[size, hasSourceSize = name == ".s"](Thread &thread) {
    uint64_t sourceSize = hasSourceSize ? thread.in(2) : size;
    if (sourceSize > size)
      thread.fail("expected a source size of at most " + Twine(size) +
                  " bytes for this cp.async, got " +
                  Twine(int32_t(sourceSize)));
    thread.check({thread.in(1), sourceSize, size, /*isWrite=*/false});
    thread.check({thread.in(0), size, size, /*isWrite=*/true});
    std::memset(toPointer(thread.in(0)), poisonByte, size);
    thread.copies.push_back({toPointer(thread.in(0)), toPointer(thread.in(1)),
                             size, sourceSize, thread.committedGroups});
  }};
}

Builtin sim::findMatrixIntrinsic(StringRef name) {
  if (name.consume_front("mma."))
    return findMma(name);
  if (name.consume_front("ldmatrix.sync.aligned.m8n8.x"))
    return findLdmatrix(name);
  if (name.consume_front("cp.async."))
    return findAsyncCopy(name);
  return {};
}
