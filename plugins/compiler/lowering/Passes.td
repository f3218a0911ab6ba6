include "graft/Pass.td"

//===- Preparing a payload ------------------------------------------------===//

def GraftSetHardware : Graft_Pass<"graft-set-hardware"> {
  let summary = "Records facts about the hardware in the attribute graft.hardware";
  let description = [{
    A config with a target starts with this pass, and the target gives the facts.
    They replace any that the op had.
  }];
  let options = [Option<"facts", "facts", "std::string", "", "A dictionary: {name = value, ...}">];
}

def GraftEraseSchedules : Graft_Pass<"graft-erase-schedules", "::mlir::ModuleOp"> {
  let summary = "Erases the Transform IR that lies beside the payload";
  let description = [{
    It also erases empty modules, and unwraps a payload that has a module of its own.
  }];
}

def GraftIfPresent : Graft_Pass<"graft-if-present", "::mlir::ModuleOp"> {
  let summary = "Runs a pipeline if the module holds an op of a dialect";
  let description = [{
    A payload without that dialect does not pay for the passes:
    `graft-if-present{dialect=tosa pipeline="func.func(tosa-to-linalg)"}`.
    `dialect` may also be a list, with commas, of dialects and names of ops.
  }];
  let options = [
    Option<"dialect", "dialect", "std::string", "", "The dialect to look for">,
    Option<"pipeline", "pipeline", "std::string", "", "The passes to run">
  ];
  let pipelineOptions = ["pipeline"];
}

def GraftCanonicalize : Graft_Pass<"graft-canonicalize"> {
  let summary = "Canonicalizes, without the rewrites that MLIR is known to get wrong";
  let description = [{
    It gives the IR of `canonicalize`, except where one of the
    [unsound patterns and folds](../patterns.md) would match.
  }];
}

def GraftElementwiseToLinalg : Graft_Pass<"graft-elementwise-to-linalg"> {
  let summary = "Turns elementwise ops on tensors into linalg.generic";
  let description = [{
    It is `convert-elementwise-to-linalg`, but never folds an op such as `arith.xori %x, %x` to
    a constant of dynamic shape, which is invalid.
  }];
  let dependentDialects = [
    "::mlir::linalg::LinalgDialect", "::mlir::memref::MemRefDialect", "::mlir::tensor::TensorDialect"
  ];
}

def GraftCheckSizes : Graft_Pass<"graft-check-sizes", "::mlir::ModuleOp"> {
  let summary = "Refuses a tensor, a buffer or a vector of more than 2^56 bytes";
  let description = [{
    No machine can address more, and the arithmetic on such a size would overflow. A dynamic
    extent counts as 1. Folding can make one static, so the configs run the pass again on buffers.
  }];
}

def GraftExpandSparseConstants : Graft_Pass<"graft-expand-sparse-constants", "::mlir::ModuleOp"> {
  let summary = "Rewrites each sparse<...> constant of a dense type as dense<...>";
  let description = [{
    It refuses the constant at which they pass 256 MiB in all.
  }];
}

def GraftCheckInlining : Graft_Pass<"graft-check-inlining", "::mlir::ModuleOp"> {
  let summary = "Refuses calls whose inlining would add more than 100,000 ops";
  let description = [{
    Run it before `inline`, whose time can be exponential in the depth of the calls. The limit is
    on how far one function would outgrow the whole module. A Linalg op counts as one.
  }];
}

