"""Compiles a table of cases into a folder that can be checked and timed on a GPU elsewhere."""

import argparse
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import sass
from case import Case, Params, RecordedCase
from runner.manifest import MANIFEST_VERSION, TYPES

HERE = Path(__file__).resolve().parent
CONTENTS = {"manifest.json", "run.py", "runner", "kernels", "graft"}
# What run.py knows of a launch description, and so can launch without the library.
KERNEL_KEYS = {
    "name",
    "function",
    "grid",
    "block",
    "shared_bytes",
    "dynamic_shared_bytes",
    "arguments",
}
BUFFER_KINDS = {"argument", "result", "temporary", "constant"}


def output_of(*command: str | Path) -> str:
    """Both streams of a command that must succeed."""
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if result.returncode:
        raise ValueError(f"{Path(command[0]).name} failed:\n{result.stdout.rstrip()}")
    return result.stdout


def find_cuda_tool(name: str, graft_opt: Path) -> str | None:
    """Looks where graft-opt looks for ptxas, in the same order."""
    if "GRAFT_CUDA_ROOT" in os.environ:
        return shutil.which(name, path=f"{os.environ['GRAFT_CUDA_ROOT']}/bin")
    named = filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT")))
    usual = ("/usr/local/cuda", "/usr/lib/cuda", graft_opt.resolve().parents[1] / "lib/graft/cuda")
    folders = [*(f"{r}/bin" for r in named), *os.get_exec_path(), *(f"{r}/bin" for r in usual)]
    return shutil.which(name, path=os.pathsep.join(folders))


def is_static(shape: Any) -> bool:
    return shape is not None and all(isinstance(extent, int) for extent in shape)


def needs_library(launches: Any) -> bool:
    (function,) = launches["functions"]
    buffers = function["arguments"] + function["results"] + function["temporaries"]
    return not all(is_static(buffer["shape"]) for buffer in buffers) or any(
        kernel.keys() - KERNEL_KEYS
        or not is_static(kernel["grid"])
        or any(a["kind"] not in BUFFER_KINDS or a["shape"] is None for a in kernel["arguments"])
        for kernel in launches["kernels"]
    )


def require_runnable(case: Case | RecordedCase, launches: Any) -> None:
    """run.py makes up the arguments, and compares the results, of just one function."""
    if len(launches["functions"]) != 1:
        raise ValueError(f"expected one public function, got {len(launches['functions'])}")
    function = launches["functions"][0]
    if not function["results"]:
        raise ValueError("expected a function with results, got one with none")
    for value in function["arguments"] + function["results"]:
        if value["element_type"] not in TYPES or value["shape"] is None:
            raise ValueError(f"expected tensors of numbers, got {json.dumps(value)}")
    if isinstance(case, Case) and len(case.shapes) != len(function["arguments"]):
        for value in function["arguments"]:
            if not is_static(value["shape"]):
                raise ValueError(f"expected `shapes` for each argument, given {json.dumps(value)}")


def get_flags(params: Params) -> list[str]:
    return [f"--set={key}={value}" for key, value in params.items()]


@dataclass
class Compiler:
    graft_opt: Path
    ptxas: str
    nvdisasm: str | None
    chips: list[str]
    folder: Path

    def compile_for_chip(self, case: Case | RecordedCase, index: int, chip: str) -> Any:
        stem = f"kernels/{case.name}/{index}-{chip}"
        ptx, cubin, description = (self.folder / f"{stem}.{s}" for s in ("ptx", "cubin", "json"))
        flags = get_flags({**case.params, **case.variants[index], "chip": chip})
        command = [str(self.graft_opt), str(ptx.with_name("payload.mlir")), "--config=cuda", *flags]
        output_of(*command, "--emit=ptx", "-o", ptx)
        launches = json.loads(description.read_text())
        require_runnable(case, launches)
        resources = sass.read_resources(
            output_of(self.ptxas, "-arch", chip, "-v", ptx, "-o", cubin)
        )
        listing = output_of(self.nvdisasm, "-c", cubin) if self.nvdisasm else ""
        loops = sass.read_hottest_loops(listing)
        kernels = [
            {"name": kernel["name"], "shared_bytes": kernel["shared_bytes"]}
            | resources[kernel["name"]]
            | {"inner_loop": loops.get(kernel["name"])}
            for kernel in launches["kernels"]
        ]
        files = {"cubin": f"{stem}.cubin", "ptx": f"{stem}.ptx", "launches": f"{stem}.json"}
        build: dict[str, Any] = {"chip": chip, **files, "kernels": kernels}
        if isinstance(case, RecordedCase) or needs_library(launches):
            build["needs_library"] = True
        if index == 0 or list(case.variants[index]) == ["chip"] or "needs_library" in build:
            build["library"] = f"{stem}.so"
            output_of(*command, "--emit=shared", "-o", ptx.with_suffix(".so"))
            ptx.with_suffix(".h").unlink()
        return build

    def choose_chips(self, params: Params) -> list[str]:
        """A chip with instructions of its own serves the variants that ask for it."""
        if "chip" in params:
            return [chip for chip in self.chips if chip == params["chip"]]
        return [c for c in self.chips if not (c.endswith("a") and c[:-1] in self.chips)]

    def compile(self, case: Case | RecordedCase) -> Any:
        """Writes the case's files, and returns its entry in the manifest."""
        payload = self.folder / "kernels" / case.name / "payload.mlir"
        payload.parent.mkdir(parents=True)
        payload.write_text(case.payload + "\n")
        variants = []
        for index, params in enumerate(case.variants):
            flags = get_flags(params)
            try:
                builds = [self.compile_for_chip(case, index, c) for c in self.choose_chips(params)]
            except ValueError as error:
                raise ValueError(f"{' '.join([case.name, *flags])}: {error}") from None
            if builds:
                variants.append({"flags": flags, "builds": builds})
        entry = {"name": case.name, "flags": get_flags(case.params), "variants": variants}
        if isinstance(case, Case):
            keys = ("reference", "baselines", "flops", "bytes_moved", "tolerance")
            return entry | {key: getattr(case, key) for key in (*keys, "shapes", "deviations")}
        arrays = {
            f"{kind}{index}": np.asarray(array)
            for kind in ("arguments", "results", "bounds")
            for index, array in enumerate(getattr(case, kind))
        }
        np.savez_compressed(payload.with_name("recording.npz"), **arrays)
        unused = {"reference": "", "baselines": [], "flops": 0, "bytes_moved": 0, "tolerance": 0}
        return {**entry, **unused, "recording": f"kernels/{case.name}/recording.npz"}


