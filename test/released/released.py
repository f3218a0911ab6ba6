"""What Graft 0.1.0 released, for the tests of this folder.

The files in Inputs/ stand for those that users have. Add to them; never change one.
"""

import functools
from pathlib import Path

import yaml
from harness import PLUGINS, output_of, run

INPUTS = Path(__file__).resolve().parent / "Inputs"
CONFIGS = INPUTS / "configs"
LAYER, DYNAMIC, LOOP, HALF, LAUNCH = (
    INPUTS / f"payloads/{name}.mlir" for name in ("layer", "dynamic", "loop", "half", "launch")
)
LIBRARIES = {
    name: PLUGINS / f"libGraft{name}.so"
    for name in ("Core", "Linalg", "GPU", "SCF", "MemRef", "Bufferization", "Test")
}
TARGETS = ("cpu", "cuda", "rocm", "vulkan")
# The --emit kind of each target that needs no toolkit.
PLAIN_KINDS = {"cpu": "llvm", "cuda": "ptx", "rocm": "llvm", "vulkan": "spirv"}


def load_flags(*libraries):
    return [f"--load-dialect-plugin={library}" for library in libraries]


def quiet_output_of(*command, **options):
    """The standard output of a command that must succeed, without so much as a warning."""
    result = run(*command, **options)
    assert (result.returncode, result.stderr) == (0, ""), f"{result.args}:\n{result.stderr}"
    return result.stdout


@functools.cache
def resolve(config):
    return yaml.safe_load(output_of("graft-opt", f"--config={config}", "--print-config"))