def GraftBufferSignature : Graft_Pass<"graft-buffer-signature", "::mlir::ModuleOp"> {
  let summary = "Passes the tensor arguments and the results of public functions as buffers";
  let description = [{
    A tensor argument becomes a dense memref, marked `graft.readonly`. Each result becomes a
    further argument, marked `graft.result`; that of a scalar has rank 0. Callers within the
    module get a private copy of the function, which keeps its type. A result that is
    materialized in a tensor keeps only its value, unless that tensor comes from a writable `to_tensor`.
    A function that a call in the module may pass one buffer twice, or a global, is marked
    `graft.may_alias`.

    It refuses a tensor that is unranked or has an encoding.
  }];
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect", "::mlir::memref::MemRefDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def GraftCheckExtents : Graft_Pass<"graft-check-extents", "::mlir::ModuleOp"> {
  let summary = "Asserts at the start of each public function that its dynamic extents fit its ops and its results";
  let description = [{
    Adds a `cf.assert`, marked `graft.extents`, for each rule that dynamic extents must obey.
    The rules come from the ops at the top level of a function that takes a memref of dynamic
    shape, so the pass follows `graft-buffer-signature`. A function that already has such an
    assertion is left alone.

    For the description that a library carries, it also notes on each result how its extents
    follow from the arguments' (`graft.shape`), and marks the memref arguments that are only read
    (`graft.unwritten`).
  }];
  let options = [
    Option<"late", "late", "bool", "false",
           "Also check the extents that depend on data, each in front of its op">
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::memref::MemRefDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def GraftAddExtentFunctions : Graft_Pass<"graft-add-extent-functions", "::mlir::ModuleOp"> {
  let summary = "Adds a function that computes the extents of results which depend on data";
  let description = [{
    It follows `graft-check-extents`, and serves each public function with a result that got no
    `graft.shape` there. The new function has the prefix `graft_extents_` and the same arguments. Its
    one result holds the dynamic extents of all the results, in order. A function that writes
    anything but its results gets none, since a caller would run it twice.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect", "::mlir::tensor::TensorDialect"
  ];
}

def GraftDecompose : Graft_Pass<"graft-decompose"> {
  let summary = "Rewrites softmax, pack, unpack, gather, scatter and the Winograd transforms as ops that bufferize and lower to loops";
  let description = [{
    It also rewrites `tensor.bitcast`, `ml_program.global_load_const`, `ub.poison` of a static
    tensor, and `math.isinf` and `math.isnormal` of scalars and vectors. The loops of a scatter
    or a Winograd transform are marked `graft.parallel`, for `graft-launch-control-flow`.
    A slice, a reshape or a piece of a concatenation that has no elements goes away.
    On a module, each mutable `ml_program.global` becomes a buffer, which a load copies.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

//===- Memory -------------------------------------------------------------===//

def GraftExpandReshapes : Graft_Pass<"graft-expand-reshapes"> {
  let summary = "Rewrites each memref.expand_shape with several dynamic extents as a reinterpret_cast";
  let description = [{
    Run it before `expand-strided-metadata`, which ignores the op's `output_shape`, and crashes
    if one group has two dynamic extents. It also takes the offsets of subviews out of affine maps
    that divide by run-time values, which that pass would add up wrongly.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def GraftPrepareVectors : Graft_Pass<"graft-prepare-vectors"> {
  let summary = "Rewrites the ops that MLIR's lowering of vectors gets wrong";
  let description = [{
    Run it between `lower-vector-mask` and `convert-vector-to-scf`. The latter masks the wrong lanes
    of a transfer whose map skips dimensions and permutes the others, and makes invalid IR of a
    write that skips a dimension between two others. Such a vector gets the layout of its mask.

    The factors of a contraction are extended to the type of its sums. A masked `maximumf` or
    `minimumf` gets infinities in the lanes that are off, where `convert-vector-to-llvm` puts finite numbers.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def GraftFreeBuffers : Graft_Pass<"graft-free-buffers", "::mlir::ModuleOp"> {
  let summary = "Moves large buffers from the stack to the heap, and frees each temporary after its last use";
  let description = [{
    A `memref.alloca` moves if it is dynamic, over 16 KiB, or past 48 KiB in its function.

    If a buffer outlives its block, as when a loop carries it, MLIR's ownership-based
    deallocation tracks it, where it can. What is still not freed, the target `cpu`
    frees when the call ends.
  }];
}

def GraftPlanArena : Graft_Pass<"graft-plan-arena", "::mlir::ModuleOp"> {
  let summary = "Makes the static temporaries between a function's kernels views of one allocation";
  let description = [{
    Temporaries whose lifetimes do not overlap share their bytes. One that a loop of the function
    itself accesses, or that outlives its block, keeps its own allocation. Run it after the
    kernels for CPUs are made, and before `graft-free-buffers`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

//===- CPUs ---------------------------------------------------------------===//

def GraftDescribeCpu : Graft_Pass<"graft-describe-cpu", "::mlir::ModuleOp"> {
  let summary = "Records a CPU's vector registers and caches in the attribute graft.cpu of the module";
  let description = [{
    The attribute has `vector_bytes`, `vector_registers`, `l1_bytes` and `l2_bytes`.
  }];
  let options = [Option<"cpu", "cpu", "std::string", "\"native\"", "An LLVM CPU name, or native">];
}

def GraftParallelize : Graft_Pass<"graft-parallelize", "::mlir::ModuleOp"> {
  let summary = "Runs the outermost parallel loops, and large Linalg ops on buffers, on several threads with OpenMP";
  let description = [{
    Converts each outermost `scf.forall` and `scf.parallel`, and one loop of each Linalg op that
    has at least 32,768 iterations or a dynamic number. It takes up to 4,096 threads, and does
    nothing for one.
  }];
  let options = [
    Option<"threads", "threads", "int64_t", "1", "The number of threads; 0 leaves it to OpenMP">
  ];
  let dependentDialects = ["::mlir::affine::AffineDialect", "::mlir::scf::SCFDialect"];
}

def GraftPassPointers : Graft_Pass<"graft-pass-pointers", "::mlir::ModuleOp"> {
  let summary = "Passes each static buffer to a kernel as one pointer, not as a descriptor";
  let description = [{
    It changes the private functions that are marked `graft.kernel`, and their calls. Run it after
    `graft-free-buffers`, which does not follow pointers.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def GraftPrepareLLVM : Graft_Pass<"graft-prepare-llvm", "::mlir::ModuleOp"> {
  let summary = "Records the C interface of each public function, and rewrites the ops whose lowering would abort or need MLIR's runtime";
  let description = [{
    A config for the target `cpu` must run it before it converts functions to LLVM.

    - `cf.assert` becomes a call that the target turns into a status. So does a check of the
      size of each dynamic allocation.
    - A copy that is not dense becomes loops.
    - Math ops that LLVM lacks, such as `erf` and `cbrt`, call libm.
    - Vectors of `i1`, or of other integers that do not fill their bytes, access whole bytes.
    - Memory spaces are dropped, and a static `memref.alloca` leaves its loops.
    - A function or global that has a name of the C library is renamed.
    - A function that is defined loses `llvm.emit_c_interface`.

    It refuses a global of 2 GiB or more that repeats one element other than zero.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
}

//===- GPUs ---------------------------------------------------------------===//

def GraftFlattenControlFlow : Graft_Pass<"graft-flatten-control-flow", "::mlir::ModuleOp"> {
  let summary = "Unrolls the constant loops around Linalg ops, and turns harmless branches on tensors into selections";
  let description = [{
    A GPU's host only launches a list of kernels, so this pass, before bufferization, takes
    apart the control flow that it can. Unrolling adds up to 2,048 ops to a function. An `scf.if`
    becomes both branches and a selection if its tensors are static and its ops cannot fail.

    It refuses a loop or a branch that passes on a memref.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect", "::mlir::tensor::TensorDialect"
  ];
}

def GraftLaunchControlFlow : Graft_Pass<"graft-launch-control-flow", "::mlir::ModuleOp"> {
  let summary = "Runs each loop and branch on buffers as a GPU kernel, in one thread unless its iterations are independent";
  let description = [{
    Each iteration of an `scf.forall`, an `scf.parallel` or an `scf.for` marked `graft.parallel`
    gets a thread, if its temporaries are static and have up to 4,096 elements. Other temporaries
    are allocated before the launch, and Linalg ops within it become loops. So does a Linalg op
    that has another in its body.

    With `analyze`, so does each iteration of an `scf.for` or an `affine.for` whose variable indexes
    one dimension in all accesses to each buffer that it writes. A buffer that every iteration first
    fills is exempt, and becomes a temporary of each.

    It refuses a temporary or a result whose extents are not known before the launch. A temporary is
    allocated even if its branch or loop does not run; a negative extent is then 0, and a divisor
    of 0 is 1.
  }];
  let options = [
    Option<"analyze", "analyze", "bool", "false", "Also find sequential loops whose iterations are independent">
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::gpu::GPUDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"
  ];
}

def GraftSinkIntoLaunches : Graft_Pass<"graft-sink-into-launches", "::mlir::ModuleOp"> {
  let summary = "Moves the host's views, scalar work and copies into GPU launches";
  let description = [{
    Run it before `gpu-kernel-outlining`. It leaves the host no access to a buffer: a copy, a
    store, or an access of the `affine` or `vector` dialect becomes a launch, and each launch computes
    the views and the scalars that it uses.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"
  ];
}

def GraftMergeKernels : Graft_Pass<"graft-merge-kernels", "::mlir::ModuleOp"> {
  let summary = "Launches the first of each set of equal gpu.module ops, and erases the others";
  let description = [{
    Two are equal if they differ only in their own names and in locations. So the layers of a
    network that are alike are compiled once. Then it inlines the functions that
    `transform.graft.kernel.outline_repeated` made.
  }];
}

def GraftExpandKernelArguments : Graft_Pass<"graft-expand-kernel-arguments", "::mlir::ModuleOp"> {
  let summary = "Passes a kernel's buffers of dynamic shape as pointers and extents";
  let description = [{
    Run it after `gpu-kernel-outlining`. A dense buffer of dynamic shape becomes one of rank 0,
    followed by an index for each dynamic extent, so that the kernel can take bare pointers.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect"];
}

def GraftPrepareNVVM : Graft_Pass<"graft-prepare-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers the matrix products of bf16, which `convert-nvgpu-to-nvvm` lacks";
  let description = [{
    Runs on a `gpu.module`, before that conversion. `nvgpu.mma.sync` and `nvgpu.mma.sp.sync` become
    their ops of the NVVM dialect. It refuses sums that are not f32, for which there is no instruction.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect", "::mlir::vector::VectorDialect"
  ];
}

def GraftPrepareROCDL : Graft_Pass<"graft-prepare-rocdl", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Rewrites assertions and math ops that have no lowering for AMD GPUs";
  let description = [{
    Runs on a `gpu.module`, before `convert-gpu-to-rocdl`. A failed `cf.assert` traps, and
    `math.isinf` and `math.sincos` become ops that the conversion takes.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect"
  ];
}
