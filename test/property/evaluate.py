"""Lowers and runs many payloads in one module, with stock MLIR alone."""

import math
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tools import describe_crash, first_errors, halves, run

sys.path.append(str(Path(__file__).parents[1] / "support"))
from lowering import lowering_flags

LLVM_CONFIG = shutil.which("llvm-config-22") or "llvm-config"
LLVM = Path(subprocess.check_output([LLVM_CONFIG, "--prefix"], text=True).strip())
STOCK = LLVM / "bin/mlir-opt"
RUNNER = [
    LLVM / "bin/mlir-runner",
    "-entry-point-result=void",
    f"-shared-libs={LLVM}/lib/libmlir_c_runner_utils.so",
]
# These shorten the time of a batch. A payload that is run alone does without them. With
# --fast-isel too, LLVM makes other numbers of an f16 zero.
HASTE = [
    "--regalloc=fast",
    "--optimize-regalloc=false",
    "--enable-misched=false",
    *(f"--disable-{step}" for step in ("lsr", "cgp", "machine-licm", "machine-cse", "copyprop")),
]
LOWER = [
    STOCK,
    "--mlir-disable-threading",
    "--mlir-print-op-on-diagnostic=false",
    "--verify-each=false",
    "--transform-interpreter=disable-expensive-checks",
    *lowering_flags(
        "allow-return-allocs-from-loops", "function-boundary-type-conversion=identity-layout-map"
    ),
    "--canonicalize",
    "--cse",
]
# No pass lowers softmax, the Winograd transforms, pack or unpack.
DECOMPOSE = """
!op = !transform.any_op
!pack = !transform.op<"linalg.pack">
!unpack = !transform.op<"linalg.unpack">
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %s = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    transform.structured.decompose_interface %s : (!op) -> !op
    %w = transform.structured.match ops{["linalg.winograd_filter_transform",
      "linalg.winograd_input_transform", "linalg.winograd_output_transform"]} in %root
      : (!op) -> !op
    transform.structured.decompose_winograd_op %w : (!op) -> !op
    %p = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !pack
    transform.structured.lower_pack %p {lowerPadLikeWithInsertSlice = false} : (!pack)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">,
          !transform.op<"linalg.transpose">)
    %u = transform.structured.match ops{["linalg.unpack"]} in %root : (!op) -> !unpack
    transform.structured.lower_unpack %u {lowerUnpadLikeWithExtractSlice = false} : (!unpack)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
          !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    transform.yield
  }
}
"""
# What stock cannot lower for one CPU thread, and a form with the same numbers that it can.
PLAINER = [
    (r"vector\.vscale", "arith.constant 1 : index"),
    (r"gpu\.barrier\n", r"\n"),
    (r"(memref<\S*(?:, strided<[^>]*>)?), (?:\d+|#gpu.address_space<\w+>)>", r"\1>"),
    (
        r"(%\w+) = linalg.pack (\S+) (?!padding)(?=.*complex)",
        r"\1.pad = complex.constant [0.0 : f32, 0.0 : f32] : complex<f32>\n"
        r"\1 = linalg.pack \2 padding_value(\1.pad : complex<f32>) ",
    ),
    (r"(to_tensor \S+) :", r"\1 restrict :"),
    (r"= \S+materialize_in_destination (\S+) .*: \((\S+), \S+\) ->", r"= tensor.cast \1 : \2 to"),
]
BEYOND_STOCK = {
    "scalable": r"vector<[\dx]*\[",
    "run-time inner tiles": r"linalg\.pack .*inner_tiles = \[[^]]*%",
    "a reshape to several run-time extents": r"expand_shape \S+ \[\[[\d, ]*\]\] [^]]*%[^]]*%",
    # Among dynamic strides, stock may drop the unit dimension that such a subview keeps.
    "a subview that keeps one unit dimension and drops another": "|".join(
        rf"subview .* : memref<(?:[\d?]+x){{{rank}}}[a-z].* "
        rf"to memref<(?!(?:[\d?]+x){{{rank}}})(?:[\d?]+x)*1x.*strided<\[[^]]*\?"
        for rank in range(2, 7)
    ),
}
END = "end of case"


@dataclass(frozen=True)
class Run:
    """What @main printed; or how it died; or why stock could not compile it."""

    printed: str | None = None
    died: str = ""
    not_compiled: str = ""


