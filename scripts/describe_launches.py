"""Says in words what a device binary holds, from the launch description beside it."""

import json
import sys
from pathlib import Path


def main(binary: Path) -> None:
    path = binary.with_suffix(".json")
    description = json.loads(path.read_text())
    print(f"Made {binary} ({binary.stat().st_size} bytes) for {description['target']['chip']}.")
    print(f"{path} says how to launch it:")
    for kernel in description["kernels"]:
        print(
            f"  {kernel['name']}: grid {kernel['grid']}, block {kernel['block']}, "
            f"{kernel['shared_bytes']} bytes of shared memory"
        )
        for argument in kernel["arguments"]:
            shape = "x".join(map(str, [*(argument["shape"] or []), argument["element_type"]]))
            print(f"    {argument['kind']} {argument['index']}: {shape}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