def read_cases(path: Path) -> list[Case | RecordedCase]:
    cases: list[Case | RecordedCase] = runpy.run_path(str(path)).get("CASES", [])
    if not cases:
        raise ValueError(f"expected {path} to define CASES, a list that is not empty")
    names = [case.name for case in cases]
    for case in cases:
        if not re.fullmatch(r"\w[\w.-]*", case.name) or names.count(case.name) > 1:
            raise ValueError(f"expected a name of its own that suits a folder, got '{case.name}'")
        is_timed = isinstance(case, Case) and case.baselines and (case.flops or case.bytes_moved)
        if not case.variants or not (is_timed or isinstance(case, RecordedCase)):
            raise ValueError(f"{case.name}: expected variants, baselines, and flops or bytes_moved")
    return cases


def make(options: argparse.Namespace) -> None:
    output: Path = options.output.resolve()
    if output.exists() and (found := {path.name for path in output.iterdir()}):
        strangers = found - CONTENTS if "manifest.json" in found else found
        if strangers:
            raise ValueError(f"{output} holds {min(strangers)}, which is no part of a bundle")
    ptxas = find_cuda_tool("ptxas", options.graft_opt)
    if not ptxas:
        raise ValueError(
            "found no ptxas; install the CUDA toolkit or conda-forge's cuda-nvcc-tools"
        )
    nvdisasm = shutil.which("nvdisasm") or find_cuda_tool("nvdisasm", options.graft_opt)
    if not nvdisasm:
        print("There is no nvdisasm, so the instructions of inner loops are not counted.")
    cases = read_cases(options.cases)

    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        folder = Path(scratch, "new")
        compiler = Compiler(options.graft_opt, ptxas, nvdisasm, options.chips.split(","), folder)
        with ThreadPoolExecutor(options.jobs) as pool:
            entries = list(pool.map(compiler.compile, cases))
        manifest = {"version": MANIFEST_VERSION, "cases": entries}
        (folder / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")
        shutil.copy(HERE / "run.py", folder)
        ignored = shutil.ignore_patterns("__pycache__")
        for package in (HERE / "runner", HERE.parents[1] / "sdk/python/graft"):
            shutil.copytree(package, folder / package.name, ignore=ignored)
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20
        if size >= options.max_mib:
            raise ValueError(
                f"expected a bundle under {options.max_mib:g} MiB, got {size:.2f} MiB; "
                "leave out some cases, variants or chips"
            )
        if output.exists():
            output.rename(Path(scratch, "old"))
        folder.rename(output)
    print(f"Made {output} ({size:.1f} MiB). Copy it to a machine with a GPU, and there:")
    print(f"  python3 {output.name}/run.py --json=record.json")
    print("Without a GPU, run.py --report shows what each kernel uses.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    root = HERE.parents[1]
    parser.add_argument("-o", "--output", type=Path, default=root / "dist/gpu-bundle")
    parser.add_argument("--cases", type=Path, default=HERE / "cases.py", help="defines CASES")
    parser.add_argument("--chips", default="sm_80,sm_90,sm_90a", help="default: %(default)s")
    parser.add_argument("--max-mib", type=float, default=64, help="default: %(default)s")
    parser.add_argument("--graft-opt", type=Path, default=root / "build/bin/graft-opt")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    try:
        make(parser.parse_args())
    except (ValueError, OSError) as error:
        sys.exit(f"gpu-bundle: error: {error}")


if __name__ == "__main__":
    main()
