include "graft/Pass.td"

def GraftReferenceDecompose : Graft_Pass<"graft-reference-decompose", "::mlir::ModuleOp"> {
  let summary = "Spells out the definition of each compound op, for the reference";
  let description = [{
    Softmax, pack, unpack, pad, concat, gather, scatter, the Winograd transforms, `scf.forall` and
    arithmetic on whole tensors become `linalg.generic`, `scf.for` and accesses to elements or slices.
    It erases dead ops, and drops the flags that let arithmetic be reordered or overflow be poison.
    It folds nothing.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
}

def GraftReferenceGuard : Graft_Pass<"graft-reference-guard"> {
  let summary = "Asserts that a payload's behavior is defined";
  let description = [{
    Accesses to tensors must be in bounds, and the extents of an op's tensors must agree. Unless
    `undefined` is `ignore`, the same holds for memrefs, and no integer division may overflow or be by zero.

    An overlong shift and a float that does not fit its integer give poison, which is harmless if
    nothing uses it. With `undefined=stop` they fail an assertion too. With `zero`, `negative` or
    `positive` they give such a number, so that runs differ if a result depends on one.
  }];
  let options = [
    Option<"undefined", "undefined", "std::string", "\"ignore\"",
           "One of ignore, stop, zero, negative and positive">,
    Option<"bounds", "bounds", "bool", "true", "Whether to check indices and extents">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect", "::mlir::memref::MemRefDialect",
    "::mlir::tensor::TensorDialect", "::mlir::vector::VectorDialect"
  ];
}

def GraftReferenceBufferize : Graft_Pass<"graft-reference-bufferize", "::mlir::ModuleOp"> {
  let summary = "Gives each tensor a dense buffer of its own, for the reference";
  let description = [{
    An op that writes a tensor gets a copy, unless it is that tensor's last use. A buffer is freed
    after its last use. A slice is a copy, and so is the value of a mutable global.

    It first decomposes what `graft-reference-decompose` would. It refuses any other op on tensors
    that it does not know, and a global of dynamic shape.
  }];
  let dependentDialects = GraftReferenceDecompose.dependentDialects;
}

def GraftReferenceLifetimes : Graft_Pass<"graft-reference-lifetimes", "::mlir::ModuleOp"> {
  let summary = "Frees the payload's own buffers at the end of their blocks, for the reference";
  let description = [{
    A buffer that may outlive its block is left for the target to free. A `memref.alloca` that is
    dynamic or has over 1,024 elements moves to the heap.
  }];
}

def GraftReferenceOutline : Graft_Pass<"graft-reference-outline", "::mlir::ModuleOp"> {
  let summary = "Moves each Linalg op on buffers into a function, which equal ops share";
  let description = [{
    LLVM then compiles the layers of a network that are alike once, and meets no huge function.
  }];
  let dependentDialects = ["::mlir::func::FuncDialect"];
}

def GraftReferenceLoops : Graft_Pass<"graft-reference-loops", "::mlir::ModuleOp"> {
  let summary = "Rewrites each Linalg op on buffers as a nest of loops, for the reference";
  let description = [{
    With `interchange`, the loop along the rows of a reduction's result goes innermost, where LLVM
    can vectorize it, and an input that is read across its rows is transposed first. Each element
    of the result still gets the same updates in the same order.
  }];
  let options = [
    Option<"interchange", "interchange", "bool", "false", "Whether to order the loops for a CPU">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"
  ];
}

def GraftReferenceBfloat : Graft_Pass<"graft-reference-bfloat", "::mlir::ModuleOp"> {
  let summary = "Computes scalar bf16 arithmetic in f32, and rounds each result with integer ops";
  let description = [{
    The results are those of IEEE 754, subnormal ones included. LLVM would call a function for
    each rounding, or use an instruction that flushes subnormals to zero.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def GraftReferenceSharedMemory : Graft_Pass<"graft-reference-shared-memory", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Declares a kernel's shared memory as globals, for the reference";
  let description = [{
    Each workgroup attribution becomes a global of its own. Dynamic shared memory becomes an
    external one, about whose size LLVM assumes nothing.
  }];
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
}
