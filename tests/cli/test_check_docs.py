"""Runs the manual's examples of `check` and `life`, and compares its table of rules with
gctrail."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, gctrail, not_sanitized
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
    assert status == 0 and len(printed) == len(steps) > 3, printed[-1]
    for (_, shown), text in zip(steps, printed):
        for line in shown.splitlines():
            assert shape(line) in shape(text)


@not_sanitized
@pytest.mark.parametrize("skips_a_field", [False, True])
def test_the_first_section_of_the_guide_is_enough(skips_a_field):
    section = (ROOT / "docs" / "checking.md").read_text().split("\n##")[1]
    functions = re.search(r"```c\n(.*?)```", section, re.S)[1].split("\n\n")
    source = ROOT / "tests" / "cli" / "programs" / "guided_collector.c"
    for code in functions + re.findall(r"^\|.*?\| `(.*?)`", section, re.M):
        assert "".join(code.split()) in "".join(source.read_text().split())
    subprocess.run(
        ["cc", source, f"-I{ROOT}/include", f"-DSKIPPED={int(skips_a_field)}"]
        + [BUILD / "lib" / "libgctrail.a", "-lzstd", "-pthread"],
        check=True,
    )
    lost = gctrail("record", "--level", "objects", "--", "./a.out").stdout.decode().strip()
    answer = ask("check", "trace.gct", status=int(skips_a_field))
    assert [(row["rule"], row["address"]) for row in answer["rows"]] == [
        ("reachable-alive", lost)
    ] * skips_a_field


def test_the_reference_has_each_diagnosis():
    page = (ROOT / "docs" / "reference" / "check.md").read_text().split("\n## Diagnosis")[1]
    first_column = "".join(re.findall(r"^\|.*?\|", page.split("\n## ")[0], re.M))
    documented = re.findall(r"`([a-z-]+)`", first_column)
    source = (ROOT / "src" / "report" / "check_diagnosis.c").read_text()
    assert sorted(documented) == sorted(set(re.findall(r'\{"([a-z-]+)",', source)))


def test_the_reference_has_each_rule_and_its_promises():
    page = (ROOT / "docs" / "reference" / "check.md").read_text()
    groups = {
        "Identity": "`alloc` `copy` `empty`",
        "Survival": "`alloc` `copy` `empty` `pin` `mark`",
    }
    trace = Script().emit("alloc", 8, 8, 8).record()
    for row in ask("check", trace, status=2)["summary"]["not_applied"]:
        needs = re.search(rf"^\| `{row['rule']}` \|.*\|(.*)\|$", page, re.M)[1]
        needs = re.sub("|".join(groups), lambda match: groups[match[0]], needs)
        reason = row["reason"]
        promises = re.search(r"does not promise to log every (.*) event([;,]|$)", reason)
        kinds = re.split(", | and ", promises[1]) if promises else []
        assert re.findall(r"`(\w+)`", needs) == kinds + ["overwrite"] * ("overwrite" in reason)
