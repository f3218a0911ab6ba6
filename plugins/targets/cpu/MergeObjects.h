// Several ELF objects as one, so that an object needs no linker.

#ifndef GRAFT_CPU_MERGEOBJECTS_H
#define GRAFT_CPU_MERGEOBJECTS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace graft {

/// Does what `ld -r` does, for objects that LLVM wrote for one 64-bit machine,
/// and makes the hidden symbols that are not weak local. Only the first may
/// have section groups, and no two may define one global symbol.
llvm::Expected<std::string>
mergeObjects(llvm::ArrayRef<llvm::StringRef> objects);

} // namespace graft

#endif // GRAFT_CPU_MERGEOBJECTS_H
