#include "Run/Sim/Intrinsics.h"

using namespace graft;

sim::Builtin sim::findMatrixIntrinsic(llvm::StringRef) { return {}; }
sim::Builtin sim::findMathIntrinsic(llvm::StringRef) { return {}; }
sim::Builtin sim::findAssembly(llvm::StringRef) { return {}; }
