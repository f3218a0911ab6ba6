// What a library says about its own functions, so that a program can call them
// without their header. docs/calling.md defines the format.

#ifndef GRAFT_BACKEND_DESCRIPTION_H
#define GRAFT_BACKEND_DESCRIPTION_H

#include "graft/Backend/CInterface.h"

namespace graft {

/// On the buffer of a result: the steps that compute each dynamic extent from
/// the arguments, as recordResultExtents writes them. Or else a string: the
/// name of a function that stores the dynamic extents of all the results.
inline constexpr char shapeAttrName[] = "graft.shape";

/// Marks a memref argument that the function only reads, although C declares it
/// without `const`.
inline constexpr char unwrittenAttrName[] = "graft.unwritten";

/// Gives `result`, an argument of a func.func, its shapeAttrName. `extents` has
/// a value of the entry block for each dynamic extent. Does nothing unless all
/// of them are arithmetic on the arguments' extents and the scalar arguments.
void recordResultExtents(mlir::BlockArgument result, mlir::ValueRange extents);

/// Adds the description of `functions` to `module` as an ELF note, which has no
/// symbol. `device` is where the buffers are: "cpu", or "cuda" for functions
/// that take a stream.
void addDescription(llvm::ArrayRef<CFunction> functions, llvm::StringRef device,
                    llvm::Module &module);

} // namespace graft

#endif // GRAFT_BACKEND_DESCRIPTION_H
