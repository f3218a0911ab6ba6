#include "Tune/Search.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <random>
#include <set>

using namespace llvm;
using namespace graft;

constexpr size_t numOpeningJumps = 4;
constexpr size_t jumpPeriod = 5;

std::string graft::toText(const Candidate &candidate) {
  SmallVector<std::string> parts;
  for (const auto &[name, value] : candidate)
    parts.push_back((name + Twine("=") + value).str());
  return join(parts, " ");
}

bool Shard::owns(const Candidate &candidate) const {
  return xxh3_64bits(toText(candidate)) % count == index;
}

const Trial *graft::findBest(ArrayRef<Trial> trials) {
  const Trial *best = nullptr;
  for (const Trial &trial : trials)
    if (trial.isRight() && (!best || trial.seconds < best->seconds))
      best = &trial;
  return best;
}

void Search::Axis::set(Candidate &candidate, size_t index) const {
  if (index == 0)
    candidate.erase(name);
  else
    candidate[name] = values[index];
}

const std::string &Search::Axis::get(const Candidate &candidate) const {
  auto found = candidate.find(name);
  return found == candidate.end() ? values.front() : found->second;
}

Search::Search(const Params::Map &params, uint64_t seed, Shard shard)
    : seed(seed), shard(shard) {
  for (const auto &[name, param] : params) {
    Axis axis{name, {toText(param.value)}};
    for (const ParamValue &option : param.options)
      if (!is_contained(axis.values, toText(option)))
        axis.values.push_back(toText(option));
    axes.push_back(std::move(axis));
  }
}

uint64_t Search::getSize() const {
  uint64_t size = 1;
  for (const Axis &axis : axes)
    size = SaturatingMultiply<uint64_t>(size, axis.values.size());
  return size;
}

/// What one choice of a candidate goes by.
struct Search::Turn {
  ArrayRef<Trial> trials;
  Shard shard;
  std::mt19937_64 random;
  std::set<Candidate> tried = {};

  bool isOpen(const Candidate &candidate) const {
    return !tried.contains(candidate) && shard.owns(candidate);
  }
};

std::optional<Candidate> Search::changeOne(Turn &turn,
                                           const Candidate &from) const {
  std::optional<Candidate> choice;
  std::pair<size_t, uint64_t> lowest = {SIZE_MAX, 0};
  for (const Axis &axis : axes) {
    for (size_t index : seq(axis.values.size())) {
      Candidate candidate = from;
      axis.set(candidate, index);
      if (!turn.isOpen(candidate))
        continue;
      // A jump says little about any one value.
      size_t timesTried =
          count_if(drop_begin(turn.trials, std::min(turn.trials.size(),
                                                    1 + numOpeningJumps)),
                   [&](const Trial &trial) {
                     return axis.get(trial.candidate) == axis.values[index];
                   });
      if (std::pair<size_t, uint64_t> rank = {timesTried, turn.random()};
          rank < lowest) {
        lowest = rank;
        choice = std::move(candidate);
      }
    }
  }
  return choice;
}

std::optional<Candidate> Search::jump(Turn &turn, const Candidate &from,
                                      size_t numChanges) const {
  uint64_t attempts = 64 * shard.count;
  while (!axes.empty() && attempts-- != 0) {
    Candidate candidate = from;
    for (size_t change = 0; change < numChanges; ++change) {
      const Axis &axis =
          axes[numChanges == axes.size() ? change
                                         : turn.random() % axes.size()];
      axis.set(candidate, turn.random() % axis.values.size());
    }
    if (turn.isOpen(candidate))
      return candidate;
  }
  return std::nullopt;
}

/// Goes through all candidates, which is quick when nearly all have been tried.
std::optional<Candidate> Search::sweep(Turn &turn) const {
  for (uint64_t number = 0, size = getSize(); number < size; ++number) {
    Candidate candidate;
    uint64_t rest = number;
    for (const Axis &axis : axes) {
      axis.set(candidate, rest % axis.values.size());
      rest /= axis.values.size();
    }
    if (turn.isOpen(candidate))
      return candidate;
  }
  return std::nullopt;
}

std::optional<Candidate> Search::next(ArrayRef<Trial> trials) const {
  std::seed_seq seeds = {seed, seed >> 32, trials.size()};
  Turn turn{trials, shard, std::mt19937_64(seeds)};
  for (const Trial &trial : trials)
    turn.tried.insert(trial.candidate);
  if (turn.isOpen({}))
    return Candidate();

  std::optional<Candidate> choice;
  if (const Trial *best = findBest(trials);
      best && trials.size() > numOpeningJumps) {
    if (trials.size() % jumpPeriod != jumpPeriod - 1)
      choice = changeOne(turn, best->candidate);
    if (!choice)
      choice = jump(turn, best->candidate, 2 + turn.random() % 2);
  }
  if (!choice)
    choice = jump(turn, {}, axes.size());
  return choice ? choice : sweep(turn);
}
