"""Runs MLIR's tools under limits, on many inputs at once."""

import bisect
import os
import re
import signal
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate

SEPARATOR = "// -----\n"
ENVIRONMENT = dict(
    os.environ,
    LLVM_DISABLE_SYMBOLIZATION="1",
    MALLOC_PERTURB_="90",  # Fresh memory holds no zeros and no earlier result.
)


def run(command, text, seconds):
    """The limit is on CPU time, so that a busy machine does not look like a hang.

    The output goes through a file, whose size limit stops a program that prints for ever.
    """
    limits = ["prlimit", f"--cpu={seconds}", "--as=8000000000", "--fsize=100000000", "--core=0"]
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        result = subprocess.run(
            [*limits, *map(str, command)],
            input=text,
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            env=ENVIRONMENT,
        )
        output.seek(0)
        result.stdout = output.read()
    return result


def crashed(result):
    return result.returncode not in (0, 1) or "LLVM ERROR" in result.stderr


def describe_crash(result):
    if -result.returncode in (signal.SIGKILL, signal.SIGXFSZ):
        return "hung"
    return f"crashed with status {result.returncode}"


def halves(items):
    return items[: len(items) // 2], items[len(items) // 2 :]


def first_errors(stderr, texts):
    """For each of `texts`, read back to back, with an error: the first one's line and words."""
    starts = list(accumulate((text.count("\n") for text in texts), initial=1))
    errors = defaultdict(list)
    for line, message in re.findall(r"<stdin>:(\d+):\d+: error: (.*)", stderr):
        index = bisect.bisect(starts, int(line)) - 1
        errors[index].append((int(line) - starts[index], message))
    return {index: found[0] for index, found in errors.items() if index < len(texts)}


@dataclass(frozen=True)
class Answer:
    """What an mlir-opt made of one input."""

    body: str | None = None  # The ops of the module that it printed, without the schedule.
    error: str = ""
    error_line: int = -1
    crashed: bool = False


def body_of(output):
    schedule = r" *module attributes \{transform.with_named_sequence\} \{\n *\}\n"
    lines = re.sub(schedule, "", output).strip().splitlines()[1:-1]
    return "".join(line.removeprefix("  ") + "\n" for line in lines) or None


def run_opt(command, texts):
    """One Answer for each text. One process serves them all, unless it crashes."""
    if not texts:
        return []
    flags = [
        "--split-input-file",
        "--test-transform-dialect-erase-schedule",
        "--mlir-print-local-scope",
        "--mlir-print-op-on-diagnostic=false",
        "--mlir-disable-threading",
    ]
    result = run([*command, *flags], SEPARATOR.join(texts), 5 + len(texts) // 10)
    outputs = result.stdout.split(SEPARATOR)
    if crashed(result) or len(outputs) != len(texts):
        if len(texts) > 1:
            return [answer for half in halves(texts) for answer in run_opt(command, half)]
        return [Answer(error=describe_crash(result), crashed=True)]

    errors = first_errors(result.stderr, [text + SEPARATOR for text in texts])
    answers = []
    for index, output in enumerate(outputs):
        line, message = errors.get(index, (-1, "no located error"))
        body = body_of(output)
        answers.append(Answer(body) if body else Answer(error=message, error_line=line))
    return answers
