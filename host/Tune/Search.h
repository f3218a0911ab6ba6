// Which candidate to try next.

#ifndef GRAFT_HOST_TUNE_SEARCH_H
#define GRAFT_HOST_TUNE_SEARCH_H

#include "Tune/Records.h"

namespace graft {

/// One of `count` parts into which the candidates fall, by their hash.
struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;

  bool owns(const Candidate &candidate) const;
};

/// As in "tile_m=64 tile_n=32".
std::string toText(const Candidate &candidate);

/// The fastest right trial; null if there is none.
const Trial *findBest(llvm::ArrayRef<Trial> trials);

/// Tries the config as it is, and a few random candidates. Then it changes one
/// param of the best at a time, to the value that it knows least about, with a
/// jump of several params now and then and whenever no single change is left.
class Search {
public:
  Search(const Params::Map &params, uint64_t seed, Shard shard);

  /// How many candidates there are, in all shards; it saturates.
  uint64_t getSize() const;

  /// One that `trials` lack, or nothing if the shard has none. It depends on
  /// nothing else, so a search that resumes goes on as it would have.
  std::optional<Candidate> next(llvm::ArrayRef<Trial> trials) const;

private:
  struct Axis {
    std::string name;
    /// The first is the config's own.
    std::vector<std::string> values;

    void set(Candidate &candidate, size_t index) const;
    const std::string &get(const Candidate &candidate) const;
  };
  struct Turn;

  std::optional<Candidate> changeOne(Turn &turn, const Candidate &from) const;
  std::optional<Candidate> jump(Turn &turn, const Candidate &from,
                                size_t numChanges) const;
  std::optional<Candidate> sweep(Turn &turn) const;

  std::vector<Axis> axes;
  uint64_t seed;
  Shard shard;
};

} // namespace graft

#endif // GRAFT_HOST_TUNE_SEARCH_H
