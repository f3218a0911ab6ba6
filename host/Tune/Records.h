// The trials of a search, and the JSON Lines file that keeps them.

#ifndef GRAFT_HOST_TUNE_RECORDS_H
#define GRAFT_HOST_TUNE_RECORDS_H

#include "Config/Params.h"
#include "Tune/Inputs.h"

namespace graft {

/// The version of a record that this release writes and the newest it reads.
inline constexpr int recordVersion = 1;

/// The params that differ from the config's, spelled as --set takes them.
using Candidate = std::map<std::string, std::string>;

struct Trial {
  enum class Status { Right, Wrong, Refused, Crashed, Timeout };

  Candidate candidate;
  Status status = Status::Crashed;
  /// The best time of a run, if it is right.
  double seconds = 0;
  /// A hash of the compiled code; 0 if there is none.
  uint64_t program = 0;
  /// The --timeout under which it timed out; 0 if there was none.
  double limit = 0;
  /// Those that are not in the key.
  FileHashes inputs = {}; // NOLINT(*-redundant-member-init)

  bool isRight() const { return status == Status::Right; }
};

llvm::StringRef getStatusName(Trial::Status status);

/// What trials must share to be compared.
struct SearchKey {
  std::string payload, config, hardware;

  bool operator==(const SearchKey &) const = default;
};

class Records {
public:
  /// Reads the file at `path`, which need not exist, and appends to it what the
  /// files `merged` have and it lacks. Changes nothing if any cannot be read.
  static llvm::FailureOr<Records> open(llvm::StringRef path, SearchKey key,
                                       llvm::ArrayRef<std::string> merged);

  /// Those of this search, in the order of the file, but for any whose inputs
  /// have changed.
  llvm::ArrayRef<Trial> getTrials() const { return trials; }

  /// Lets the trials that timed out be tried again if `limit` gives them
  /// longer.
  void forgetTimeouts(double limit);

  llvm::LogicalResult add(Trial trial);

private:
  llvm::LogicalResult append(llvm::StringRef lines) const;

  std::string path;
  SearchKey key;
  std::vector<Trial> trials;
};

} // namespace graft

#endif // GRAFT_HOST_TUNE_RECORDS_H
