"""How the tests lower a payload for mlir-runner, with stock MLIR alone."""


def lowering_flags(*bufferize_options):
    return [
        "--test-transform-dialect-erase-schedule",
        "--lower-vector-mask",
        " ".join(["--one-shot-bufferize=bufferize-function-boundaries", *bufferize_options]),
        "--convert-linalg-to-loops",
        "--scf-forall-to-for",
        "--lower-vector-multi-reduction",
        "--convert-vector-to-scf",
        # The next pass would compose semi-affine maps, and lose terms of them.
        "--lower-affine",
        "--expand-strided-metadata",
        "--lower-affine",
        "--convert-scf-to-cf",
        "--convert-vector-to-llvm",
        "--arith-expand",
        "--convert-to-llvm",
        "--reconcile-unrealized-casts",
    ]
