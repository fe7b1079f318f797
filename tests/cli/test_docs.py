"""Checks the manual: its links, the options in its reference, its recipe and its leak example."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, gctrail, not_sanitized, query
from mono import needs_mono

REFERENCE = ROOT / "docs" / "reference"
PAGES = sorted(
    [*ROOT.glob("*.md")]
    + [page for folder in ("docs", "examples", "tests") for page in (ROOT / folder).rglob("*.md")]
)


def prose(page):
    """Returns the page without its fenced blocks of code."""
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchor_of(heading):
    """Returns the anchor that GitHub gives to a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def anchors(page):
    return {anchor_of(heading) for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def test_every_relative_link_has_its_file_and_its_heading():
    assert ROOT / "README.md" in PAGES and REFERENCE / "commands.md" in PAGES
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert broken == []


def section(link):
    """Returns the text under the second-level heading that a link in commands.md points to."""
    page, _, anchor = link.partition("#")
    sections = (REFERENCE / (page or "commands.md")).read_text().split("\n## ")
    (text,) = [text for text in sections if anchor_of(text.partition("\n")[0]) == anchor]
    return text


def test_the_reference_has_every_option_under_its_command():
    index = (REFERENCE / "commands.md").read_text().partition("\n## ")[0]
    links = dict(re.findall(r"\[`([a-z-]+)`\]\((.*?)\)", index))
    overview = gctrail("--help").stdout.decode().partition("\nExamples:")[0]
    missing = []
    for command in re.findall(r"^  ([a-z-]+) ", overview, re.M):
        text = index + section(links[command])
        if links[command].startswith("#"):
            text += section("#what-the-analyses-share")
        usage = gctrail(command, "--help").stdout.decode()
        options = re.findall(r"^  (?:(-[a-z]), )?(--[a-z-]+)", usage, re.M)
        assert options, command
        documented = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text)) | {""}
        missing += [(command, name) for pair in options for name in pair if name not in documented]
    assert missing == []


def undocumented_keys(answer, *links):
    """Returns the keys of a JSON answer that these sections of commands.md do not name."""
    keys = set(answer["summary"])
    for table in answer["rows"], *answer["summary"].values():
        if isinstance(table, list):
            keys.update(key for row in table if isinstance(row, dict) for key in row)
    text = "".join(map(section, ["#what-the-analyses-share", *links]))
    return keys - set(re.findall(r"`(\w+)`", text))


def test_the_recipe_for_an_analysis_compiles():
    """The recipe's files go into a folder that comes before the real source on the include path."""
    design = (ROOT / "docs" / "design.md").read_text()
    files = {name: text for text, name in re.findall(r"```c\n(/\* (\S+):.*?)```", design, re.S)}
    notices = "src/report/notices/pauses.def"
    files[notices] = (ROOT / notices).read_text() + re.search(r"^NOTICE.*\n", design, re.M)[0]
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    sources = [name for name in files if name.endswith(".c")]
    assert len(sources) == 3
    glib = subprocess.check_output(["pkg-config", "--cflags", "glib-2.0"], text=True).split()
    includes = ["-Isrc", "-I", ROOT / "src", "-I", ROOT / "include", *glib]
    subprocess.run(["cc", "-fsyntax-only", "-Wall", "-Werror", *includes, *sources], check=True)


def with_mono(test):
    for mark in needs_mono:
        test = mark(test)
    return test


def run_example(example, program="mono shop.exe"):
    """Runs the commands of a console block, and returns what `leaks` says about their trace."""
    commands = "\n".join(re.findall(r"^\$ (.*)", example, re.M)).replace("mono shop.exe", program)
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", commands], env=env, check=True, timeout=120)
    return query("leaks", "trace.gct")


@with_mono
@pytest.mark.extended
@not_sanitized
def test_the_readmes_example_finds_the_leak_and_its_fix_removes_it():
    plain, with_heap = re.findall(r"```console\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    os.symlink(ROOT / "examples", "examples")
    for example, root in (plain, None), (with_heap, "static Catalogue.PriceChanged"):
        answer = run_example(example)
        assert answer["summary"]["verdict"] == "leaking"
        (leak,) = answer["rows"]
        assert (leak["type"], leak["root"]) == ("Session", root)
        holder = f" held by: {leak['route']}" if root else ""
        site = f"{leak['site']} at shop.cs:{leak['line']}"
        row = f"{leak['type']} {site}{holder} made in: {leak['callers']} ..."
        assert row in " ".join(example.split())
        assert undocumented_keys(answer, "#leaks", "#why") == set()

        answer = run_example(example, "mono shop.exe --fixed")
        assert (answer["summary"]["verdict"], answer["rows"]) == ("clean", [])
