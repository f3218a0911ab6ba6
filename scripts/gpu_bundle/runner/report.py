"""The tables of what kernels use, and of how they did."""

from typing import Any

from .manifest import name_variant


def print_table(title: str, rows: list[list[Any]]) -> None:
    """Aligns all but the last column to the right."""
    print(f"\n{title}")
    widths = [max(len(str(row[i])) for row in rows) for i in range(len(rows[0]) - 1)]
    for row in rows:
        print("", *map(str.rjust, map(str, row), widths), row[-1], sep="  ")


def resources(kernels: Any) -> list[Any]:
    keys = ("registers", "shared_bytes", "spill_bytes")
    return [max((kernel[key] for kernel in kernels), default="-") for key in keys]


def print_messages(case: Any) -> None:
    for variant in case["variants"]:
        if "message" in variant:
            print(f"  {name_variant(variant)}: {variant['message']}")
    for check in case["checks"]:
        reason = f": {check['message']}" if "message" in check else ""
        print(f"  {name_variant(check)}, as a {check['way']}: {check['status']}{reason}")


def print_results(case: Any) -> None:
    if not (case["flops"] or case["bytes_moved"]):
        print(f"\n{case['name']}:", *(variant["status"] for variant in case["variants"]))
        return print_messages(case)
    unit, work = ("GFLOP/s", case["flops"]) if case["flops"] else ("GB/s", case["bytes_moved"])
    rows = [["", "numbers", "ms", unit, "torch", "ratio", "regs", "shared", "spills", "variant"]]
    variants = case["variants"]
    for index, variant in enumerate(variants):
        ours, theirs = variant.get("ms"), variant.get("baseline_ms")
        rows.append(
            [
                "*" if index == case["best"] else "",
                variant["status"],
                f"{ours:.3f}" if ours else "-",
                *(f"{work / ms / 1e6:.0f}" if ms else "-" for ms in (ours, theirs)),
                f"{theirs / ours:.2f}" if ours and theirs else "-",
                *resources(variant.get("kernels", [])),
                name_variant(variant) + " (PTX)" * variant.get("binary", "").endswith(".ptx"),
            ]
        )
    baselines = sorted({variant["baseline"] for variant in variants if "baseline" in variant})
    print_table(", beside ".join([case["name"], *baselines]), rows)
    print_messages(case)
    if case["best"] is not None:
        print("  best:", " ".join(variants[case["best"]]["flags"]) or "the defaults", flush=True)


def print_report(case: Any) -> None:
    found = [(v, b, k) for v in case["variants"] for b in v["builds"] for k in b["kernels"]]
    opcodes: list[str] = next((list(k["inner_loop"]) for _, _, k in found if k["inner_loop"]), [])
    rows = [["chip", "kernel", "regs", "shared", "spills", *opcodes, "variant"]]
    for variant, build, kernel in sorted(found, key=lambda triple: str(triple[1]["chip"])):
        mix = [(kernel["inner_loop"] or {}).get(opcode, "-") for opcode in opcodes]
        place = [build["chip"], kernel["name"]]
        rows.append([*place, *resources([kernel]), *mix, name_variant(variant)])
    print_table(case["name"], rows)
