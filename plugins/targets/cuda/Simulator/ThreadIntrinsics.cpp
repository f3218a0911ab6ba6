// Special registers, barriers, exchanges within a warp, printf and assert.

#include "Simulator/Intrinsics.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;
using namespace graft;
using namespace graft::sim;
using Scope = Collective::Scope;

static Handler findRegister(StringRef name) {
  auto read = [](auto get) -> Handler {
    return [=](Thread &thread) { thread.out() = uint32_t(get(thread)); };
  };
  auto [base, suffix] = name.split('.');
  if (is_contained({"x", "y", "z"}, suffix)) {
    int i = suffix[0] - 'x';
    return StringSwitch<Handler>(base)
        .Case("tid", read([i](Thread &t) { return t.id[i]; }))
        .Case("ntid",
              read([i](Thread &t) { return t.block->grid.blockSize[i]; }))
        .Case("ctaid", read([i](Thread &t) { return t.block->id[i]; }))
        .Case("nctaid", read([i](Thread &t) { return t.block->grid.size[i]; }))
        .Default(nullptr);
  }
  return StringSwitch<Handler>(name)
      .Case("laneid", read([](Thread &t) { return t.getLane(); }))
      .Case("warpid", read([](Thread &t) { return t.index / warpSize; }))
      .Case("warpsize", read([](Thread &) { return warpSize; }))
      .Case("lanemask.eq", read([](Thread &t) { return 1U << t.getLane(); }))
      .Case("lanemask.ge", read([](Thread &t) { return ~0U << t.getLane(); }))
      .Case("lanemask.gt", read([](Thread &t) { return ~1U << t.getLane(); }))
      .Case("lanemask.lt",
            read([](Thread &t) { return ~(~0U << t.getLane()); }))
      .Case("lanemask.le",
            read([](Thread &t) { return ~(~1U << t.getLane()); }))
      .Case("dynamic_smem_size",
            read([](Thread &t) { return t.block->grid.dynamicSharedBytes; }))
      .Default(nullptr);
}

static auto getMembers(ArrayRef<Thread *> threads) {
  return make_filter_range(threads, std::identity());
}

/// Gives every member one answer about the predicates, which are operand 1.
static std::function<void(ArrayRef<Thread *>)> findVote(StringRef question) {
  auto vote = [](auto answer) -> std::function<void(ArrayRef<Thread *>)> {
    return [=](ArrayRef<Thread *> threads) {
      uint32_t yes = 0, no = 0, ballot = 0;
      for (Thread *thread : getMembers(threads)) {
        ++(thread->in(1) ? yes : no);
        ballot |= thread->in(1) << thread->getLane();
      }
      for (Thread *thread : getMembers(threads))
        thread->out() = answer(yes, no, ballot);
    };
  };
  return StringSwitch<std::function<void(ArrayRef<Thread *>)>>(question)
      .Cases({"all", "and"}, vote([](auto, auto no, auto) { return !no; }))
      .Cases({"any", "or"}, vote([](auto yes, auto, auto) { return yes > 0; }))
      .Case("uni", vote([](auto yes, auto no, auto) { return !yes || !no; }))
      .Case("popc", vote([](auto yes, auto, auto) { return yes; }))
      .Case("ballot", vote([](auto, auto, auto ballot) { return ballot; }))
      .Default(nullptr);
}

/// A barrier of the whole block, which may take a vote.
static Builtin findBarrier(StringRef name) {
  Collective barrier{Scope::Block, nullptr};
  if (!name.consume_back(".all"))
    return {};
  name.consume_back(".aligned");
  if (name.consume_front("red."))
    barrier.perform = findVote(name);
  if (!barrier.perform && name != "sync")
    return {};
  Builtin intrinsic = makeCollective(barrier);
  intrinsic.title = "barrier";
  return intrinsic;
}

/// The operands are the mask, the value, the distance or lane, and a word that
/// packs the mask of a segment with the limit within it.
static Builtin findShuffle(StringRef mode) {
  enum Mode { Up, Down, Butterfly, Index };
  std::optional<Mode> kind = StringSwitch<std::optional<Mode>>(mode)
                                 .Case("up", Up)
                                 .Case("down", Down)
                                 .Case("bfly", Butterfly)
                                 .Case("idx", Index)
                                 .Default(std::nullopt);
  if (!kind)
    return {};
  return makeCollective(
      {Scope::Lanes, [kind](ArrayRef<Thread *> lanes) {
         for (Thread *thread : getMembers(lanes)) {
           int lane = thread->getLane(), step = thread->in(2) & 31;
           int segment = thread->in(3) >> 8 & 31, first = lane & segment;
           int limit = first | (int(thread->in(3) & 31) & ~segment);
           int source = kind == Up          ? lane - step
                        : kind == Down      ? lane + step
                        : kind == Butterfly ? lane ^ step
                                            : first | (step & ~segment);
           bool isValid = kind == Up ? source >= limit : source <= limit;
           Thread *other = isValid ? lanes[source] : thread;
           thread->out(0) = other ? other->in(1) : ~0U;
           thread->out(1) = isValid;
         }
       }});
}

