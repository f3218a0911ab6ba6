#include "graft/Inputs.h"

#include <mutex>
#include <set>

static std::mutex inputsMutex;

static std::set<std::string> &getInputs() {
  static std::set<std::string> inputs;
  return inputs;
}

void graft::recordInput(llvm::StringRef path) {
  std::scoped_lock lock(inputsMutex);
  getInputs().emplace(path);
}

std::vector<std::string> graft::getRecordedInputs() {
  std::scoped_lock lock(inputsMutex);
  return {getInputs().begin(), getInputs().end()};
}
