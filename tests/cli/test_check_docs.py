"""Runs the manual's examples of `check` and `life`, and compares its table of rules with
gctrail."""

import os
import re
import subprocess
from pathlib import Path

from harness import BUILD, ROOT
from heap_answers import ask
from script import Script

TUTORIAL = (ROOT / "docs" / "debugging.md").read_text()


def shape(text):
    """Normalises addresses, entry numbers and line breaks, which differ from run to run."""
    return " ".join(re.sub(r"0x[0-9a-f]+|\d{3,}|(?<=  )\d+$", "N", text, flags=re.M).split())


def test_the_tutorial_runs_and_prints_what_it_shows():
    os.symlink(BUILD, "build")
    steps = re.findall(r"```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", TUTORIAL, re.S)
    script = "".join(f"exec >{n}.txt 2>&1\n{commands}" for n, (commands, _) in enumerate(steps))
    script = re.sub(r"^(.*)# fails$", r"if \1; then exit 9; fi", script, flags=re.M)
    status = subprocess.run(["bash", "-ec", script], timeout=120).returncode
    printed = [path.read_text() for path in sorted(Path().glob("*.txt"))]
    assert status == 0 and len(printed) == len(steps) > 4, printed[-1]
    for (_, shown), text in zip(steps, printed):
        for line in shown.splitlines():
            assert shape(line) in shape(text)


def test_the_tutorial_quotes_the_example():
    source = "".join(path.read_text() for path in (ROOT / "examples" / "collector").glob("*.c"))
    for line in re.search(r"```c\n(.*?)```", TUTORIAL, re.S)[1].splitlines():
        assert line in source


def test_the_reference_has_each_rule_and_its_promises():
    page = (ROOT / "docs" / "reference" / "check.md").read_text()
    groups = {
        "Identity": "`alloc` `copy` `empty`",
        "Survival": "`alloc` `copy` `empty` `pin` `mark`",
    }
    trace = Script().emit("alloc", 8, 8, 8).record()
    for row in ask("check", trace)["summary"]["not_applied"]:
        needs = re.search(rf"^\| `{row['rule']}` \|.*\|(.*)\|$", page, re.M)[1]
        needs = re.sub("|".join(groups), lambda match: groups[match[0]], needs)
        reason = row["reason"]
        promises = re.match(r"the collector does not promise to log every (.*) event(;|$)", reason)
        kinds = re.split(", | and ", promises[1]) if promises else []
        assert re.findall(r"`(\w+)`", needs) == kinds
