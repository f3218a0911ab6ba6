"""Times each step on its example from the reference, multiplied into few and into many targets.

A figure is the interpreter's time for each of many targets, over that for each of few.
So 1 is linear, and a step that is quadratic comes near the ratio of the two counts.
"""

import argparse
import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

REFERENCE = Path(__file__).resolve().parents[2] / "docs/ops"
PAGES = ("bufferization", "core", "gpu", "linalg", "memref", "scf")
TIMEOUT = 10
VALUE = re.compile(r"%\w+")
# A type, whose commas are inside angle brackets.
TYPE = r"\w+(?:<.*?>+(?=[,)\s]))?"


class Example(NamedTuple):
    """A payload whose last function is the one to multiply, and its schedule's steps."""

    before: str
    signature: str
    body: str
    steps: str

    @property
    def arguments(self):
        return dict(re.findall(rf"(%\w+): ({TYPE})", self.signature))


def read_examples():
    for page in PAGES:
        text = (REFERENCE / f"{page}.md").read_text()
        for entry in re.split(r"^#+ (?=`transform)", text, flags=re.M)[1:]:
            parts = re.search(
                r"```mlir\n([^`]*)^(func.func @.*?\{)\n(.*?)^\}\n"
                r"module.*?@__transform_main[^\n]*\n([^`]*)^ *transform.yield\n *\}\n\}\n```",
                entry,
                re.S | re.M,
            )
            if not parts:
                continue
            name, example = entry.split("`")[1], Example(*parts.groups())
            # Later steps would count toward its time.
            last = re.search(rf"{name}\s.*?\n(?=    [%t]|\Z)", example.steps, re.S)
            yield (
                name.removeprefix("transform.graft."),
                example._replace(steps=example.steps[: last.end()]),
            )


def repeat(body, count, outer, carried=None):
    """Copies of a block, of which each takes the last one's result for the value `carried`."""
    *lines, last = body.splitlines()
    if not re.match(r"\s*(return|\w+\.yield|gpu.terminator)", last):
        lines, last = [*lines, last], ""
    copies, names = [], {}
    for index in range(count):

        def rename(match, index=index, names=names):
            return names.get(match[0], match[0] if match[0] in outer else f"{match[0]}_{index}")

        copies.append(VALUE.sub(rename, "\n".join(lines)))
        terminator = VALUE.sub(rename, last)
        if carried:
            names = {carried: VALUE.search(terminator)[0]}
    return "\n".join(copies) + "\n", terminator + "\n"


def repeat_body(example, count):
    result = re.search(rf"-> ({TYPE}) \{{$", example.signature)
    alike = [name for name, type in example.arguments.items() if result and type == result[1]]
    return repeat(example.body, count, example.arguments, alike[-1] if alike else None)


def in_functions(example, count):
    return "".join(
        re.sub(r"@\w+", f"@copy{index}", example.signature, count=1) + f"\n{example.body}}}\n"
        for index in range(count)
    )


def in_one_block(example, count):
    return f"{example.signature}\n{''.join(repeat_body(example, count))}}}\n"


def in_one_loop(example, count):
    """Lengthens the loop or launch that holds the targets, or puts the copies in a new loop."""
    inner = re.search(
        r"(.*?(?:\.for |gpu\.launch ).*?\{\n)(.*?)(^  \}.*)", example.body, re.S | re.M
    )
    sought = re.search(r'ops\{\["(.*?)"', example.steps)
    if inner and sought and sought[1] in inner[2]:
        head, body, tail = inner.groups()
        carried = re.search(r"iter_args\((%\w+)", head)
        outer = VALUE.findall(example.signature + head)
        copies = "".join(repeat(body, count, outer, carried and carried[1]))
        return f"{example.signature}\n{head}{copies}{tail}}}\n"
    arguments = ", ".join(f"{name}: {type}" for name, type in example.arguments.items())
    copies = repeat_body(example, count)[0].replace(" call @", " func.call @")
    return f"func.func @f({arguments}) {{\naffine.for %trip = 0 to 4 {{\n{copies}}}\nreturn\n}}\n"


SHAPES = {"Many functions": in_functions, "One block": in_one_block, "One loop": in_one_loop}


def one_by_one(steps):
    """The same steps in a `foreach` over what they match."""
    match = r"^ *(%\w+) = transform\S*\.match [^%]*in %root\s*: \(!op\) -> (\S+)\n"
    found = list(re.finditer(match, steps, re.M))
    if not found:
        return steps
    head = "".join(each[0].replace(each[1], f"{each[1]}_all", 1) for each in found)
    handles = ", ".join(f"{each[1]}_all" for each in found)
    types = ", ".join(each[2] for each in found)
    arguments = ", ".join(f"{each[1]}: {each[2]}" for each in found)
    rest = re.sub(match, "", steps, flags=re.M)
    return f"{head}transform.foreach {handles} : {types} {{\n^bb0({arguments}):\n{rest}}}\n"


def module(example, shape, count):
    return f"""{example.before}{shape(example, count)}
module attributes {{transform.with_named_sequence}} {{
transform.named_sequence @__transform_main(%root: !op) {{
{example.steps}transform.yield
}}
}}"""


def time_interpreter(graft, text):
    """None if the schedule fails."""
    flags = ["--mlir-disable-threading", "--mlir-timing", "--mlir-output-format=json"]
    command = [graft, "--graft-interpreter", *flags, "--emit-bytecode", "-o", "/dev/null"]
    run = subprocess.run(command, input=text, text=True, capture_output=True, timeout=TIMEOUT)
    if run.returncode:
        return None
    rows = json.loads(run.stderr)
    return next(row["wall"]["duration"] for row in rows if "Interpreter" in row.get("name", ""))


def measure(graft, example, shape, args):
    """A table's cell. A step that takes one target at a time runs in a `foreach`."""
    if args.foreach or time_interpreter(graft, module(example, shape, 2)) is None:
        example = example._replace(steps=one_by_one(example.steps))
    try:
        few, many = (
            [time_interpreter(graft, module(example, shape, count)) for _ in range(args.rounds)]
            for count in args.counts
        )
    except subprocess.TimeoutExpired:
        return f"over {TIMEOUT} s"
    if None in few + many:
        return "refused"
    ratio = (min(many) / args.counts[1]) / (min(few) / args.counts[0])
    return f"{ratio:.1f} ({min(many):.2f} s)"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("tools", type=Path, help="the folder of graft-opt")
    add("--only", default="", help="a regular expression for the names of the steps")
    add("--counts", type=int, nargs=2, default=(1000, 8000), metavar=("FEW", "MANY"))
    add("--rounds", type=int, default=1, help="a time is the least of this many")
    add("--foreach", action="store_true", help="run each step on one target at a time")
    args = parser.parse_args()

    print(f"| Step | {' | '.join(SHAPES)} |\n|---|---|---|---|")
    for name, example in read_examples():
        if re.search(args.only, name):
            cells = [measure(args.tools / "graft-opt", example, s, args) for s in SHAPES.values()]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
