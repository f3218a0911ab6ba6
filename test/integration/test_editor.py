"""graft-lsp-server, as an editor talks to it."""

import json
import shutil
import subprocess
import unittest

from harness import PLUGINS, SOURCE, FolderTest

URI = "file:///my%20files/a+b.mlir"
SCHEDULE = """!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %all = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %one = transform.graft.structured.generalize %all : (!op) -> !op
    %ten = transform.graft.loop.coalesce %one : (!op) -> !op
    transform.yield
  }
}
"""


def opened(text):
    document = {"uri": URI, "languageId": "mlir", "version": 1, "text": text}
    return {"method": "textDocument/didOpen", "params": {"textDocument": document}}


def changed(text):
    params = {"textDocument": {"uri": URI, "version": 2}, "contentChanges": [{"text": text}]}
    return {"method": "textDocument/didChange", "params": params}


def hover(line, character):
    params = {"textDocument": {"uri": URI}, "position": {"line": line, "character": character}}
    return {"id": f"{line}:{character}", "method": "textDocument/hover", "params": params}


def talk(*messages, flags=()):
    """What the server says to each of `messages`."""
    start = {"id": 0, "method": "initialize", "params": {"processId": 1, "capabilities": {}}}
    bodies = [
        json.dumps({"jsonrpc": "2.0"} | message).encode()
        for message in (start, *messages, {"id": 1, "method": "shutdown"}, {"method": "exit"})
    ]
    sent = b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)
    rest = subprocess.run(
        ["graft-lsp-server", *flags], input=sent, capture_output=True, check=True, timeout=120
    ).stdout
    answers = []
    while rest:
        header, rest = rest.split(b"\r\n\r\n", 1)
        size = int(header.removeprefix(b"Content-Length: "))
        answer, rest = json.loads(rest[:size]), rest[size:]
        answers.append(answer["params"]["diagnostics"] if "params" in answer else answer["result"])
    return answers[1:-1]


def marked(text, found):
    start, end = found["range"]["start"], found["range"]["end"]
    return start["line"], text.splitlines()[start["line"]][start["character"] : end["character"]]


class Hover(FolderTest):
    def test_an_op_shows_its_entry_of_the_reference(self):
        page = (SOURCE / "docs/ops/scf.md").read_text()
        entry = page.split("## `transform.graft.loop.coalesce`")[1].split("\n## ")[0]
        _, own, upstream, value = talk(opened(SCHEDULE), hover(5, 20), hover(3, 11), hover(4, 50))
        self.assertIn(entry + "\n\n---", own["contents"]["value"])
        self.assertIn("Generic Form", own["contents"]["value"])
        self.assertEqual(marked(SCHEDULE, own), (5, "transform.graft.loop.coalesce"))
        self.assertIn(
            "twin.\n\n## `transform.graft.structured.match`", upstream["contents"]["value"]
        )
        self.assertNotIn("##", value["contents"]["value"])

    def test_in_a_document_that_does_not_parse(self):
        _, found, past = talk(opened("oops\n" + SCHEDULE), hover(6, 20), hover(99, 99))
        self.assertIn("It refuses", found["contents"]["value"])
        self.assertIsNone(past)

    def test_a_plugin_without_its_reference_gives_the_summary(self):
        shutil.copy(PLUGINS / "libGraftSCF.so", self.folder)
        _, found = talk(opened(SCHEDULE), hover(5, 20), flags=[f"--plugin-dir={self.folder}"])
        self.assertIn("Merges perfectly nested loops", found["contents"]["value"])
        self.assertNotIn("It refuses", found["contents"]["value"])


class Diagnostics(unittest.TestCase):
    def test_a_consumed_handle(self):
        stale = "// é\r\n// -----\r\n" + SCHEDULE.replace("coalesce %one", "coalesce %all")
        [error], mended = talk(opened(stale), changed(SCHEDULE))
        self.assertEqual(mended, [])
        self.assertEqual(error["severity"], 1)
        self.assertIn("'transform.graft.structured.generalize' consumed", error["message"])
        self.assertEqual(marked(stale, error), (7, "transform.graft.loop.coalesce"))
        [note] = error["relatedInformation"]
        self.assertEqual(marked(stale, note["location"])[0], 6)

    def test_misspelt_names(self):
        [step], [payload] = talk(
            opened("// -----\n".join([SCHEDULE, SCHEDULE.replace("coalesce", "coalese")])),
            changed(SCHEDULE.replace("linalg.matmul", "tosa.matmull")),
        )
        self.assertIn("did you mean 'transform.graft.loop.coalesce'?", step["message"])
        self.assertIn("did you mean 'tosa.matmul'?", payload["message"])
        self.assertEqual((payload["severity"], marked(SCHEDULE, payload)[0]), (2, 3))

    def test_the_shipped_schedules_are_clean(self):
        texts = [path.read_text() for path in (SOURCE / "configs/schedules").glob("*.mlir")]
        self.assertEqual(talk(*map(opened, texts)), [[]] * len(texts))


if __name__ == "__main__":
    unittest.main()
