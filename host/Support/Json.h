// Reading JSON from users' files.

#ifndef GRAFT_HOST_SUPPORT_JSON_H
#define GRAFT_HOST_SUPPORT_JSON_H

#include "llvm/Support/JSON.h"

namespace graft {

/// As llvm::json::parse, which recurses, but refuses more than 32 levels.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef text);

} // namespace graft

#endif // GRAFT_HOST_SUPPORT_JSON_H
