// Special registers, and exchanges within a warp.

#include "Simulator/Translator.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace graft::sim;

static const Grid &getGrid(const Thread &thread) {
  return thread.block->cluster->grid;
}

Handler graft::sim::findSpecialRegister(StringRef name) {
  auto read = [](auto get) -> Handler {
    return [=](Thread &thread) { thread[0] = uint32_t(get(thread)); };
  };
  auto [base, suffix] = name.split('.');
  if (is_contained({"x", "y", "z"}, suffix)) {
    int i = suffix[0] - 'x';
    return StringSwitch<Handler>(base)
        .Case("%tid", read([i](Thread &t) { return t.id[i]; }))
        .Case("%ntid", read([i](Thread &t) { return getGrid(t).blockSize[i]; }))
        .Case("%ctaid", read([i](Thread &t) { return t.block->id[i]; }))
        .Case("%nctaid", read([i](Thread &t) { return getGrid(t).size[i]; }))
        .Case("%clusterid",
              read([i](Thread &t) { return t.block->cluster->id[i]; }))
        .Case("%nclusterid", read([i](Thread &t) {
                return getGrid(t).size[i] / getGrid(t).kernel->clusterSize[i];
              }))
        .Case("%cluster_ctaid",
              read([i](Thread &t) { return t.block->idInCluster[i]; }))
        .Case("%cluster_nctaid", read([i](Thread &t) {
                return getGrid(t).kernel->clusterSize[i];
              }))
        .Default(nullptr);
  }
  return StringSwitch<Handler>(name)
      .Case("%laneid", read([](Thread &t) { return t.getLane(); }))
      .Case("%warpid", read([](Thread &t) { return t.index / warpSize; }))
      .Case("WARP_SZ", read([](Thread &) { return warpSize; }))
      .Case("%lanemask_eq", read([](Thread &t) { return 1U << t.getLane(); }))
      .Case("%lanemask_ge", read([](Thread &t) { return ~0U << t.getLane(); }))
      .Case("%lanemask_gt", read([](Thread &t) { return ~1U << t.getLane(); }))
      .Case("%lanemask_lt",
            read([](Thread &t) { return ~(~0U << t.getLane()); }))
      .Case("%lanemask_le",
            read([](Thread &t) { return ~(~1U << t.getLane()); }))
      .Case("%cluster_ctarank", read([](Thread &t) { return t.block->rank; }))
      .Case("%cluster_nctarank",
            read([](Thread &t) { return t.block->cluster->blocks.size(); }))
      .Case("%dynamic_smem_size",
            read([](Thread &t) { return getGrid(t).dynamicSharedBytes; }))
      .Default(nullptr);
}

/// The first value of each lane that takes part.
using Inputs = std::array<std::optional<uint64_t>, warpSize>;

/// The last operand is the mask. `answer` sets each member's results.
static void emitExchange(Translator &t, Values operands, auto answer) {
  operands.push_back(t.read(operands.size() + 1, ptx::b32));
  t.callWaiting(
      [answer, last = operands.size() - 1](Thread &thread) {
        thread.joinLanes(thread[last], [&](Lanes lanes) {
          Inputs inputs;
          for (auto [input, lane] : zip_equal(inputs, lanes))
            if (lane)
              input = (*lane)[0];
          for (Thread *lane : lanes)
            if (lane)
              answer(*lane, inputs);
        });
      },
      operands);
  t.writeResults();
}

/// The lanes that take part and whose input passes the test.
static uint32_t findLanes(const Inputs &inputs, auto test) {
  uint32_t mask = 0;
  for (auto [lane, input] : enumerate(inputs))
    mask |= uint32_t(input && test(*input)) << lane;
  return mask;
}

static uint32_t findMembers(const Inputs &inputs) {
  return findLanes(inputs, [](uint64_t) { return true; });
}

