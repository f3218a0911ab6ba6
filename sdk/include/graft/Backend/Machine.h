// The CPUs that code can be compiled for: this machine's, and others.

#ifndef GRAFT_BACKEND_MACHINE_H
#define GRAFT_BACKEND_MACHINE_H

#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <memory>
#include <vector>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir {
class Builder;
class NamedAttrList;
} // namespace mlir

namespace graft {

/// MLIR's attribute by which a module names the machine that it is for.
inline constexpr char tripleAttrName[] = "llvm.target_triple";

/// The architectures that any Graft compiles for, whatever it runs on.
inline constexpr const char *portableTriples[] = {
    "x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu"};

/// Takes a triple of one of those architectures, for Linux or for no system in
/// particular. An empty one is this machine's.
llvm::Expected<llvm::Triple> parseTriple(llvm::StringRef text);

/// Whether the triple has this machine's architecture.
bool isNative(const llvm::Triple &triple);

/// The CPUs of a parsed triple. The first is `native`: this machine's CPU or,
/// for another architecture, what all of its CPUs have.
std::vector<llvm::StringRef> getCpus(const llvm::Triple &triple);

/// Makes position-independent code for one of getCpus(triple), or with an empty
/// `cpu` for all of them. `features` changes what the CPU has, as in
/// "+sve,-dotprod". The error names an unknown CPU or feature.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(const llvm::Triple &triple, llvm::StringRef cpu = "",
              llvm::StringRef features = "");

/// Adds the `facts` of graft/Hardware.h for what createMachine made of `cpu`.
void describeCpu(const llvm::TargetMachine &machine, llvm::StringRef cpu,
                 mlir::Builder &builder, mlir::NamedAttrList &facts);

} // namespace graft

#endif // GRAFT_BACKEND_MACHINE_H