/// The operands are the value and the mask.
static Builtin findReduction(StringRef name) {
  using U = uint32_t;
  auto combine =
      StringSwitch<U (*)(U, U)>(name)
          .Case("add", [](U a, U b) { return a + b; })
          .Case("and", [](U a, U b) { return a & b; })
          .Case("or", [](U a, U b) { return a | b; })
          .Case("xor", [](U a, U b) { return a ^ b; })
          .Case("umin", [](U a, U b) { return std::min(a, b); })
          .Case("umax", [](U a, U b) { return std::max(a, b); })
          .Case("min", [](U a, U b) -> U { return std::min<int32_t>(a, b); })
          .Case("max", [](U a, U b) -> U { return std::max<int32_t>(a, b); })
          .Default(nullptr);
  if (!combine)
    return {};
  auto reduce = [combine](ArrayRef<Thread *> lanes) {
    std::optional<U> total;
    for (Thread *thread : getMembers(lanes))
      total = total ? combine(*total, thread->in(0)) : thread->in(0);
    for (Thread *thread : getMembers(lanes))
      thread->out() = *total;
  };
  return makeCollective({Scope::Lanes, reduce}, /*maskPosition=*/1);
}

/// Gives each member the lanes that have its value; with `needsAll`, none
/// unless all do.
static Builtin makeMatch(bool needsAll) {
  return makeCollective({Scope::Lanes, [=](ArrayRef<Thread *> lanes) {
                           for (Thread *thread : getMembers(lanes)) {
                             uint32_t same = 0, all = 0;
                             for (Thread *other : getMembers(lanes)) {
                               all |= 1U << other->getLane();
                               same |= uint32_t(other->in(1) == thread->in(1))
                                       << other->getLane();
                             }
                             thread->out(0) =
                                 needsAll && same != all ? 0 : same;
                             thread->out(1) = same == all;
                           }
                         }});
}

static StringRef readString(Thread &thread, uint64_t address) {
  for (uint64_t length = 0;; ++length) {
    thread.check({address + length, 1, 1, /*isWrite=*/false});
    if (toPointer(address)[length] == 0)
      return {toPointer(address), length};
  }
}

/// The operands are the format, and the values packed like a struct's fields.
static void printFormatted(Thread &thread) {
  StringRef rest = readString(thread, thread.in(0));
  uint64_t next = thread.in(1);
  auto take = [&]<typename T>(T value) {
    next = alignTo(next, sizeof value);
    thread.check({next, sizeof value, 1, /*isWrite=*/false});
    std::memcpy(&value, toPointer(next), sizeof value);
    next += sizeof value;
    return value;
  };
  raw_string_ostream os(thread.block->output);
  for (size_t start = 0; (start = rest.find('%')) != StringRef::npos;) {
    os << rest.take_front(start);
    size_t end = rest.find_first_not_of("#0123456789.+- hl", start + 1);
    std::string spec = rest.slice(start, end).str();
    char kind = end < rest.size() ? rest[end] : '?';
    rest = rest.substr(end).substr(1);
    spec += kind;
    if (kind == '%')
      os << kind;
    else if (StringRef("aAeEfFgG").contains(kind))
      os << format(spec.c_str(), take(double()));
    else if (kind == 's' && !StringRef(spec).contains('l'))
      os << format(spec.c_str(), readString(thread, take(uint64_t())).data());
    else if (!StringRef("cdiouxXp").contains(kind))
      thread.fail("printf has no conversion '" + spec + "'");
    else if (kind == 'p' || StringRef(spec).contains('l'))
      os << format(spec.c_str(), take(uint64_t()));
    else
      os << format(spec.c_str(), take(uint32_t()));
  }
  os << rest;
  thread.out() = 0;
}

Builtin sim::findThreadIntrinsic(StringRef name) {
  if (name.consume_front("read.ptx.sreg."))
    return {findRegister(name)};
  if (name.consume_front("barrier.cta."))
    return findBarrier(name);
  if (name == "bar.warp.sync")
    return makeCollective({Scope::Lanes, [](ArrayRef<Thread *>) {}});
  if (name.consume_front("shfl.sync."))
    return findShuffle(name.split('.').first);
  if (name.consume_front("redux.sync."))
    return findReduction(name);
  if (name.starts_with("match."))
    return makeMatch(name.starts_with("match.all"));
  if (name.consume_front("vote.")) {
    if (!name.consume_back(".sync"))
      return {};
    return makeCollective({Scope::Lanes, findVote(name)});
  }
  if (name.starts_with("membar."))
    return {
        [](Thread &) { std::atomic_thread_fence(std::memory_order_seq_cst); }};
  if (name == "vprintf")
    return {printFormatted};
  if (name == "__assertfail")
    return {[](Thread &thread) {
      thread.fail("assertion failed: " + readString(thread, thread.in(0)));
    }};
  if (name == "llvm.trap")
    return {[](Thread &thread) { thread.fail("the kernel trapped"); }};
  return {};
}