/// The operands are the value, the distance or lane, and a word that packs the
/// mask of a segment with the limit within it.
static void translateShuffle(Translator &t) {
  StringRef mode = t.takeOneOf({"up", "down", "bfly", "idx"});
  if (mode.empty())
    return t.refuse();
  emitExchange(
      t, {t.read(1, t.getType()), t.read(2, ptx::b32), t.read(3, ptx::b32)},
      [kind = mode.front()](Thread &thread, const Inputs &inputs) {
        int lane = thread.getLane(), step = thread[1] & 31;
        int segment = thread[2] >> 8 & 31, first = lane & segment;
        int limit = first | (int(thread[2] & 31) & ~segment);
        int source = kind == 'u'   ? lane - step
                     : kind == 'd' ? lane + step
                     : kind == 'b' ? lane ^ step
                                   : first | (step & ~segment);
        bool isValid = kind == 'u' ? source >= limit : source <= limit;
        thread[0] = inputs[isValid ? source : lane].value_or(~0U);
        thread[1] = isValid;
      });
}

static void translateVote(Translator &t) {
  StringRef question = t.takeOneOf({"all", "any", "uni", "ballot"});
  t.getType();
  emitExchange(t, {t.read(1, ptx::pred)},
               [=](Thread &thread, const Inputs &inputs) {
                 uint32_t yes = findLanes(inputs, std::identity());
                 uint32_t no = findMembers(inputs) & ~yes;
                 thread[0] = question == "all"   ? !no
                             : question == "any" ? yes != 0
                             : question == "uni" ? !yes || !no
                                                 : yes;
               });
}

static void translateReduction(Translator &t) {
  using U = uint32_t;
  bool isSigned = t.getType().isSigned();
  auto combine =
      StringSwitch<U (*)(U, U)>(
          t.takeOneOf({"add", "and", "or", "xor", "min", "max"}))
          .Case("add", [](U a, U b) { return a + b; })
          .Case("and", [](U a, U b) { return a & b; })
          .Case("or", [](U a, U b) { return a | b; })
          .Case("xor", [](U a, U b) { return a ^ b; })
          .Case(
              "min",
              isSigned ? +[](U a, U b) -> U { return std::min<int>(a, b); }
                       : +[](U a, U b) { return std::min(a, b); })
          .Case(
              "max",
              isSigned ? +[](U a, U b) -> U { return std::max<int>(a, b); }
                       : +[](U a, U b) { return std::max(a, b); })
          .Default(nullptr);
  if (!combine || t.getType().isFloat())
    return t.refuse();
  emitExchange(t, {t.read(1, ptx::b32)},
               [=](Thread &thread, const Inputs &inputs) {
                 std::optional<U> total;
                 for (std::optional<uint64_t> input : inputs)
                   if (input)
                     total = total ? combine(*total, *input) : *input;
                 thread[0] = *total;
               });
}

/// Gives each member the lanes that have its value; with `.all`, none unless
/// all do.
static void translateMatch(Translator &t) {
  bool needsAll = t.takeOneOf({"all", "any"}) == "all";
  emitExchange(t, {t.read(1, t.getType())},
               [=](Thread &thread, const Inputs &inputs) {
                 uint32_t same = findLanes(inputs, [&](uint64_t other) {
                   return other == thread[0];
                 });
                 thread[1] = same == findMembers(inputs);
                 thread[0] = needsAll && !thread[1] ? 0 : same;
               });
}

bool graft::sim::translateWarp(Translator &t) {
  if (t.name == "activemask") {
    // Each thread runs alone.
    t.getType();
    t.call(findSpecialRegister("%lanemask_eq"));
    t.writeResults();
    return true;
  }
  if (!is_contained({"shfl", "vote", "redux", "match", "elect"}, t.name) ||
      !t.take("sync"))
    return false;
  if (t.name == "shfl")
    translateShuffle(t);
  else if (t.name == "vote")
    translateVote(t);
  else if (t.name == "redux")
    translateReduction(t);
  else if (t.name == "match")
    translateMatch(t);
  else
    emitExchange(t, {}, [](Thread &thread, const Inputs &inputs) {
      thread[0] = countr_zero(findMembers(inputs));
      thread[1] = thread[0] == thread.getLane();
    });
  return true;
}