def with_inits_read(payload):
    """Makes each generic read its inits.

    Stock bufferization does not copy an init that the body ignores, even if the op writes only a
    part of it. That fault is not the schedule's.
    """
    sinks = {}

    def read(block):
        calls = ""
        for name, element in re.findall(r"(%out\w*): ([\w<>]+)", block[0]):
            if not re.search(name + r"\b", payload[block.end() :].partition("linalg.yield")[0]):
                sink = sinks.setdefault(element, f"@sink{len(sinks)}")
                calls += f"func.call {sink}({name}) : ({element}) -> ()\n"
        return block[0] + calls

    return re.sub(r"\^bb0\(.*\):\n", read, payload) + "".join(
        f"func.func private {sink}(%x: {element}) {{ return }}\n" for element, sink in sinks.items()
    )


def as_part(payload, index):
    """The payload in a form that stock can lower, with symbols of its own."""
    payload = with_inits_read(payload)
    for pattern, replacement in PLAINER:
        payload = re.sub(pattern, replacement, payload)
    return re.sub(r"@(\w+)", rf"@\1_{index}", payload)


def driver(count):
    """Calls each part, and flushes its output, so that a crash shows whose it is."""
    calls = "".join(
        f"  func.call @main_{index}() : () -> ()\n  func.call @finish() : () -> ()\n"
        for index in range(count)
    )
    return f"""llvm.func @fflush(!llvm.ptr) -> i32
func.func @finish() {{
  vector.print str "{END}"
  %all = llvm.mlir.zero : !llvm.ptr
  llvm.call @fflush(%all) : (!llvm.ptr) -> i32
  return
}}
func.func @main() {{
{calls}  return
}}
{DECOMPOSE}"""


def evaluate_except(payloads, known):
    """`known` holds the Run of some of the payloads, by position."""
    rest = iter(evaluate([p for index, p in enumerate(payloads) if index not in known]))
    return [known.get(index) or next(rest) for index in range(len(payloads))]


def evaluate(payloads):
    """One Run for each payload. A stray write can spoil a later one in the batch."""
    if not payloads:
        return []
    for reason, pattern in BEYOND_STOCK.items():
        if found := [i for i, payload in enumerate(payloads) if re.search(pattern, payload)]:
            return evaluate_except(payloads, dict.fromkeys(found, Run(not_compiled=reason)))

    parts = [as_part(payload, index) for index, payload in enumerate(payloads)]
    seconds = 10 + len(parts) // 8
    result = run(LOWER, "".join(parts) + driver(len(parts)), seconds)
    if errors := first_errors(result.stderr, parts):
        return evaluate_except(payloads, {i: Run(not_compiled=e) for i, (_, e) in errors.items()})
    is_lowered = result.returncode == 0
    if is_lowered:
        result = run(RUNNER + HASTE * (len(parts) > 1), result.stdout, seconds)

    *printed, _ = result.stdout.split(END)
    runs = dict(enumerate(Run(text.strip()) for text in printed))
    if len(runs) == len(payloads):
        return list(runs.values())
    if runs:
        return evaluate_except(payloads, runs)
    if len(payloads) > 1:
        return [one for half in halves(payloads) for one in evaluate(half)]
    return [explain(result, is_lowered)]


def explain(result, is_lowered):
    """The Run of a lone payload that did not finish."""
    if error := re.search(r"(?:error|ERROR): (.*)", result.stderr):
        return Run(not_compiled=error[1])
    if not is_lowered or "Running pass" in result.stderr:
        return Run(not_compiled="the compiler " + describe_crash(result))
    return Run(died=describe_crash(result))


def is_finite(printed):
    return not re.search("inf|nan", printed)


def same_numbers(expected, got, tolerance):
    """Integers must be equal. A float may differ by a share of the largest one in its line."""
    if len(expected.splitlines()) != len(got.splitlines()):
        return False
    for old, new in zip(expected.splitlines(), got.splitlines(), strict=True):
        if old == new:
            continue
        if not old.startswith("floats") or old.count(",") != new.count(","):
            return False
        old, new = ([float(word) for word in line.split(",")[1:-1]] for line in (old, new))
        slack = tolerance * max(map(abs, old), default=0)
        if not all(math.isclose(a, b, abs_tol=slack) for a, b in zip(old, new, strict=True)):
            return False
    return True
