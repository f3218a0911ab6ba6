"""Each released library, when it alone is loaded, gives the ops that it gave."""

import json
import re
import unittest

from harness import FolderTest, output_of, run
from released import HALF, INPUTS, LIBRARIES, load_flags, quiet_output_of

HOSTS = (["mlir-opt"], ["graft-opt", "--no-default-plugins"])
ABSENT = "transform.graft.no_such_op"

TENSOR_CORES = """
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %fused = transform.graft.structured.fuse_elementwise %f : (!op) -> !op
    %assigned = transform.graft.structured.assign_buffers %fused : (!op) -> !op
    %products = transform.structured.match interface{LinalgOp}
      attributes{iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>,
                                   #linalg.iterator_type<reduction>]} in %assigned : (!op) -> !op
    transform.graft.kernel.launch_contraction %products {chip = "CHIP"} : (!op) -> !op
    transform.yield
  }
}"""


def released_ops(name):
    return (INPUTS / f"ops/{name}.txt").read_text().split()


class Ops(FolderTest):
    def test_ops_are_registered(self):
        for name, library in LIBRARIES.items():
            # Most of these are invalid, but only one that is unknown is called unregistered.
            probes = "// -----\n".join(
                f'"{op}"() : () -> ()\n' for op in [*released_ops(name), ABSENT]
            )
            for host in HOSTS:
                with self.subTest(library=name, host=host):
                    result = run(*host, *load_flags(library), "--split-input-file", stdin=probes)
                    unknown = re.findall(r"unregistered operation '(.*?)'", result.stderr)
                    self.assertEqual(unknown, [ABSENT], result.stderr)

    def test_examples_of_the_reference_run(self):
        for name in LIBRARIES.keys() - {"Test"}:
            for host in HOSTS:
                with self.subTest(library=name, host=host):
                    quiet_output_of(
                        *(*host, *load_flags(LIBRARIES[name]), INPUTS / f"ops/{name}.mlir"),
                        *("--split-input-file", "--transform-interpreter"),
                    )

    def test_linalg_fuses_and_uses_the_tensor_cores_of_its_chip(self):
        for host in HOSTS:
            for chip, has_mma in (("sm_80", True), ("sm_70", False)):
                with self.subTest(host=host, chip=chip):
                    printed = quiet_output_of(
                        *(*host, *load_flags(LIBRARIES["Linalg"]), "--transform-interpreter"),
                        stdin=HALF.read_text() + TENSOR_CORES.replace("CHIP", chip),
                    )
                    launch = re.search(r"gpu\.launch .*gpu\.terminator", printed, re.S)[0]
                    self.assertIn("arith.negf", launch)
                    self.assertEqual("mma.sync" in launch, has_mma)

    def test_core_gives_stock_the_interpreter(self):
        core = LIBRARIES["Core"]
        printed = quiet_output_of(
            *("mlir-opt", *load_flags(core, LIBRARIES["Linalg"]), f"--load-pass-plugin={core}"),
            "--pass-pipeline=builtin.module(graft-interpreter{strict=true})",
            stdin=HALF.read_text() + TENSOR_CORES.replace("CHIP", "sm_80"),
        )
        self.assertIn("mma.sync", printed)

    def test_manifests_keep_their_keys_and_names(self):
        for name, library in LIBRARIES.items():
            with self.subTest(name):
                section = self.folder / name
                output_of(
                    *("llvm-objcopy", f"--dump-section=.graft.manifest={section}"),
                    *(library, "/dev/null"),
                )
                manifest = json.loads(section.read_text().rstrip("\0"))
                keys = ["name", "version", "sdk_abi", "mlir", "compiler", "ops"]
                self.assertEqual(list(manifest)[: len(keys)], keys)
                self.assertEqual(manifest["name"], name.lower())


if __name__ == "__main__":
    unittest.main()
