// What the simulator fails with.

#ifndef GRAFT_CUDA_SIMULATOR_FAULT_H
#define GRAFT_CUDA_SIMULATOR_FAULT_H

#include "llvm/Support/Error.h"

namespace graft::sim {

/// In the source that `.loc` names, or else in the PTX, which has no file.
struct Place {
  llvm::StringRef file;
  unsigned line = 0, column = 0;
};

/// An error at an instruction.
struct Fault : llvm::ErrorInfo<Fault> {
  Fault(const Place &place, const llvm::Twine &text)
      : file(place.file), line(place.line), column(place.column),
        text(text.str()) {}

  void log(llvm::raw_ostream &os) const override {
    os << (file.empty() ? "line " : file + ":") << line
       << (file.empty() ? " of the PTX: " : ": ") << text;
  }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  // NOLINTNEXTLINE(readability-identifier-naming): ErrorInfo asks for it.
  static inline char ID = 0;
  std::string file;
  unsigned line, column;
  std::string text;
};

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_FAULT_H
