"""Masked reductions, and masked transfers with every kind of map, against NumPy."""

import itertools
import unittest

import numpy as np
from harness import FolderTest, output_of

SOURCE = np.arange(16, dtype="i4").reshape(2, 2, 2, 2)
PADDING = -1
# For each dimension of a vector, the one that it walks, or None for a broadcast.
MAPS = [*itertools.permutations(range(4), 2), (3, 0, 2), (0, 1, 3), (2, 3, 0), (3, 1, 2)]
BROADCASTS = [(2, None, 0), (0, None, 2), (None, 3, 1), (3, 2, None)]
SCHEDULE = """
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !transform.any_op) {{
    %f = transform.structured.match ops{{["func.func"]}} in %root
      : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f {{ transform.apply_patterns.vector.{} }} : !transform.any_op
    transform.yield
  }}
}}"""
PRODUCT = """
!t = tensor<3x3xf32>
func.func @f(%a: !t, %b: !t, %c: !t) -> !t {
  %r = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  return %r : !t
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root
      : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %product vector_sizes [4, 4, 4] : !transform.any_op
    transform.yield
  }
}"""


def type_of(kind, shape, element="i32"):
    return f"{kind}<{'x'.join(map(str, shape))}x{element}>"


def transfer(source, dims, is_write, mask):
    """The ops that store the transfer's outcome to %out, and that outcome."""
    lanes = 100 + np.arange(np.prod(shape := [source.shape[d or 0] for d in dims])).reshape(shape)
    expected = (source if is_write else lanes).copy()
    for lane in np.ndindex(lanes.shape):
        at = tuple(lane[dims.index(d)] if d in dims else 0 for d in range(source.ndim))
        is_on = mask[tuple(index for d, index in enumerate(at) if d in dims)]
        if not is_write:
            expected[lane] = source[at] if is_on else PADDING
        elif is_on:
            expected[at] = lanes[lane]

    names = ", ".join(f"d{d}" for d in range(source.ndim))
    results = ", ".join("0" if d is None else f"d{d}" for d in dims)
    attributes = f"""{{in_bounds = [{", ".join(["true"] * len(dims))}],
      permutation_map = affine_map<({names}) -> ({results})>}}"""
    buffer, vector = type_of("memref", source.shape), type_of("vector", shape)
    origin = ", ".join(["%z"] * source.ndim)
    bits = str(mask.tolist()).lower()
    ops = f"%m = arith.constant dense<{bits}> : {type_of('vector', mask.shape, 'i1')}\n"
    if is_write:
        ops += f"""memref.copy %a, %out : {buffer} to {buffer}
          %v = arith.constant dense<{lanes.tolist()}> : {vector}
          vector.transfer_write %v, %out[{origin}], %m {attributes} : {vector}, {buffer}\n"""
    else:
        ops += f"""%v = vector.transfer_read %a[{origin}], %p, %m {attributes} : {buffer}, {vector}
          vector.transfer_write %v, %out[{", ".join(["%z"] * len(dims))}]
            : {vector}, {type_of("memref", shape)}\n"""
    return ops, expected


def every_map():
    cases = [(dims, False) for dims in MAPS + BROADCASTS] + [(dims, True) for dims in MAPS]
    # No transposition leaves either mask as it is.
    masks = {2: np.array([[1, 1], [0, 1]]), 3: np.array([[[1, 1], [0, 1]], [[0, 0], [0, 1]]])}
    return [
        transfer(SOURCE, dims, is_write, masks[len(dims) - dims.count(None)] == 1)
        for dims, is_write in cases
    ]


class Masks(FolderTest):
    def expect(self, source, transfers, *flags, patterns=None):
        body, types = "", []
        for n, (ops, expected) in enumerate(transfers):
            types.append(type_of("memref", expected.shape))
            body += f"%out{n} = memref.alloc() : {types[-1]}\n"
            body += ops.replace("%out", f"%out{n}").replace("%m", f"%m{n}").replace("%v", f"%v{n}")
        payload = f"""
          func.func @f(%a: {type_of("memref", source.shape)}) -> ({", ".join(types)}) {{
            %z = arith.constant 0 : index
            %p = arith.constant {PADDING} : i32
            {body}
            return {", ".join(f"%out{n}" for n in range(len(types)))} : {", ".join(types)}
          }}"""
        if patterns:
            payload = output_of(
                "graft-opt", "--graft-interpreter", stdin=payload + SCHEDULE.format(patterns)
            )
        np.save(self.folder / "a.npy", source)
        outputs = [f"--output={n}.npy" for n in range(len(types))]
        command = ["graft-run", "-", "--input=a.npy", *outputs, *flags]
        output_of(*command, stdin=payload, cwd=self.folder)
        for n, (ops, expected) in enumerate(transfers):
            np.testing.assert_array_equal(np.load(self.folder / f"{n}.npy"), expected, ops)

    def test_configs(self):
        self.expect(SOURCE, every_map(), "--config=cpu", "--check")

    def test_patterns(self):
        for patterns in (
            "transfer_permutation_patterns",
            "transfer_to_scf max_transfer_rank = 1 full_unroll = false",
            "transfer_to_scf max_transfer_rank = 1 full_unroll = true",
        ):
            with self.subTest(patterns):
                self.expect(SOURCE, every_map(), "--config=cpu", patterns=patterns)

    def test_constant_masks_in_a_kernel(self):
        for lanes in (2, 3, 4):
            with self.subTest(lanes):
                source = np.arange(lanes, dtype="i4")
                read = transfer(source, (0,), False, source != 1)
                self.expect(source, [read], "--config=cuda", "--device=sim")

    def test_reductions(self):
        kinds = {"add": np.sum, "mul": np.prod, "maximumf": np.max, "minimumf": np.min}
        kinds |= {"maxnumf": np.max, "minnumf": np.min}
        rows = np.array([[-5, -7, 1], [np.inf, np.inf, 1], [-np.inf, -np.inf, 1]], "f4")
        np.save(self.folder / "a.npy", rows)
        body = "".join(
            f"""%c{n} = arith.constant {n} : index
            %r{n} = vector.mask %m {{ vector.reduction <{kind}>, %v : vector<3xf32> into f32 }}
              : vector<3xi1> -> f32
            memref.store %r{n}, %out[%row, %c{n}] : memref<3x6xf32>\n"""
            for n, kind in enumerate(kinds)
        )
        payload = f"""func.func @f(%a: memref<3x3xf32>, %count: index) -> memref<3x6xf32> {{
          %z = arith.constant 0 : index
          %out = memref.alloc() : memref<3x6xf32>
          scf.forall (%row) in (3) {{
            %v = vector.load %a[%row, %z] : memref<3x3xf32>, vector<3xf32>
            %m = vector.create_mask %count : vector<3xi1>
            {body}
          }}
          return %out : memref<3x6xf32>
        }}"""
        expected = np.stack([reduce(rows[:, :2], axis=1) for reduce in kinds.values()], axis=1)
        for target in (["--config=cpu"], ["--config=cuda", "--device=sim"]):
            with self.subTest(target):
                command = ["graft-run", "-", "--input=a.npy", "--input=2", "--output=r.npy"]
                output_of(*command, *target, stdin=payload, cwd=self.folder)
                np.testing.assert_array_equal(np.load(self.folder / "r.npy"), expected)

    def test_masked_vectorization_on_gpus(self):
        for target in (["--config=cuda", "--device=sim"], ["--config=vulkan"]):
            with self.subTest(target):
                output_of(
                    "graft-run", "-", "--graft-interpreter", *target, "--check", stdin=PRODUCT
                )


if __name__ == "__main__":
    unittest.main()
