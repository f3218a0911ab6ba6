"""Runs the pages of the manual whose commands are meant to be followed."""

import re

from harness import SOURCE, output_of


def follow(page, folder, env):
    """Runs each shell block of a page in `folder`, and finds each text block in what it printed."""
    blocks = re.findall(r"```(\w*)\n(.*?)```", (SOURCE / "docs" / page).read_text(), re.S)
    script = "".join(text for kind, text in blocks if kind == "sh")
    printed = output_of("bash", "-ec", "exec 2>&1\n" + script, cwd=folder, env=env)
    expected = [line for kind, text in blocks if kind == "text" for line in text.splitlines()]
    assert expected, f"{page} shows no output"
    for line in expected:
        assert line.strip() in printed, f"{page} shows:\n{line}\nbut its commands print:\n{printed}"
